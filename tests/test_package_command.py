"""weft package"""

import itertools
import os
import shutil
import signal
from pathlib import Path

import pytest

from support import build, weft
from support.commands import ask, refusal, snapshot
from support.databases import make_database


def make_run():
    """Three processes, two of them in files of one name."""
    names = ("run/node1/7_results.db", "run/node2/7_results.db", 'run/node2/odd: "name" #[1].db')
    return {make_database(name, number).read_bytes() for number, name in enumerate(names, 1)}


def pids(source):
    return [pid for (pid,) in ask("SELECT pid FROM processes ORDER BY 1", source)]


def databases_in(*folders):
    return {path.read_bytes() for folder in folders for path in Path(folder).glob("**/*.db") if "/." not in str(path)}


def test_an_index_refers_to_the_databases_where_they_lie():
    make_run()
    before = snapshot("run")
    weft("package", "run")
    weft("package", "-d", "refs", "-i", "run/*/*.db")
    assert snapshot("run") == before
    assert os.listdir("refs.rpdb") == ["index.yaml"]
    assert pids("index.yaml") == pids("refs.rpdb") == [1001, 1002, 1003]


@pytest.mark.parametrize("options", [("--consolidate",), ("--consolidate", "--copy")])
def test_a_package_holds_every_database_and_can_be_moved(options):
    contents = make_run()
    weft("package", *options, "run")
    (package,) = Path().glob("rocpd-????????-??????.rpdb")
    assert databases_in("run") == (contents if "--copy" in options else set())
    assert all(path.stat().st_nlink == 1 for path in package.iterdir())
    shutil.rmtree("run")
    package.rename("moved.rpdb")
    assert databases_in("moved.rpdb") == contents
    assert pids("moved.rpdb") == [1001, 1002, 1003]
    os.remove("moved.rpdb/index.yaml")
    assert pids("moved.rpdb") == [1001, 1002, 1003]


def test_a_package_grows_and_may_be_its_own_input():
    make_run()
    weft("package", "--copy", "-d", "job", "run/node1")
    weft("package", "--copy", "-d", "job.rpdb/", "run/node2")
    assert pids("job.rpdb") == [1001, 1002, 1003]
    before = snapshot("job.rpdb").keys()
    weft("package", "-c", "-d", "job", "job.rpdb", "run")
    assert snapshot("job.rpdb").keys() == before
    assert not databases_in("run")
    assert pids("job.rpdb") == [1001, 1002, 1003]


def test_a_link_in_the_package_is_not_taken_for_a_copy():
    content = make_database("a.db").read_bytes()
    Path("job.rpdb").mkdir()
    os.symlink("../a.db", "job.rpdb/a.db")
    weft("package", "-c", "-d", "job", "a.db")
    assert Path("job.rpdb/a_2.db").read_bytes() == content
    assert pids("job.rpdb") == [1001]


def test_other_peoples_files_and_open_databases_are_left_alone():
    make_database("a.db")
    Path("index.yaml").write_text("apiVersion: v1\n")
    assert "will not replace ./index.yaml" in refusal("package", "a.db", status=1)
    Path("a.db-wal").write_text("pages not yet in the database")
    assert "-wal file" in refusal("package", "-c", "a.db", status=1)


@pytest.mark.parametrize("file_systems", [{}, {"NO_LINKS": 1}], ids=["one", "two"])
def test_no_database_is_lost_wherever_the_command_is_killed(file_systems):
    faults = {"LD_PRELOAD": build("file_faults.c", "-shared", "-fPIC"), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    command = "package", "--consolidate", "-d", "job", "run"
    for step in itertools.count(1):
        contents = make_run()
        status = weft(*command, env=faults | file_systems | {"KILL_AT": step}, status=None).returncode
        assert databases_in("run", "job.rpdb") == contents
        if status == 0:
            break
        assert status == -signal.SIGKILL
        weft(*command)
        assert len(os.listdir("job.rpdb")) == 4
        assert pids("job.rpdb") == [1001, 1002, 1003]
        shutil.rmtree("job.rpdb")
    assert step > 9
