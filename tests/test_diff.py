"""weft diff"""

import json
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from support import run, trace, weft
from support.commands import refusal
from support.databases import make_database
from support.jobs import puppet


def in_turn(durations):
    """(name, start, end) for each (name, duration), one after another."""
    now = 1000
    for name, duration in durations:
        yield name, now, now + round(duration)
        now += round(duration) + 10


def write_run(path, number=1, *, ranges=(), kernels=(), rank=None):
    kernels = [(*kernel, "") for kernel in in_turn(kernels)]
    return make_database(path, number, ranges=list(in_turn(ranges)), kernels=kernels, rank=rank)


def diff(*arguments, status=0):
    return json.loads(weft("diff", "-f", "json", *arguments, status=status).stdout)


def verdicts(*arguments, **options):
    return {row["name"]: row["verdict"] for row in diff(*arguments, **options)["rows"]}


def jitter(name, duration, seed, count=50, spread=0.05):
    chance = random.Random(f"{name}{seed}")
    return [(name, duration * chance.gauss(1, spread)) for _ in range(count)]


@pytest.fixture
def pair():
    for seed, (path, gemm, solve, other) in enumerate([("a.db", 1e6, 4e6, "old"), ("b.db", 1.3e6, 2e6, "fresh")]):
        kernels = jitter("gemm", gemm, seed) + jitter("steady", 1e6, seed) + jitter(other, 1e4, seed)
        write_run(path, kernels=kernels, ranges=jitter("solve", solve, seed))
    return "a.db", "b.db"


def test_one_run_a_side_tells_change_from_noise(pair):
    assert verdicts(*pair) == {"gemm": "slower", "steady": "same", "solve": "faster", "old": "gone", "fresh": "new"}
    device = diff(*pair)["device_time"]
    assert device["verdict"] == "slower"
    assert device["change_percent"] == pytest.approx(15, abs=2)


def test_the_console_shows_changes_and_all_shows_the_rest(pair):
    text = weft("diff", *pair).stdout
    assert "Kernels: 1 slower, 1 new, 1 gone, 1 within noise" in text
    assert "gemm" in text
    assert "steady" not in text
    assert "steady" in weft("diff", "--all", *pair).stdout


def test_the_limit_decides_the_exit_status(pair):
    assert "'gemm'" in weft("diff", "--fail-above", "20%", *pair, status=1).stderr
    assert "Passed" in weft("diff", "--fail-above", "40%", *pair).stdout
    assert verdicts("--fail-above", "5%", "--match", "^(steady|solve)$", *pair).keys() == {"steady", "solve"}


def test_a_small_row_cannot_fail_but_a_renamed_kernel_fails_by_total_device_time():
    write_run("a.db", kernels=[("big", 1e6), ("tiny", 1e3)] * 20)
    write_run("b.db", kernels=[("big", 1e6), ("tiny", 3e3)] * 20)
    write_run("c.db", kernels=[("big_v2", 2e6), ("tiny", 1e3)] * 20)
    assert verdicts("--fail-above", "5%", "a.db", "b.db")["tiny"] == "slower"
    result = diff("--fail-above", "5%", "a.db", "c.db", status=1)
    assert result["device_time"]["fails"]
    assert not any(row["fails"] for row in result["rows"])


def test_more_calls_of_the_same_length_are_slower():
    write_run("a.db", ranges=[("step", 1e6)] * 20)
    write_run("b.db", ranges=[("step", 1e6)] * 30)
    (row,) = diff("--fail-above", "5%", "a.db", "b.db", status=1)["rows"]
    assert (row["base_count"], row["new_count"], row["change_percent"]) == (20, 30, 50)


def test_one_disturbed_instance_is_noise():
    write_run("a.db", ranges=[("step", 1e6)] * 20)
    write_run("b.db", ranges=[("step", 1e6)] * 19 + [("step", 9e6)])
    assert verdicts("a.db", "b.db") == {"step": "same"}


def test_single_runs_do_not_blame_tiny_calls_for_a_page_fault_or_a_cache_miss():
    write_run("a.db", ranges=[("init", 3000), ("load", 3000)] + [("get_device", 100), ("poll", 100)] * 2000)
    write_run("b.db", ranges=[("init", 8000), ("load", 90000)] + [("get_device", 130), ("poll", 300)] * 2000)
    assert verdicts("a.db", "b.db") == {"init": "same", "get_device": "same", "load": "slower", "poll": "slower"}


def test_warm_up_is_skipped_by_time_and_in_each_process():
    write_run("a.db", ranges=[("step", 100)] * 10)
    steps = list(in_turn([("step", 9000)] * 2 + [("step", 100)] * 8))
    for rank in (0, 1):
        make_database(f"b/{rank}.db", rank + 1, ranges=steps[::-1], rank=rank)
    (row,) = diff("--skip-first", 2, "a.db", "b")["rows"]
    assert (row["base_ns"], row["new_ns"]) == (800, 1600)
    assert "after --skip-first" in refusal("diff", "--skip-first", 10, "a.db", "b", status=2)


def test_five_runs_a_side_pass_an_unchanged_program_and_catch_a_planted_quarter():
    """Runs differ by 3% as a whole and 3% row by row, and one instance in twenty is interrupted for long."""
    chance = random.Random(8)
    names = [f"kernel{number}" for number in range(6)]

    def write_side(folder, slowdown):
        shutil.rmtree(folder, ignore_errors=True)
        for number in range(1, 6):
            machine = chance.gauss(1, 0.03)
            factors = {name: machine * chance.gauss(1, 0.03) for name in names}
            factors["kernel0"] *= slowdown
            kernels = [(name, 1e6 * factors[name] + 1e7 * (chance.random() < 0.05)) for name in names * 10]
            write_run(f"{folder}/{number}.db", number, kernels=kernels)

    passed = caught = 0
    for _ in range(20):
        write_side("base", 1)
        write_side("same", 1)
        write_side("slow", 1.25)
        passed += weft("diff", "--fail-above", "10%", "base", "same", status=None).returncode == 0
        caught += weft("diff", "--fail-above", "10%", "base", "slow", status=None).returncode == 1
    assert passed >= 19
    assert caught >= 19


def test_one_disturbed_run_in_five_neither_fails_nor_hides_a_slowdown():
    sides = {"base": (100, 101, 99, 300, 102), "same": (101, 400, 100, 98, 103), "slow": (125, 127, 124, 126, 500)}
    for side, durations in sides.items():
        for number, duration in enumerate(durations, 1):
            write_run(f"{side}/{number}.db", number, ranges=[("solve", duration * 1e6)])
    assert verdicts("base", "same") == {"solve": "same"}
    assert verdicts("base", "slow") == {"solve": "slower"}


def test_a_steady_slowdown_of_a_few_instances_is_caught_though_the_median_stays():
    for number in range(1, 6):
        write_run(f"a/{number}.db", number, ranges=jitter("step", 1e6, number))
        write_run(f"b/{number}.db", number, ranges=jitter("step", 1e6, -number, 47) + [("step", 5e6)] * 3)
    (row,) = diff("--fail-above", "10%", "a", "b", status=1)["rows"]
    assert (row["basis"], row["change_percent"]) == ("total", pytest.approx(24, abs=2))


def test_the_ranks_of_a_run_are_summed_and_runs_are_not():
    for number in range(12):
        write_run(f"a/run{number // 4}/{number % 4}.db", number + 1, ranges=[("step", 1000)], rank=number % 4)
    result = diff("a", "a/run0")
    assert [(result[side]["runs"], result[side]["processes"]) for side in ("base", "new")] == [(3, 12), (1, 4)]
    assert [(row["base_ns"], row["new_ns"]) for row in result["rows"]] == [(4000, 4000)]


@pytest.mark.parametrize("script", ["{0} range a; {0} range b; true", "{0} range a & {0} range b & wait"])
def test_the_children_of_a_real_run_belong_to_it(script):
    for _ in range(3):
        weft("--marker-trace", "-d", "runs", "--", "sh", "-c", script.format(*puppet()))
    result = diff("runs", "runs")
    assert (result["base"]["runs"], result["base"]["processes"]) == (3, 6)
    assert {row["name"]: row["base_count"] for row in result["rows"]} == {"a": 1, "b": 1}


def test_runs_of_another_tracer_share_a_shell_and_stay_apart():
    processes = [(50, 101, 0, 90), (101, 102, 10, 20), (50, 103, 100, 190), (103, 104, 110, 120)]
    for number, process in enumerate(processes, 1):
        with closing(sqlite3.connect(write_run(f"a/{number}.db", number, ranges=[("step", 5)]))) as db, db:
            (table,) = db.execute("SELECT name FROM sqlite_master WHERE name LIKE 'rocpd_info_process%'").fetchone()
            db.execute(f"UPDATE {table} SET ppid = ?, pid = ?, start = ?, end = ?", process)
    assert diff("a", "a")["base"] == {"path": "a", "runs": 2, "processes": 4}


def test_trouble_exits_with_2(pair):
    write_run("empty.db")
    Path("broken.db").write_bytes(Path("a.db").read_bytes()[:3000])
    assert "empty.db: there are no events" in refusal("diff", "a.db", "empty.db", status=2)
    assert "broken.db" in refusal("diff", "broken.db", "b.db", status=2)
    assert "absent.db" in refusal("diff", "a.db", "absent.db", status=2)
    assert "two inputs" in refusal("diff", "a.db", status=2)
    assert "such as 5%" in refusal("diff", "--fail-above", "0.05", *pair, status=2)
    assert "not a regular expression" in refusal("diff", "--match", "(", *pair, status=2)
    assert "such a name" in refusal("diff", "--match", "typo", *pair, status=2)


def test_a_run_that_was_cut_short_is_refused(pair):
    trace(*puppet("push step raise 9"), status=None)
    assert "cut short: 'step' is unfinished" in refusal("diff", "a.db", "out_results.db", status=2)
    assert "unfinished" in weft("diff", "--allow-incomplete", "a.db", "out_results.db").stderr


def test_a_rank_killed_under_its_wrapper_script_is_refused(pair):
    trace("sh", "-c", '"$@"; true', "sh", *puppet("range step raise 9"))
    assert "cut short: it was killed by an unknown signal" in refusal("diff", "a.db", "out_results.db", status=2)


@pytest.mark.parametrize("ending", ["", "exit 0", "quick_exit", "exec true", "exec env -i true"])
def test_a_child_that_ends_by_itself_is_not_taken_for_killed(ending):
    trace("sh", "-c", '"$@"; true', "sh", *puppet(f"range step {ending}"))
    done = weft("summary", "out_results.db")
    assert "step" in done.stdout
    assert "killed" not in done.stderr


def test_a_run_killed_outside_every_range_is_refused(pair):
    assert "killed by" not in trace(*puppet("range step raise 9"), status=None).stderr
    assert "cut short: it was killed by signal 9" in refusal("diff", "a.db", "out_results.db", status=2)
    assert "killed by signal 9" in weft("diff", "--allow-incomplete", "a.db", "out_results.db").stderr


@pytest.mark.parametrize("home", ["a", "a/second run"])
def test_a_folder_with_an_unwritten_recording_is_refused(home):
    write_run("a/1.db", ranges=[("step", 100)])
    Path(home, ".weft-spool-host-1").mkdir(parents=True)
    Path(home, ".weft-spool-host-1/settings").touch()
    assert "cut off" in refusal("diff", "a", "a", status=2)


def test_a_lossy_trace_is_refused(pair):
    run("sqlite3", "b.db", "DELETE FROM rocpd_info_kernel_symbol_00000001_0000_7000_8000_000000000000 WHERE id = 1")
    assert "b.db: events were lost" in refusal("diff", *pair, status=2)


def test_names_stay_text():
    name = 'a"\n\x1b[31m%s'
    write_run("a.db", ranges=[(name, 1e6)])
    write_run("b.db", ranges=[(name, 9e6)])
    assert verdicts("a.db", "b.db") == {name: "slower"}
    done = weft("diff", "--fail-above", "5%", "a.db", "b.db", status=1)
    assert "\x1b" not in done.stdout + done.stderr
