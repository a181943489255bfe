"""weft query"""

import csv
import os
import random
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from support import WEFT, weft
from support.commands import ask, refusal, snapshot
from support.databases import guid_of, make_database
from support.full_database import make_full_database
from support.jobs import wait_until
from support.other_tools import write_sqlite


@pytest.fixture(autouse=True)
def databases(own_folder):
    make_database("run/a.db", 1, kernels=[("gemm", 120, 150, "work"), ("axpy", 210, 220, "")])
    make_database("run/b.db", 2, kernels=[("gemm", 130, 170, "work")])


def test_the_console_shows_the_result_over_all_inputs():
    done = weft("query", "--query", "-- longest first\nSELECT name, total_calls FROM top_kernels; ", "-i", "run")
    lines = [line.split() for line in done.stdout.splitlines()]
    assert lines[0] == ["name", "total_calls"]
    assert lines[-2:] == [["gemm", "2"], ["axpy", "1"]]
    assert os.listdir() == ["run"]


@pytest.mark.parametrize("source", ["run", "run/a.db"])
def test_views_that_are_set_aside_for_a_join_give_the_same_answer(source):
    join = "SELECT K.name FROM kernels K JOIN kernels L ON L.guid = K.guid AND L.start = K.end + 60"
    nested = "SELECT name FROM kernels K WHERE EXISTS (SELECT 1 FROM kernels L WHERE L.start > K.end + 50)"
    assert [name for query in (join, nested) for (name,) in ask(query, source)] == ["gemm", "gemm"]


@pytest.mark.parametrize("source", ["run", "run/a.db"])
def test_every_view_can_be_read(source):
    views = [name for (name,) in ask("SELECT name FROM temp.sqlite_master WHERE type = 'view'", source)]
    assert {"rocpd_info_agent", "rocpd_graph_launch", "regions", "counters_collection", "busy"} <= set(views)
    counts = " UNION ALL ".join(f"SELECT '{name}', count(*) FROM {name}" for name in views)
    assert len(ask(counts, source, "--start", "0", "--kernel-rename")) == len(views)


def test_windows_and_renaming_reach_the_summary_views():
    sql = "SELECT name, total_calls FROM top_kernels"
    assert ask(sql, "run", "--start", "125") == [("gemm", 1), ("axpy", 1)]
    assert ask(sql, "run", "--kernel-rename") == [("work", 2), ("axpy", 1)]
    assert ask("SELECT count(*) FROM processes", "run", "--start", "205") == [(2,)]


@pytest.mark.parametrize("source", ["run", "run/a.db"])
def test_windows_reach_the_tables_of_newer_schemas(source):
    suffix = guid_of(1).replace("-", "_")
    write_sqlite(
        "run/a.db",
        f"""CREATE TABLE rocpd_hip_event_{suffix} AS SELECT 1 id, '{guid_of(1)}' guid, 110 start, 130 "end";
        INSERT INTO rocpd_hip_event_{suffix} SELECT 2, guid, 140, 150 FROM rocpd_hip_event_{suffix};
        CREATE TABLE rocpd_pc_sampling_{suffix} AS SELECT id, guid, start timestamp FROM rocpd_hip_event_{suffix};
        CREATE VIEW rocpd_hip_event AS SELECT * FROM rocpd_hip_event_{suffix};
        CREATE VIEW hip_events AS SELECT id, "end" - start duration FROM rocpd_hip_event""",
    )
    assert ask("SELECT * FROM hip_events", source, "--start", "120") == [(2, 10)]
    assert ask("SELECT id FROM rocpd_hip_event", source, "--start", "120", "--inclusive", "no") == [(1,), (2,)]
    assert ask("SELECT timestamp FROM rocpd_pc_sampling", source, "--end", "120") == [(110,)]


def test_agents_are_spelled_as_asked():
    for style, name in {"absolute": "Agent 4", "relative": "Agent 2", "type-relative": "GPU 0"}.items():
        assert ask("SELECT DISTINCT agent FROM kernels", "run", "--agent-index-value", style) == [(name,)]
    sql = "SELECT src_agent, dst_agent FROM memory_copies LIMIT 1"
    ((source, target),) = ask(sql, make_full_database("full.db"), "--agent-index-value", "type-relative")
    assert {source[:3], target[:3]} == {"CPU", "GPU"}


@pytest.mark.parametrize(
    "command",
    [("merge", "run"), ("merge", "--start", "0", "run"), ("convert", "-f", "rocpd", "run/a.db")],
    ids=["verbatim", "window", "convert"],
)
def test_a_written_database_keeps_the_names_asked_for(command):
    weft(*command, "-d", "new", "--kernel-rename", "--agent-index-value", "absolute")
    (path,) = Path("new").iterdir()
    with closing(sqlite3.connect(path)) as db:
        assert set(db.execute("SELECT name, agent FROM kernels")) == {("work", "Agent 4"), ("axpy", "Agent 4")}
        assert not db.execute("PRAGMA foreign_key_check").fetchall()
    assert weft("summary", path).stdout == weft("summary", "--kernel-rename", command[-1]).stdout


def test_reals_have_the_fewest_digits_that_read_back():
    def spelled(value):
        return next(text for digits in (15, 16, 17) if float(text := f"{value:.{digits}g}") == value)

    generator = random.Random(1)
    values = [generator.random() * 10 ** generator.randint(-12, 15) for _ in range(10_000)]
    values += [float(f"{value:.{generator.randint(1, 16)}g}") for value in values]
    values += [10.0**power * (1 + step * 2e-16) for power in range(-10, 15) for step in range(-4, 5)]
    values = [value for value in values if value != int(value)]
    with closing(sqlite3.connect("run/a.db")) as db, db:
        db.execute("CREATE TABLE reals (value)")
        db.executemany("INSERT INTO reals VALUES (?)", [(value,) for value in values])
    weft("query", "--query", "SELECT value FROM reals", "--format", "csv", "-d", ".", "run/a.db")
    assert Path("out.csv").read_text().split()[1:] == [spelled(value) for value in values]


def test_values_keep_their_types_and_text_stays_text():
    sql = "SELECT 9007199254740993 AS n, 0.1, NULL, x'00ff', '=1+1,\"<b>' || char(10) AS text"
    assert ask(sql, "run/a.db") == [(9007199254740993, 0.1, None, "00ff", '=1+1,"<b>\n')]
    for name in ("csv", "html", "md"):
        weft("query", "--query", sql, "--format", name, "-d", ".", "run/a.db")
    with open("out.csv", newline="") as file:
        assert list(csv.reader(file))[1][::4] == ["9007199254740993", "'=1+1,\"<b>\n"]
    assert "<b>" not in Path("out.html").read_text()
    assert "9007199254740993" in Path("out.md").read_text()


def test_no_rows_give_a_note_and_no_file():
    assert "no rows" in weft("query", "--query", "SELECT 1 WHERE 0", "--format", "csv", "run").stderr
    assert os.listdir() == ["run"]


def test_a_script_defines_views_and_tables_for_this_query_alone():
    Path("views.sql").write_bytes(
        b"\xef\xbb\xbf-- slow ones; all ranks\r\ncreate view slow as select * from kernels where duration > 20;\r\n"
        b"CREATE /* a copy */ TABLE notes (text); INSERT INTO notes VALUES ('a;b');\r\n"
        b"CREATE INDEX by_text ON notes (text); CREATE TEMP VIEW one AS SELECT 1"
    )
    before = snapshot("run")
    assert ask("SELECT name, text FROM slow, notes, one", "run/a.db", "--script", "views.sql") == [("gemm", "a;b")]
    assert snapshot("run") == before


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (b"SELECT 1;\n\nSELEC 2;", "line 3: near"),
        ("SELECT 1;".encode("utf-16"), "save it as UTF-8"),
        ("SELECT 'caf\xe9';".encode("cp1252"), "save it as UTF-8"),
        ("SELECT\xa01;".encode(), "replace the no-break space"),
        (b"-- a comment ends with its line\rSELEC 2;\r", "line 2: near"),
        (b"DELETE FROM rocpd_region_00000001_0000_7000_8000_000000000000", "cannot change its inputs"),
        (b"ATTACH 'run/a.db' AS again; PRAGMA again.user_version = 5", "cannot change its inputs"),
    ],
)
def test_a_bad_script_is_named_and_changes_nothing(script, cause):
    Path("bad.sql").write_bytes(script)
    line = refusal("query", "--query", "SELECT 1", "--script", "bad.sql", "run/a.db", status=1)
    assert "bad.sql" in line
    assert cause in line


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELECT nope FROM kernels", "no such column: nope"),
        ("SELECT 1; SELECT 2", "several statements"),
        (" ; ", "no statement"),
        ("SELECT 1 UNION ALL SELECT abs(-9223372036854775808)", "overflow"),
    ],
)
def test_a_failed_query_fails_the_command(sql, cause):
    assert cause in refusal("query", "--query", sql, "--format", "csv", "run", status=1)


def test_damage_that_only_the_query_meets_names_the_file():
    path = make_database("torn.db", ranges=[(f"step {i}", i, i + 1) for i in range(500)])
    content = bytearray(path.read_bytes())
    page = content.index(b"step 400") // 512 * 512
    content[page : page + 512] = bytes(512)
    path.write_bytes(content)
    line = refusal("query", "--query", "SELECT * FROM regions", "--format", "csv", path, status=1)
    assert "torn.db: the database is damaged" in line


def test_an_interrupt_leaves_nothing_behind():
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n WHERE i = 1"
    Path("scratch").mkdir()
    command = [WEFT, "query", "--query", endless, "--format", "csv", "-d", "out", "run"]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": "scratch"}) as process:
        try:
            wait_until(lambda: any(Path().glob("out/.*/out.csv")))
        finally:
            process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert os.listdir("out") == os.listdir("scratch") == []
