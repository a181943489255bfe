"""--collection-period, and the log that tells where its windows were."""

import array
import bisect
import json
from pathlib import Path

import pytest

from support import ROCTX, amd, build, query, trace
from support.commands import refusal
from support.jobs import files, names, puppet

TESTING = {"ROCPROF_COLLECTION_PERIOD_TESTING": "true"}
MS = 1_000_000


def logged_cycles():
    cycles = Path("out_collection_periods.log").read_text().split("--\n")[1:]
    steps = ([line.split(":") for line in cycle.split()] for cycle in cycles)
    return [{name: (int(first), int(last)) for name, first, last in cycle} for cycle in steps]


def logged_windows():
    return [cycle["duration"] for cycle in logged_cycles() if "duration" in cycle]


def trace_steady_marks(milliseconds, periods):
    options = ["--marker-trace", "--collection-period-unit", "msec", "-P", *periods.split()]
    trace(build("steady_marks.c", *ROCTX), milliseconds, options=options, env=TESTING)


def test_windows_of_a_millisecond_are_exact_for_four_busy_threads():
    trace_steady_marks(200, "1:1:0")
    edges = [edge for first, last in logged_windows() for edge in (first, last + 1)]
    starts = dict(query("SELECT extdata ->> 'message', start FROM regions_and_samples"))
    assert [start for start in starts.values() if bisect.bisect(edges, start) % 2 == 0] == []

    certain = {True: set(), False: set()}
    for thread in range(4):
        times = array.array("Q", Path(f"times.{thread}").read_bytes())
        for step, (before, after) in enumerate(zip(times[::2], times[1::2])):
            if (place := bisect.bisect(edges, before)) == bisect.bisect(edges, after):
                certain[place % 2 == 1].add(f"{thread} {step}")
    assert min(map(len, certain.values())) > 100
    assert certain[True] <= starts.keys()
    assert not certain[False] & starts.keys()


@pytest.mark.hip
def test_calls_begin_inside_windows_and_the_kernels_that_they_submit_are_there():
    options = ["--runtime-trace", "-P", "0.2:0.2:0", "--collection-period-unit", "msec"]
    done = amd.trace_on_gpus(amd.gpu_work(), "launches", 4, 1000, 0, options=options, env=TESTING)
    edges = [edge for first, last in logged_windows() for edge in (first, last + 1)]
    assert all(bisect.bisect(edges, start) % 2 for (start,) in query("SELECT start FROM regions"))

    launches = query("SELECT stack_id, start, end FROM regions WHERE name = 'hipLaunchKernel'")
    inside = {call for call, start, end in launches if bisect.bisect(edges, start) == bisect.bisect(edges, end)}
    kernels = query("SELECT stack_id FROM kernels")
    assert inside
    assert "unfinished" not in done.stderr
    assert inside <= {call for (call,) in kernels}
    assert len(kernels) < 4000


@pytest.mark.hip
def test_outside_the_windows_kernels_take_no_room():
    def spool_kilobytes(launches):
        script = '"$@" >/dev/null; du -sk "$WEFT_SPOOL"'
        command = ("sh", "-c", script, "sh", amd.gpu_work(), "launches", 1, launches, 0)
        return int(amd.trace_on_gpus(*command, options=["--kernel-trace", "-P", "1000:1:1"]).stdout.split()[0])

    assert spool_kilobytes(10_000) < spool_kilobytes(1) + 100


def test_periods_run_in_order_and_the_last_repeats_until_the_end():
    trace_steady_marks(30, "0:1:1 1:1:2 0.5:0.5:0")
    cycles = logged_cycles()
    zero = cycles[0]["delay"][0]
    windows = [((cycle["start"][0] - zero) / MS, (cycle["stop"][1] - zero) / MS) for cycle in cycles[:6]]
    assert windows == [(0, 1), (2, 3), (4, 5), (5.5, 6), (6.5, 7), (7.5, 8)]
    assert cycles[1]["delay"] == (zero + MS, zero + 2 * MS - 1)
    assert cycles[-1]["delay"][0] - zero >= 29 * MS


def test_a_window_that_is_open_at_the_end_is_logged_as_far_as_it_got():
    trace(*puppet("range a pause range b"), options=["--marker-trace", "-P", "0:1000:1"], env=TESTING)
    (cycle,) = logged_cycles()
    assert list(cycle) == ["delay", "start", "duration"]
    assert names() == ["a", "b"]
    assert all(cycle["duration"][0] <= start <= cycle["duration"][1] for (start,) in query("SELECT start FROM regions"))


def test_a_program_that_ends_before_the_first_window_is_told_so():
    done = trace(*puppet("range a"), options=["--marker-trace", "-P", "1:1:0", "--collection-period-unit", "hour"])
    assert "nothing was recorded inside the collection periods" in done.stderr
    assert files() == []


@pytest.mark.parametrize(
    ("options", "environment", "expected"),
    [
        ("-P 0:0.1:2", {}, (0, 100 * MS, 2)),
        ("-P .5:2.:0 --collection-period-unit MIN", {}, (30_000 * MS, 120_000 * MS, 0)),
        ("-P 1.9999:7:1 --collection-period-unit usec", {}, (1999, 7000, 1)),
        ("--collection-period-unit hour", {"ROCPROF_COLLECTION_PERIOD": "1:2:3;4:5:6"}, (4, 5, 6)),
        ("-P 1:1:1", {"ROCPROF_COLLECTION_PERIOD": "1:2:3"}, (1000 * MS, 1000 * MS, 1)),
    ],
)
def test_units(options, environment, expected):
    trace("true", options=["--output-config", *options.split()], env=environment)
    config = json.loads(Path("out_config.json").read_text())["rocprofiler-sdk-tool"][0]["metadata"]["config"]
    assert tuple(config["collection_periods"][-1].values()) == expected


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        *((["-P", word], "is not DELAY:DURATION:REPEAT") for word in ("1:1", "1:1:1:1", "1:1:1.5", "-1:1:1", "1s:1:1")),
        (["-P", "0:99999999999:1"], "over a century"),
        (["-P", *["1:1:1"] * 257], "at most 256"),
        (["-P", "0:1:1", "--selected-regions"], "--selected-regions and --collection-period are mutually exclusive"),
        (["-P", "0:1:1", "--selected-regions-ref-count"], "mutually exclusive"),
    ],
)
def test_a_wrong_period_is_refused_before_the_start(options, cause):
    assert cause in refusal(*options, "--", "touch", "ran", status=2)
