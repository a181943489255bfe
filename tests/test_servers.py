"""Servers with several workers and in containers, and what --attach and snapshot refuse."""

import os
import re
import signal
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from support import PROGRAMS, WEFT, query, run, weft
from support.commands import refusal
from support.jobs import Job, has_ended, job, names, puppet, spools, wait_until
from support.servers import KEEP_LAST, LIBRARY, STANDBY, attached, by_pid, status


class Load(threading.Thread):
    """Sends requests to each of the Python server's workers in turn."""

    def __init__(self, server, stack):
        super().__init__()
        ports = dict(map(int, server.line().split()) for _ in range(8))
        self.sockets = {pid: socket.create_connection(("127.0.0.1", port), timeout=60) for pid, port in ports.items()}
        self.answered, self.stopping = dict.fromkeys(ports, -1), threading.Event()
        for connection in self.sockets.values():
            stack.enter_context(connection)
        stack.callback(self.stop)
        self.start()

    def run(self):
        while not self.stopping.wait(0.001):
            for pid, connection in self.sockets.items():
                connection.sendall(b"?")
                self.answered[pid] = int(connection.recv(32))

    def stop(self):
        self.stopping.set()
        self.join()

    def serve_some(self):
        """Returns, for each worker, requests that were served wholly during the call."""
        first = {pid: number + 2 for pid, number in self.answered.items()}
        wait_until(lambda: all(self.answered[pid] >= number + 10 for pid, number in first.items()))
        return {pid: range(number, number + 11) for pid, number in first.items()}


@contextmanager
def python_server(options):
    with job([sys.executable, PROGRAMS / "server.py", LIBRARY], options) as server, ExitStack() as stack:
        yield server, Load(server, stack)


def check_every_worker(folder, served):
    """Returns each worker's requests, which have no gap and include those that were served."""
    databases, found = by_pid(folder), {}
    assert databases.keys() == served.keys()
    for pid, database in databases.items():
        found[pid] = [int(name.split()[1]) for name in names(database) if name.startswith("request")]
        assert found[pid] == list(range(found[pid][0], found[pid][-1] + 1))
        assert set(served[pid]) <= set(found[pid])
        assert query("SELECT name FROM threads", database=database) == [("worker",)]
    return found


def test_a_python_server_on_standby_is_captured_twice():
    with python_server(STANDBY) as (server, load):
        before = load.serve_some()
        with attached(server.pid, "-d", "first"):
            during_first = load.serve_some()
        between = load.serve_some()
        with attached(server.pid, "-d", "second") as client:
            client.send_signal(signal.SIGSTOP)  # the server waits for nobody
            during_second = load.serve_some()
            client.send_signal(signal.SIGCONT)
        assert [row["Mode"] for row in status(server.pid) if row["Pid"] in before] == ["standby"] * 8
    first, second = check_every_worker("first", during_first), check_every_worker("second", during_second)
    for pid in before:
        assert before[pid][-1] < first[pid][0] <= first[pid][-1] < between[pid][0] <= between[pid][-1] < second[pid][0]


def test_a_python_server_with_a_flight_recorder_is_snapshotted_captured_and_killed():
    with python_server((*KEEP_LAST, "-d", "end")) as (server, load):
        served = load.serve_some()
        weft("snapshot", next(iter(served)), "-d", "snapshot")
        check_every_worker("snapshot", served)
        with attached(server.pid, "-d", "window"):
            during = load.serve_some()
        assert all(found[0] > served[pid][-1] for pid, found in check_every_worker("window", during).items())

        os.killpg(server.pid, signal.SIGTERM)
        load.serve_some()
        load.stop()
        os.killpg(server.pid, signal.SIGKILL)
        server.finish()
    weft("recover", "end")
    check_every_worker("end", {pid: [last] for pid, last in load.answered.items()})
    assert not spools("end")


def test_weft_as_the_first_process_of_a_container_is_reached_from_inside_and_outside():
    container = ("unshare", "--user", "--map-root-user", "--pid", "--fork", "--kill-child", "--mount-proc")
    script = '"$1" range first; "$0" snapshot 1 -d inside; "$1" range second say ready await stop'
    words = [*container, WEFT, "--marker-trace", "-o", "out", "--", "sh", "-c", script, WEFT, *puppet()]
    with Job(list(map(str, words)), stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0) as outer:
        try:
            assert outer.line() == "ready"
            launcher = int(run("pgrep", "-P", outer.pid).stdout)
            weft("snapshot", launcher, "-d", "outside")
            Path("stop").touch()
            assert outer.finish()[0] == 0
        finally:
            outer.kill()
    assert [names(path) for path in by_pid("inside").values()] == [["first"]]
    assert sorted(names(path) for path in by_pid("outside").values()) == [["first"], ["second"]]


def calls_of(name, summary):
    return int(re.search(rf"{name} +([\d,]+)", summary.stdout)[1].replace(",", ""))


@pytest.mark.parametrize("form", ["rocpd", "json"])
def test_no_event_counts_twice_however_snapshots_overlap(form):
    steps = "ranges 1000 say - await 1 ranges 1000 say - await 2 ranges 100000 say - await 3 ranges 80000 say - await 4"
    with job(puppet(f"{steps} ranges 400000 say - await 5"), ("--marker-trace", "--keep-last", "1M")) as server:
        for step in "12345":
            server.line()
            weft("snapshot", server.pid, "-f", form, "-d", f"snapshots/{step}", "-o", "out")
            Path(step).touch()
    nested = weft("summary", "snapshots/1", "snapshots/2")
    assert calls_of("one of many", nested) == 2000
    assert re.search("snapshots/1/.* is skipped: snapshots/2/.* holds its events too", nested.stderr)
    for command in ("summary", "analyze", "merge"):
        line = refusal(command, "snapshots", status=1)
        assert re.search("snapshots/3/.* and snapshots/4/.* share some events .* name only one", line)
    last = calls_of("one of many", weft("summary", "snapshots/5"))
    assert calls_of("one of many", weft("summary", "snapshots/2", "snapshots/5")) == 2000 + last


def test_snapshots_in_a_format_without_their_times_get_a_warning():
    with job(puppet("range first say ready await stop"), KEEP_LAST) as server:
        server.line()
        for folder in "ab":
            weft("snapshot", server.pid, "-f", "otf2", "-d", folder)
    assert "events count twice" in weft("summary", "a", "b").stderr


def test_separate_captures_are_read_together():
    with job(
        puppet("say ready await a range first say done await b range second say done await stop"), STANDBY
    ) as server:
        server.line()
        for step in "ab":
            with attached(server.pid, "-d", f"captures/{step}"):
                Path(step).touch()
                server.line()
    both = weft("summary", "captures")
    assert ("first" in both.stdout, "second" in both.stdout, both.stderr) == (True, True, "")


def test_the_help_of_snapshot_gives_no_defaults_but_the_runs_own():
    assert "(default: the working directory)" in " ".join(weft("--help").stdout.split())
    assert "default" not in weft("snapshot", "--help").stdout


def test_a_process_that_is_not_under_weft_is_refused_with_the_command_to_use():
    with subprocess.Popen(
        ["sh", "-c", "echo; read line", "my server"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as plain:
        plain.stdout.readline()
        assert refusal("--attach", plain.pid, status=1).endswith(
            "weft --standby -- sh -c 'echo; read line' 'my server'"
        )
        assert "weft --keep-last 256M -- sh" in refusal("snapshot", plain.pid, status=1)
    assert has_ended(plain.pid)
    assert "there is no process" in refusal("--attach", plain.pid, status=1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--attach me", "not a process id"),
        ("--attach 1 -- true", "give none after --"),
        ("--attach 1 -P 0:1:1", "mutually exclusive"),
        ("--attach 1 --pmc SQ_WAVES", "when the program is started"),
        ("--standby -P 0:1:1 -- true", "mutually exclusive"),
        ("--standby --keep-last 1M -- true", "leave out --standby"),
        ("--keep-last 256 -- true", "at least 1M"),
        ("--snapshot-when a>1s -- true", "needs --keep-last"),
        ("--keep-last 1M --kernel-trace --snapshot-when a>1s -- true", "needs --marker-trace"),
        ("--keep-last 1M --snapshot-when request -- true", "needs the quotes"),
        ("--keep-last 1M --snapshot-when a>200 -- true", "with a unit"),
        ("snapshot", "give one process id"),
    ],
)
def test_options_that_cannot_work_are_refused(arguments, cause):
    assert cause in refusal(*arguments.split(), status=2)
