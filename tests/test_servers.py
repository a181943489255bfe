"""Programs that run for days: standby and --attach, the flight recorder and its snapshots, and weft status."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from support import BUILD, PROGRAMS, ROCTX, WEFT, amd, build, query, run, scalar, weft
from support.commands import refusal
from support.jobs import Job, files, has_ended, job, names, puppet, spools, wait_until

LIBRARY = BUILD / "lib/libweft-roctx.so"
STANDBY = ("--standby", "--marker-trace", "-o", "out")
KEEP_LAST = ("--keep-last", "1M", "--marker-trace", "-o", "out")
MEGABYTE = 1 << 20


@contextmanager
def attached(pid, *options):
    """Captures while the block runs, and then presses Enter."""
    words = [str(word) for word in (WEFT, "--attach", pid, *options)]
    with Job(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, bufsize=0) as client:
        try:
            while "press Enter" not in (line := client.line()):
                assert line
            yield client
            if client.poll() is None:
                said, _ = client.communicate(b"\n", timeout=60)
                assert client.returncode == 0, said
        finally:
            client.kill()


def status(run_pid):
    return [row for row in json.loads(weft("status", "-f", "json").stdout) if row["Run"] == run_pid]


def step(server, name):
    """Lets a puppet past `await NAME`, and waits for what it says next."""
    Path(name).touch()
    return server.line()


def by_pid(folder):
    return {scalar("SELECT pid FROM processes", database=path): path for path in Path(folder).rglob("*.db")}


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


def flight(ranges, threads, mode):
    return [build("flight.c", *ROCTX), ranges, threads, mode]


def check_steps(database, least):
    """Each thread's steps are in order, with none missing, and do not overlap."""
    sql = """WITH steps AS (SELECT CAST(substr(name, 6) AS INT) AS number, start, end, tid FROM regions
                            WHERE name GLOB 'step [0-9]*'),
                  pairs AS (SELECT *, lag(number) OVER thread AS previous, lag(end) OVER thread AS previous_end
                            FROM steps WINDOW thread AS (PARTITION BY tid ORDER BY start, end))
             SELECT count(*), total(number != (previous + 1) % 97 OR start < previous_end) FROM pairs"""
    ((count, faults),) = query(sql, database=database)
    assert faults == 0
    assert count >= least


def lasting(database):
    sql = """SELECT regions.name, regions.start, threads.name FROM regions JOIN threads USING (tid)
             WHERE regions.name NOT GLOB 'step [0-9]*' ORDER BY 2"""
    return query(sql, database=database)


@pytest.mark.parametrize(("ranges", "mode"), [(50_000_000, "steady"), (500_000, "churn")])
def test_a_flight_recorder_at_full_rate_keeps_its_size_and_gives_whole_snapshots(ranges, mode):
    with job(flight(ranges, 2, mode), KEEP_LAST) as server:
        server.line()
        (spool,) = spools()
        (file,) = spool.glob("*.spool")
        wait_until(lambda: file.stat().st_blocks * 512 > MEGABYTE * 0.9)
        for _ in range(3):
            assert "warning" not in weft("snapshot", server.pid).stderr
        assert file.stat().st_size <= MEGABYTE
        assert [(row["Mode"], row["Lost"]) for row in status(server.pid)] == [("keep-last", 0)]
        printed, said = server.communicate(timeout=120)
    assert int(printed) >= ranges
    assert "lost" not in said.decode()

    early = lasting("out_results.db")
    assert [(name, thread) for name, _, thread in early] == [
        (name, "conductor") for name in ("pushed early", "started early", "never stopped")
    ]
    assert scalar("SELECT count(*) FROM regions_and_samples WHERE extdata ->> 'message' = 'last'") == 1
    check_steps("out_results.db", 5000)
    for number in (1, 2, 3):
        database = f"snapshot_{number}/out_results.db"
        check_steps(database, 1)
        found = [row for row in lasting(database) if row[0] != "stopped early"]
        assert [(name, thread) for name, _, thread in found] == [(name, thread) for name, _, thread in early]
        assert all(abs(ours[1] - theirs[1]) < 100_000 for ours, theirs in zip(found, early))
    if mode == "churn":
        assert query("SELECT DISTINCT name FROM threads ORDER BY 1") == [("conductor",), ("guest",)]


def test_more_threads_than_the_ring_has_pages_lose_events_and_say_so():
    said = weft(*KEEP_LAST, "--", *flight(0, 400, "crowd")).stderr
    assert "--keep-last is too small" in said
    check_steps("out_results.db", 97)
    assert [name for name, _, _ in lasting("out_results.db")][:2] == ["pushed early", "started early"]


def test_a_disk_with_less_room_than_the_ring_still_keeps_the_newest_events():
    script = 'mkdir small && mount -t tmpfs -o size=3M none small && exec "$@"'
    command = (WEFT, "--keep-last", "16M", "--marker-trace", "-o", "out", "--", *puppet("ranges 2000000 range last"))
    said = run("unshare", "-rm", "sh", "-c", script, "sh", *command, env={"ROCPROF_TMPDIR": "small"}).stderr
    assert "lost" not in said
    assert names()[-1] == "last"


def test_the_clock_table_of_an_old_run_is_thinned():
    with job(puppet("range first say ready await stop range second"), KEEP_LAST) as server:
        server.line()
        clock = spools()[0] / "clock"
        with clock.open("ab") as table:
            table.write(clock.read_bytes()[:24] * 4096)
        wait_until(lambda: clock.stat().st_size < 24 * 4000)
        Path("stop").touch()
        assert server.finish()[0] == 0
    assert names() == ["first", "second"]


@pytest.mark.parametrize("env", [{}, {"ROCPROF_TMPDIR": "node"}])
def test_a_worker_that_crashes_gets_its_newest_events_written_while_the_server_runs_on(env):
    steps = "range parent fork push outer range old ranges 400000 push fatal raise 9 end reap say reaped await stop"
    with job(puppet(steps), ("--keep-last", "1M", "--marker-trace", "-d", "got"), env=env) as server:
        server.line()
        wait_until(lambda: list(Path("got").glob("[!.]*/*.db")))
        (database,) = Path("got").glob("[!.]*/*.db")
        Path("stop").touch()
        assert server.finish()[0] == 0
    found = names(database)
    assert (found[0], set(found[1:-1]), found[-1]) == ("outer", {"one of many"}, "fatal")
    assert 90_000 < len(found) < MEGABYTE / 8
    assert len(by_pid("got")) == 2


@pytest.mark.parametrize("env", [{}, {"ROCPROF_TMPDIR": "node"}])
def test_a_snapshot_of_an_ordinary_run_has_all_so_far(env):
    with job(puppet("ranges 70000 say ready await stop range late"), env=env) as server:
        server.line()
        wait_until(lambda: any(spools()[0].glob("*.spool")))
        weft("snapshot", server.pid, "-f", "rocpd", "pftrace", "otf2", "json")
        Path("stop").touch()
        assert server.finish()[0] == 0
    assert (len(names("snapshot_1/out_results.db")), len(names())) == (70000, 70001)


def test_the_summary_at_the_end_counts_processes_that_were_written_earlier():
    with job(puppet("fork range early end reap await stop"), ("--keep-last", "1M", "-o", "out")) as server:
        wait_until(Path("out_results.db").exists)
        Path("stop").touch()
        assert server.finish()[1].count("early") == 1


def test_workers_that_come_and_go_leave_bounded_files_and_do_not_push_out_a_crash():
    workers = [f"fork range {n} {'exit 0 ' * (n % 2)}end reap" for n in range(80)]
    workers.insert(40, "fork range fatal raise 9 end reap")
    with job(puppet(" ".join([*workers, "say ready await stop"])), (*KEEP_LAST, "-d", "got")) as server:
        server.line()
        wait_until(lambda: len(list(spools("got")[0].glob("*.spool"))) == 1 + 32)
        assert len(list(Path("got").glob("*.db"))) == 32 + 1
        Path("stop").touch()
        assert "left out 16 of" in server.finish()[1]
    found = {name for path in Path("got").glob("*.db") for name in names(path)}
    assert found == {"fatal", *map(str, (*range(32), *range(48, 80)))}


def test_workers_that_have_been_written_leave_nothing_in_the_spool():
    steps = " ".join(f"fork range work end reap await go{n}" for n in range(4))
    with job(puppet(f"range server {steps}"), (*KEEP_LAST, "-d", "got")) as server:
        sizes = []
        for n in range(4):
            wait_until(lambda n=n: len(list(Path("got").glob("*.db"))) == n + 1)
            wait_until(lambda: len(list(spools("got")[0].glob("*.spool*"))) == 1)
            sizes.append((spools("got")[0] / "names").read_bytes().count(b"\0"))
            Path(f"go{n}").touch()
        assert server.finish()[0] == 0
    assert len(set(sizes)) == 1


def python(code):
    prologue = f"import ctypes, os, time; roctx = ctypes.CDLL({str(LIBRARY)!r})\n"
    return [sys.executable, "-c", prologue + code]


SPIKES = """
def spend(name, seconds):
    roctx.roctxRangePushA(name)
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        roctx.roctxRangePushA(b"inner")
        roctx.roctxRangePop()
    roctx.roctxRangePop()
"""


def test_a_slow_range_takes_a_snapshot_but_not_every_time():
    code = SPIKES + "spend(b'other', 0.03); spend(b'never', 0.03); spend(b'request 1', 0.03); spend(b'request 2', 0.03)"
    said = weft(*KEEP_LAST, "--snapshot-when", "request *>20ms", "never > 1h", "--", *python(code)).stderr
    assert "request 1 took" in said
    assert "request 1" in names("snapshot_1/out_results.db")
    assert files() == ["out_results.db", "snapshot_1/out_results.db"]


def test_started_ranges_take_snapshots_too_up_to_the_limit():
    code = """
for number in (1, 2, 3):
    started = roctx.roctxRangeStartA(b"slow")
    time.sleep(0.002)
    roctx.roctxRangeStop(ctypes.c_uint64(started))
    while number < 3 and not os.path.exists(f"snapshot_{number}/out_results.db"):
        time.sleep(0.002)
"""
    options = ("--snapshot-when", "slow>1ms", "--snapshot-interval", "0s", "--snapshot-limit", "2")
    assert "the last that --snapshot-limit allows" in weft(*KEEP_LAST, *options, "--", *python(code)).stderr
    assert [len(names(path)) for path in files()] == [3, 1, 2]


def test_a_program_asks_for_a_snapshot_itself():
    code = "roctx.roctxRangePushA(b'seen'); roctx.roctxRangePop(); print(ctypes.CDLL(None).weft_snapshot())"
    assert weft(*KEEP_LAST, "--", *python(code)).stdout == "1\n"
    assert names("snapshot_1/out_results.db") == ["seen"]
    assert weft("--marker-trace", "-o", "plain", "--", *python(code)).stdout == "0\n"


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
