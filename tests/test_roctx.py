"""ROCTx: what its functions return and record, whichever library the program uses."""

import json
import sys
from pathlib import Path

import pytest

from support import BUILD, ROCTX, ROOT, build, linked_to, query, run, scalar, trace, weft

RESULTS = "-1 0 1 1 1 0\n0 0 0\n0 2 0\n0 1 0 0 0\n"
AMD_LIBRARIES = ["librocprofiler-sdk-roctx.so.1", "libroctx64.so.4"]


def stand_in(soname):
    """A library that does nothing until a tracer comes, under the name of one of AMD's."""
    flags = ("-shared", "-fPIC", f"-I{ROOT}/include", f"-Wl,-soname,{soname}", "-Wl,--default-symver")
    return build(ROOT / "src/annotate/roctx.c", *flags, name=soname)


def records():
    rows = query("SELECT name, extdata, stack_id, parent_stack_id FROM regions_and_samples ORDER BY stack_id")
    return [(json.loads(extdata).get("message", name), own, parent) for name, extdata, own, parent in rows]


def test_results_are_the_same_traced_or_not():
    program = build("roctx_calls.c", *ROCTX)
    assert run(program).stdout == RESULTS
    assert trace(program).stdout == RESULTS
    assert trace(program, options=["--ompt-trace"]).stdout == RESULTS


def test_every_call_is_recorded_with_its_id_and_its_parent():
    trace(build("roctx_calls.c", *ROCTX))
    assert records() == [
        ("outer", 1, 0),
        ("inner", 2, 1),
        ("mark", 3, 2),
        ("across threads", 4, 1),
        ("work", 5, 0),
        ("after", 6, 0),
        ("begun before the pause", 7, 0),
        ("roctxProfilerPause", 8, 7),
        ("roctxProfilerResume", 9, 0),
        ("roctxThreadRangeA", 10, 0),
        ("roctxGetThreadId", 11, 0),
    ]
    assert query("SELECT name FROM regions WHERE category = 'MARKER_CONTROL_API'") == [
        ("roctxProfilerPause",),
        ("roctxProfilerResume",),
    ]


def test_a_range_stopped_elsewhere_belongs_to_the_thread_that_started_it():
    trace(build("roctx_calls.c", *ROCTX))
    ((pid, tid, end),) = query("SELECT pid, tid, end FROM regions WHERE name = 'across threads'")
    ((worker, work_start, work_end),) = query("SELECT tid, start, end FROM regions WHERE name = 'work'")
    assert tid == pid != worker
    assert work_start <= end <= work_end
    assert scalar("SELECT name FROM threads WHERE tid = ?", worker) == "the worker"


@pytest.mark.parametrize("soname", AMD_LIBRARIES)
def test_a_program_linked_to_amds_library_is_traced(soname):
    library = stand_in(soname)
    program = build("roctx_calls.c", f"-I{ROOT}/include", *linked_to(library))
    assert trace(program).stdout == RESULTS
    assert len(records()) == 11


@pytest.mark.parametrize("soname", AMD_LIBRARIES)
def test_a_library_loaded_late_is_traced(soname):
    command = (build("roctx_late.c", "-ldl"), stand_in(soname))
    run(*command)
    trace(*command)
    assert records() == [("late", 1, 0)]


def test_any_bytes_stay_text():
    names = [b'say "hi"; DROP TABLE x; --', b"two\nlines\t%s%n", b"\xff\xfe bad", "größe 大".encode(), b"\x1b[2J"]
    script = (
        f"import ctypes; roctx = ctypes.CDLL({str(BUILD / 'lib/libweft-roctx.so')!r})\n"
        f"for name in {names!r}: roctx.roctxRangePushA(name); roctx.roctxRangePop()"
    )
    done = trace(sys.executable, "-c", script, options=["--marker-trace", "--summary"])
    expected = [name.decode(errors="backslashreplace") for name in names]
    assert [message for message, _, _ in records()] == expected
    assert [name for (name,) in query("SELECT name FROM regions ORDER BY stack_id")] == expected
    assert "\x1b" not in done.stderr
    assert "two\\nlines" in done.stderr


def test_without_marker_trace_nothing_is_recorded():
    assert "empty" in weft("--ompt-trace", "-o", "out", "--", build("roctx_calls.c", *ROCTX)).stderr
    assert list(Path().iterdir()) == []


def test_a_mistake_that_is_made_in_a_loop_is_told_once_and_costs_no_events():
    script = """
import ctypes
roctx = ctypes.CDLL(None)
roctx.roctxProfilerPause(0)
for _ in range(20_000):
    roctx.roctxProfilerPause(0)
    roctx.roctxProfilerResume(0)
"""
    options = ["--marker-trace", "--selected-regions-ref-count", "--keep-last", "1M"]
    (warning,) = (
        line for line in trace(sys.executable, "-c", script, options=options).stderr.splitlines() if "warning" in line
    )
    assert "more often than" in warning
