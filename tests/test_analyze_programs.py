"""weft analyze on real programs with a planted fault. They sleep, and the bounds are wide, as machines are busy."""

import signal

import pytest

from support import ROCTX, WEFT, amd, build, launchers, line_of, openmp, trace, weft
from support.analysis import MS, analyze, by_name, words_of
from support.jobs import puppet


def first_finding(kind, cost_ms):
    finding = analyze(".")["findings"][0]
    assert finding["kind"] == kind
    assert cost_ms / 2 < finding["cost_ns"] / MS < cost_ms * 2
    return finding


def assert_healthy():
    assert analyze("--threshold", 20, ".")["findings"] == []


def trace_openmp(mode):
    trace(build("planted_openmp.c", compiler=openmp.CLANG), mode, options=(), env=openmp.ENVIRONMENT)


def test_uneven_openmp_work_is_found_at_its_line():
    trace_openmp("uneven")
    finding = first_finding("openmp_imbalance", 600)
    assert f"relax (planted_openmp.c:{line_of('planted_openmp.c', 'relax')})" in finding["title"]


@pytest.mark.parametrize("mode", ("even", "tasks"))
def test_even_openmp_work_is_healthy(mode):
    trace_openmp(mode)
    assert_healthy()
    assert analyze(".")["openmp_regions"][0]["threads"] == 4


def trace_gpu(fault, **options):
    amd.trace_on_gpus(amd.hip_program("planted_gpu.hip", *ROCTX), fault, options=("--sys-trace",), **options)


@pytest.mark.hip
@pytest.mark.parametrize(("fault", "cost_ms", "name"), (("host_late", 400, "load_batch"), ("sync", 200, "Synchronize")))
def test_an_idle_gpu_is_put_down_to_its_cause(fault, cost_ms, name):
    trace_gpu(fault)
    finding = first_finding(fault, cost_ms)
    assert name in finding["title"]
    assert fault != "sync" or "at main (planted_gpu.hip:" in words_of(finding)


@pytest.mark.hip
def test_a_gpu_that_is_kept_fed_is_healthy_and_its_time_goes_to_the_range_that_launched():
    trace_gpu("healthy")
    assert_healthy()
    ranges = by_name(analyze(".")["ranges"])
    assert list(ranges) == ["forward"]
    assert ranges["forward"]["device_ns"] == pytest.approx(500 * MS, rel=0.1)


@pytest.mark.hip
def test_a_killed_program_tells_what_its_thread_and_its_queue_were_inside():
    trace_gpu("hang", status=-signal.SIGALRM)
    finding = first_finding("unfinished", 500)
    assert "endless" in finding["title"]
    assert "in hipDeviceSynchronize at hang (planted_gpu.hip:" in words_of(finding)
    inside = [row["inside"] for row in analyze(".")["open_work"]]
    assert inside[0].startswith("evaluate > hipDeviceSynchronize")
    assert inside[-1] == "endless(rig_order), and 1 more behind it"


def trace_mpi(fault, **options):
    program = build("planted_mpi.c", compiler=("mpicc.openmpi", "-O1", "-g"))
    launchers.launch("openmpi", 3, WEFT, "--mpi-trace", "-o", "out", "--", program, fault, **options)


@pytest.mark.parametrize(("fault", "call"), (("straggler", "MPI_Allreduce"), ("late_sender", "MPI_Sendrecv_replace")))
def test_a_late_rank_is_named_with_the_call_that_waits_for_it(fault, call):
    trace_mpi(fault)
    finding = first_finding(fault, 600)
    assert finding["title"].endswith(" rank 1")
    assert call in words_of(finding)


def test_ranks_that_keep_in_step_are_healthy():
    trace_mpi("healthy")
    assert_healthy()


def test_after_a_rank_is_killed_the_others_are_found_waiting_for_it():
    trace_mpi("hang", status=None)
    weft("recover", ".")
    (finding,) = analyze(".")["findings"]
    assert finding["title"] == "The job ended with rank 1 outside any traced call"
    assert finding["evidence"][1].startswith("ranks 0, 2: in MPI_Allreduce")


@pytest.mark.parametrize(
    ("steps", "title"),
    [
        ("push step exit 0", "The program ended in step"),
        ("push step raise 9", "The program was killed by signal 9 (Killed) in step"),
        ("range step raise 15", "The program was killed by signal 15 (Terminated) outside any traced call"),
    ],
)
def test_a_fatal_signal_is_told_from_an_exit(steps, title):
    trace(*puppet(steps), status=None)
    assert [finding["title"] for finding in analyze("out_results.db")["findings"]] == [title]


def test_each_process_that_a_signal_killed_is_named():
    for name, steps in [("a", "range step raise 9"), ("b", "range step")]:
        weft("--marker-trace", "-o", name, "--", *puppet(steps), status=None)
    (finding,) = analyze(".")["findings"]
    assert finding["evidence"][-1].endswith(": killed by signal 9 (Killed).")
