"""Whatever dies, a range that has returned is in the trace."""

import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support import WEFT, run, scalar, trace, weft
from support.jobs import PATIENCE_S, files, has_ended, job, names, puppet, spools, wait_until

APART = {"ROCPROF_TMPDIR": "node"}
INTO_RESULTS = ("--marker-trace", "-d", "results", "-o", "out")


def count(database):
    return scalar("SELECT count(*) FROM regions", database=database)


def kill_all(weft_job):
    os.killpg(weft_job.pid, signal.SIGKILL)
    weft_job.finish()


def abandon(steps="range work", **options):
    """Leaves the spool of a run in which everything was killed."""
    with job(puppet(f"{steps} pids await never"), **options) as weft_job:
        pids = weft_job.pids()
        kill_all(weft_job)
    wait_until(lambda: all(map(has_ended, pids)))


@pytest.mark.parametrize("death", ["KILL", "SEGV", "_exit", "group"])
def test_deaths_at_random_moments_keep_every_acknowledged_range(death):
    chance = random.Random(death)
    for attempt in range(50):
        steps = f"acknowledge count{attempt} {chance.randrange(1, 3000) if death == '_exit' else 10**6} exit 9"
        with job(puppet(f"pids {steps}"), options=("--marker-trace", "-o", attempt)) as weft_job:
            program, _ = weft_job.pids()
            assert weft_job.line() == "started"
            time.sleep(chance.uniform(0, 0.002))
            if death == "group":
                os.killpg(weft_job.pid, signal.SIGKILL)
            elif death != "_exit":
                os.kill(program, signal.Signals[f"SIG{death}"])
            assert weft_job.finish()[0] == {"_exit": 9, "SEGV": -signal.SIGSEGV}.get(death, -signal.SIGKILL)
        if death == "group":
            weft("recover", ".")
        acknowledged = int.from_bytes(Path(f"count{attempt}").read_bytes(), sys.byteorder)
        assert count(f"{attempt}_results.db") - acknowledged in (0, 1)
    assert not spools()


def test_recovery_writes_what_the_run_was_asked_for_and_may_be_repeated():
    options = ("--marker-trace", "-f", "csv", "json", "--stats", "-S", "-d", "deep/er", "-o", "%q{TAG}_%tag%")
    abandon(options=options, env={"TAG": "blue"})
    assert "work" in weft("recover", ".", env={"TAG": "red"}).stderr
    written = files("deep/er")
    assert {"blue_puppet_marker_api_trace.csv", "blue_puppet_marker_api_stats.csv", "blue_puppet_results.json"} < {
        *written
    }
    assert "nothing to recover" in weft("recover", ".").stderr
    assert files("deep/er") == written
    assert not spools("deep/er")


def test_recovery_does_not_replace_the_files_of_a_later_run():
    abandon("range killed")
    trace(*puppet("range again"))
    assert "another run has used the name out" in weft("recover").stderr
    assert [names(path) for path in files()] == [["killed"], ["again"]]


def test_files_that_were_published_in_part_are_completed_under_the_same_name():
    Path("out_results.json/in the way").mkdir(parents=True)
    trace(*puppet("range work"), options=("--marker-trace", "-f", "rocpd", "json"))
    shutil.rmtree("out_results.json")
    assert names() == ["work"]
    weft("recover")
    assert files() == ["out_results.db", "out_results.json"]


def test_a_full_disk_is_reported_and_the_rest_recovered_once_there_is_room():
    script = """mount -t tmpfs -o size=1m none results && "$@"
        mount -o remount,size=99m results && "$1" recover && cp results/* .
    """
    Path("results").mkdir()
    done = run("unshare", "-rm", "sh", "-c", script, "sh", WEFT, *INTO_RESULTS, "--", *puppet("ranges 200000 say fine"))
    first, second = re.findall(r"(\d+) events were lost: the disk was full", done.stderr)
    assert (done.stdout, first) == ("fine\n", second)
    assert count("out_results.db") + int(first) - 200000 in (0, 1)  # a range may have lost only its end


def test_a_folder_that_was_moved_is_recovered_in_its_new_place():
    abandon(options=INTO_RESULTS)
    Path("results").rename("elsewhere")
    weft("recover", "elsewhere")
    assert (files(), names("elsewhere/out_results.db")) == (["elsewhere/out_results.db"], ["work"])


@pytest.mark.parametrize("ranges", [1, 300000])
def test_a_killed_run_is_about_as_long_as_its_content_and_can_be_copied(ranges):
    abandon(f"ranges {ranges}", options=INTO_RESULTS)
    assert sum(path.stat().st_size for path in Path().rglob("*.spool")) < 2 * stored_bytes("results") + (256 << 10)
    shutil.copytree("results", "laptop")
    shutil.rmtree("results")
    weft("recover", "laptop")
    assert count("laptop/out_results.db") == ranges


def test_recording_goes_on_in_a_folder_that_is_moved_meanwhile():
    with job(puppet("say ready echo ranges 100000"), options=INTO_RESULTS) as weft_job:
        weft_job.line()
        Path("results").rename("elsewhere")
        assert weft_job.finish()[0] == 0
    weft("recover", "elsewhere")
    assert count("elsewhere/out_results.db") == 100000


def test_the_spool_is_private_and_its_settings_hold_no_arguments():
    abandon("range hunter2")
    (spool,) = spools()
    assert spool.stat().st_mode & 0o777 == 0o700
    assert b"hunter2" not in (spool / "settings").read_bytes()


def test_a_later_run_mentions_an_abandoned_spool_but_not_a_live_one():
    with job(puppet("say ready echo")) as live:
        live.line()
        assert "recover" not in trace(*puppet("range work")).stderr
        abandon()
        assert "1 earlier recording here was not written out" in trace(*puppet("range work")).stderr


def test_reading_a_folder_suggests_a_snapshot_of_a_live_run_and_recovery_of_a_dead_one():
    with job(puppet("range work say ready echo")) as live:
        live.line()
        said = weft("summary", ".", status=2).stderr
        assert ("weft snapshot" in said, "recover" in said) == (True, False)
        abandon()
        assert "weft recover ." in weft("summary", ".", status=2).stderr


def test_a_kill_after_the_last_file_is_written_leaves_nothing_to_warn_of():
    """The summary comes after the files, and waits for a pipe that is full."""
    steps = " ".join(f"range {number}{'x' * 200}" for number in range(1000))
    with job(puppet(steps), ("--marker-trace", "-o", "out", "-S", "--summary-output-file", "stdout")) as weft_job:
        weft_job.line()
        kill_all(weft_job)
    assert spools()
    assert "recording" not in weft("summary", ".").stderr + weft("diff", ".", ".").stderr
    assert not weft("recover").stderr
    assert (len(names()), spools()) == (1000, [])


def test_recovery_waits_for_a_live_run_and_leaves_it_alone():
    with job(puppet("range before say ready echo range after")) as live:
        live.line()
        with subprocess.Popen([WEFT, "recover", "."], stderr=subprocess.PIPE, text=True) as recovery:
            said = recovery.stderr.readline()
            assert live.finish()[0] == 0
            assert "waiting for 1 run" in said
            assert recovery.wait(PATIENCE_S) == 0
    assert (names(), files()) == (["before", "after"], ["out_results.db"])


def test_recovery_leaves_a_program_that_has_outlived_all_of_weft():
    with job(puppet("handle range before pids await go range after")) as weft_job:
        program, keeper = weft_job.pids()
        try:
            os.kill(weft_job.pid, signal.SIGSTOP)  # or it would take the keeper's place
            os.kill(keeper, signal.SIGKILL)
            weft_job.kill()
            wait_until(lambda: has_ended(keeper) and has_ended(weft_job.pid))
            assert "still running" in weft("recover", status=1).stderr
        finally:
            Path("go").touch()
    wait_until(lambda: has_ended(program))
    weft("recover")
    assert names() == ["before", "after"]


def test_a_run_on_another_host_counts_as_live_while_its_spool_changes():
    abandon()
    (spool,) = spools()
    (spool / "lock").write_text("another boot\n")
    assert "recover" not in trace("true").stderr
    os.utime(spool / "clock", (time.time() - 60,) * 2)
    weft("recover")
    assert names() == ["work"]


def test_outputs_that_cannot_be_written_keep_the_spool_for_later():
    Path("out_results.db/in the way").mkdir(parents=True)
    done = trace(*puppet("range work exit 3"), status=3)
    assert "cannot write" in done.stderr
    assert "weft recover" in done.stderr
    assert [path.stat().st_size < 1 << 20 for path in Path().rglob("*.spool")] == [True]
    weft("recover", status=1)
    shutil.rmtree("out_results.db")
    weft("recover")
    assert (names(), files()) == (["work"], ["out_results.db"])


@pytest.mark.parametrize("name", ["settings", "control"])
def test_a_spool_beyond_repair_gets_one_line_and_stays(name):
    abandon()
    (spool,) = spools()
    (spool / name).write_bytes(b"\0\0nonsense")
    (line,) = weft("recover", status=1).stderr.splitlines()
    assert spool.name in line
    assert files() == [spool.name]


def test_a_spool_that_the_program_deleted_is_not_said_to_be_kept():
    done = trace("sh", "-c", "rm -r .weft-spool-*")
    assert "deleted while the program ran" in done.stderr
    assert "recover" not in done.stderr.replace(str(Path.cwd()), "")


def test_git_is_told_to_ignore_the_spool():
    assert trace("sh", "-c", "cat .weft-spool-*/.gitignore").stdout == "*\n"


def test_recovering_a_missing_folder():
    assert weft("recover", "absent", status=1).stderr == "weft: error: absent: No such file or directory\n"


def stored_bytes(folder):
    return sum(path.stat().st_blocks * 512 for path in Path(folder).rglob("*.spool"))


def test_a_spool_apart_gives_the_same_trace_and_leaves_nothing():
    trace(*puppet("ranges 50000 fork range child end reap range last"), env=APART)
    assert sorted(count(path) for path in files()) == [1, 50001]
    assert not os.listdir("node")


def test_full_chunks_leave_the_node_as_they_fill():
    with job(puppet("ranges 400000 say ready echo"), options=(*INTO_RESULTS, "-f", "csv"), env=APART) as weft_job:
        weft_job.line()
        wait_until(lambda: stored_bytes("node") < 3 << 20 < stored_bytes("results"))
        assert weft_job.finish()[0] == 0
    assert len(Path("results/out_marker_api_trace.csv").read_text().splitlines()) == 1 + 400000


def copy_holds(expected):
    """Whether a recovery on another host would find these ranges now."""
    shutil.rmtree("snapshot", ignore_errors=True)
    shutil.copytree("results", "snapshot")
    weft("recover", "snapshot")
    return Path("snapshot/out_results.db").exists() and names("snapshot/out_results.db") == expected


@pytest.mark.parametrize("warning", [signal.SIGTERM, None])
def test_a_time_limit_on_a_cluster(warning):
    """The scheduler warns, kills, and wipes the node. A node that fails gives no warning."""
    with job(puppet("range early handle push stuck pids await never"), options=INTO_RESULTS, env=APART) as weft_job:
        program, keeper = weft_job.pids()
        for pid in (weft_job.pid, keeper, program) if warning else ():
            os.kill(pid, warning)
        wait_until(lambda: copy_holds(["early", "stuck"]) or time.sleep(0.1))
        kill_all(weft_job)
    shutil.rmtree("node")
    assert "1 event is unfinished" in weft("recover", "results").stderr
    assert (names("results/out_results.db"), files("results")) == (["early", "stuck"], ["out_results.db"])


def test_recovery_on_the_same_node_gets_what_was_not_yet_copied():
    abandon("ranges 30000", options=INTO_RESULTS, env=APART)
    weft("recover", "results")
    assert (count("results/out_results.db"), os.listdir("node")) == (30000, [])


def test_recovering_a_copy_leaves_the_node_folder_to_the_running_original():
    steps = "ranges 200000 pids await more ranges 200000 say ready await end"
    with job(puppet(steps), INTO_RESULTS, env=APART) as weft_job:
        _, keeper = weft_job.pids()
        wait_until(lambda: any(Path("results").rglob("*.spool")))
        os.kill(keeper, signal.SIGSTOP)
        shutil.copytree("results", "copy")
        Path("more").touch()
        weft_job.line()
        weft("recover", "copy")
        os.kill(keeper, signal.SIGCONT)
        Path("end").touch()
        assert weft_job.finish()[0] == 0
    assert count("results/out_results.db") == 400_000
    assert not spools("copy")
