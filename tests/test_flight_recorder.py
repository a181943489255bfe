"""--keep-last, and snapshots."""

import sys
from pathlib import Path

import pytest

from support import ROCTX, WEFT, build, query, run, scalar, weft
from support.jobs import files, job, names, puppet, spools, wait_until
from support.servers import KEEP_LAST, LIBRARY, MEGABYTE, by_pid, status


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
