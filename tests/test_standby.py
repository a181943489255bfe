"""--standby, and captures with --attach."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from support import PROGRAMS, WEFT, amd, query, scalar, weft
from support.jobs import Job, files, job, names, puppet, spools, wait_until
from support.servers import MEGABYTE, STANDBY, attached, by_pid, status


def step(server, name):
    """Lets a puppet past `await NAME`, and waits for what it says next."""
    Path(name).touch()
    return server.line()


def test_each_capture_has_its_own_names_and_formats():
    with job(
        puppet("range early say ready await a range one say done await b range two say done await c"), STANDBY
    ) as s:
        s.line()
        with attached(s.pid):
            step(s, "a")
        with attached(s.pid, "-f", "csv", "rocpd") as client:
            step(s, "b")
            client.send_signal(signal.SIGINT)
            assert client.wait(60) == 0
        Path("c").touch()
        assert s.finish() == (0, "")
    assert (names(), names("out_1_results.db")) == (["one"], ["two"])
    assert files() == [
        "a",
        "b",
        "c",
        "out_1_agent_info.csv",
        "out_1_marker_api_trace.csv",
        "out_1_results.db",
        "out_results.db",
    ]


@pytest.mark.parametrize(
    ("target", "options", "expected"),
    [
        ("launcher", (), ["child", "grandchild", "parent", "replaced"]),
        ("launcher", ("--attach-children=false",), ["parent"]),
        ("child", (), ["child", "grandchild", "replaced"]),
        ("child", ("--attach-children=false",), ["child", "replaced"]),
    ],
)
def test_a_capture_takes_the_process_and_those_that_it_starts_meanwhile(target, options, expected):
    script = '"$0" range grandchild; exec "$0" range replaced touch done await stop exit 0'
    child = [*puppet("fork pids await go range child exec sh -c"), script]
    command = child + puppet("end await done range parent say done await stop reap")
    with job(command, STANDBY) as server:
        pid, _ = server.pids()
        with attached(pid if target == "child" else server.pid, "-d", "got", *options):
            step(server, "go")
        Path("stop").touch()
        server.finish()
    assert sorted(name for path in by_pid("got").values() for name in names(path)) == expected


def test_a_second_client_is_refused_and_a_dead_one_leaves_nothing_recording():
    with job(puppet("say ready await a ranges 300000 say done await b ranges 300000 say done await c"), STANDBY) as s:
        s.line()
        with attached(s.pid) as client:
            step(s, "a")
            assert [(row["Mode"], row["Events"]) for row in status(s.pid)] == [("capturing", 300000)]
            assert "is active already" in weft("--attach", s.pid, status=1).stderr
            client.kill()
            client.wait()
        wait_until(lambda: status(s.pid)[0]["Spool_Bytes"] < MEGABYTE)
        step(s, "b")
        assert [(row["Mode"], row["Events"]) for row in status(s.pid)] == [("standby", 0)]
        assert "nothing was recorded" in weft("--attach", s.pid, "--attach-duration-msec", 1).stderr
        assert "weft --attach" in weft("snapshot", s.pid, status=1).stderr
        assert "not started for these" in weft("--attach", s.pid, "--kernel-trace", status=1).stderr
        Path("c").touch()
        assert s.finish() == (0, "")
    assert files() == ["a", "b", "c"]


@pytest.mark.parametrize("env", [{}, {"ROCPROF_TMPDIR": "node"}])
def test_a_crash_during_a_capture_ends_it_with_the_events(env):
    with job(puppet("say ready await a range fine push fatal raise 9"), STANDBY, env=env) as server:
        server.line()
        with attached(server.pid) as client:
            Path("a").touch()
            assert client.wait(60) == 0
        assert server.finish()[0] == -signal.SIGKILL
    assert names() == ["fine", "fatal"]
    assert not spools()


def test_a_capture_that_fills_the_disk_says_so_and_does_not_spoil_the_next():
    mounting = ("unshare", "-rm", "sh", "-c", 'mkdir small && mount -t tmpfs -o size=2M none small && exec "$@"', "sh")
    steps = "say ready await a push cut ranges 400000 say done await b range fine say done await c"
    words = [str(word) for word in (*mounting, WEFT, *STANDBY, "--", *puppet(steps))]
    with Job(words, env=os.environ | {"ROCPROF_TMPDIR": "small"}, stdout=subprocess.PIPE, bufsize=0) as server:
        try:
            server.line()
            with attached(server.pid, "-d", "first"):
                step(server, "a")
                assert status(server.pid)[0]["Lost"] > 0
            wait_until(lambda: status(server.pid)[0]["Lost"] == 0)
            with attached(server.pid, "-d", "second"):
                step(server, "b")
        finally:
            server.kill()
    assert "the disk was full" in weft("summary", "first").stderr
    assert names("second/out_results.db") == ["cut", "fine"]
    assert "lost" not in weft("summary", "second").stderr


def test_a_server_that_turns_into_a_daemon_can_still_be_captured():
    with job(puppet("fork pids await a range served say done await b end"), STANDBY) as launcher:
        daemon, _ = launcher.pids()
        try:
            assert launcher.wait(60) == 0
            with attached(daemon):
                step(launcher, "a")
        finally:
            Path("b").touch()
    wait_until(lambda: not spools())
    assert names() == ["served"]


@pytest.mark.hip
def test_kernels_are_captured_from_a_runtime_that_started_on_standby():
    program = amd.hip_program(PROGRAMS / "steady_kernels.hip")
    with job([program], ("--standby", "-o", "out"), env=amd.environment()) as server:
        for folder in ("first", "second"):
            server.stdin.write(b"\n")
            assert server.line() == "launched"
            with attached(server.pid, "-d", folder, "--kernel-trace"):
                server.stdin.write(b"\n")
                assert server.line() == "launched"
            database = f"{folder}/out_results.db"
            assert query("SELECT name, count(*) FROM kernels GROUP BY 1", database=database) == [("tick()", 10)]
            assert scalar("SELECT count(*) FROM regions", database=database) == 0
        assert server.finish()[0] == 0


def test_the_variable_of_rocprofv3_asks_for_standby_unless_options_say_what_to_record():
    env = {"ROCP_TOOL_ATTACH": 1}
    assert "weft --attach" in weft("-o", "out", "--", *puppet("range unseen"), env=env).stderr
    assert files() == []
    weft("--marker-trace", "-o", "out", "--", *puppet("range seen"), env=env)
    assert names() == ["seen"]
