"""OpenMP target regions, on the device that LLVM's runtime makes of the host."""

import json
import re
import signal

from support import build, line_of, query, run, scalar, trace
from support.openmp import CLANG, ENVIRONMENT, LIBRARY, OFFLOAD, events

DEVICE_WORK = ("--kernel-trace", "--memory-copy-trace", "--memory-allocation-trace")
SCALE_LINE, LATER_LINE = (line_of("openmp_offload.c", mark) for mark in ("scale-region", "later-region"))


def trace_offload(*options, command=None, crash=False):
    # Without LD_LIBRARY_PATH, Debian's runtime does not find its own tool interface.
    environment = ENVIRONMENT | {"OMP_TARGET_OFFLOAD": "mandatory", "LD_LIBRARY_PATH": ""}
    command = command or (build("openmp_offload.c", *OFFLOAD, compiler=CLANG),)
    if crash:
        return trace(*command, options=options, env=environment | {"CRASH": 1}, status=-signal.SIGILL)
    done = trace(*command, options=options, env=environment)
    assert done.stdout == "118\n"
    return done


def kernels():
    """Each kernel's function and line by its name, its site, and its correlation id."""
    rows = query(
        """SELECT name, line_info, K.stack_id FROM kernels K JOIN rocpd_event E ON E.id = K.event_id ORDER BY start"""
    )
    return [
        (re.fullmatch(r"__omp_offloading_\w+_([a-z]+)_l(\d+)", name).groups(), json.loads(site)["line"], stack_id)
        for name, site, stack_id in rows
    ]


def expected_kernels():
    return [(("scale", str(SCALE_LINE)), SCALE_LINE)] * 2 + [(("later", str(LATER_LINE)), LATER_LINE)]


def test_each_submit_has_its_kernel():
    trace_offload("--ompt-trace", *DEVICE_WORK)
    submits = events("target_submit_emi")
    assert kernels() == [(*kernel, submit.id) for kernel, submit in zip(expected_kernels(), submits, strict=True)]
    assert [(event.id, event.function) for event in events("target_emi")] == [(s.parent, s.function) for s in submits]
    for submit, (start, end) in zip(submits, query("SELECT start, end FROM kernels ORDER BY start"), strict=True):
        assert submit.start <= start < end <= submit.end
    assert len(events("device_initialize")) == len(events("device_finalize")) > 1
    assert len(events("device_load")) == 2
    assert not [event for event in events() if event.unfinished]


def test_the_threads_that_wait_for_nowait_regions_are_not_a_parallel_region():
    trace_offload("--ompt-trace")
    assert {event.function for event in events("implicit_task") + events("parallel_%")} == {"scale"}
    assert scalar("SELECT count(*) FROM kernels") == scalar("SELECT count(*) FROM memory_copies") == 0


def test_kernels_copies_and_allocations_need_no_openmp_events():
    trace_offload(*DEVICE_WORK)
    assert not events()
    assert [kernel[:2] for kernel in kernels()] == expected_kernels()
    assert scalar("SELECT count(DISTINCT agent_abs_index) FROM kernels") == 2
    there, back = "MEMORY_COPY_HOST_TO_DEVICE", "MEMORY_COPY_DEVICE_TO_HOST"
    assert query("SELECT name, size FROM memory_copies ORDER BY start") == [
        *[(there, 8000), (back, 8000)] * 2,
        *[(there, 8), (back, 8), (there, 4096)],
    ]
    allocations = query("SELECT type, size, address FROM memory_allocations ORDER BY start")
    assert [row[:2] for row in allocations[::2]] == [("ALLOC", size) for size in (8000, 8000, 8, 4096)]
    assert allocations[1::2] == [("FREE", 0, address) for _, _, address in allocations[::2]]


def test_the_target_category_alone():
    trace_offload("--ompt-trace=target")
    assert {event.name for event in events()} == {"omp_target_emi", "omp_target_data_op_emi", "omp_target_submit_emi"}
    assert len(events("target_data_op_emi")) == 3 * 4 + 3


def test_a_library_that_is_loaded_late_and_locally():
    library = build("openmp_offload.c", "-DLIBRARY", *LIBRARY, *OFFLOAD, compiler=CLANG, name="liboffload.so")
    trace_offload("--kernel-trace", command=(build("openmp_loader.c"), library))
    assert [kernel[:2] for kernel in kernels()] == expected_kernels()


def test_the_kernel_that_crashed_is_in_the_trace():
    trace_offload("--ompt-trace=target", "--kernel-trace", crash=True)
    assert [kernel[:2] for kernel in kernels()] == expected_kernels()
    assert [event.unfinished for event in events("target_submit_emi")] == [False, False, True]


def test_a_program_without_the_offloading_runtime_does_not_find_one():
    program = build("openmp_loader.c")
    assert trace(program, options=("--sys-trace",)).stdout == run(program).stdout == "0\n"
