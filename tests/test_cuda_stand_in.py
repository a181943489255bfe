"""What only the stand-in can be made to do, and how CUPTI is found."""

import shutil
import signal
import sys
from pathlib import Path

import pytest

from support import ROOT, nvidia, query, run, trace, weft
from support.damage import recover_scrambled_copies
from support.nvidia import trace_scene

GPU = nvidia.StandIn()
KERNELS = "SELECT grid_x FROM kernels ORDER BY start"


def warnings(done):
    return [line for line in done.stderr.splitlines() if "warning" in line]


@pytest.mark.parametrize("major", [12, 13])
def test_the_declarations_are_nvidias(major):
    flags = (*nvidia.headers(major), *nvidia.newest_records(nvidia.cupti_folder(major) / "include"))
    run("cc", "-fsyntax-only", f"-I{ROOT}/src", *flags, ROOT / "tests/programs/cupti_abi.c")


@pytest.mark.parametrize(
    ("env", "words"),
    [
        ({"WEFT_CUPTI": "/nowhere/libcupti.so"}, "there is no /nowhere/libcupti.so; set WEFT_CUPTI to"),
        ({"WEFT_CUPTI": "libc.so.6"}, "libc.so.6 is not a CUPTI that weft can use; set WEFT_CUPTI to"),
        ({"WEFT_CUPTI": __file__}, "invalid ELF header; set WEFT_CUPTI to"),
        ({"STAND_IN": "held"}, "another profiler or a debugger holds CUPTI; run the program without it"),
        ({"STAND_IN": "future"}, "version 140000; set WEFT_CUPTI to the path of a CUPTI of CUDA 12 or 13"),
        ({"STAND_IN": "old-driver"}, "did not start (CUPTI_ERROR_NOT_INITIALIZED); set WEFT_CUPTI to"),
    ],
)
def test_without_cupti_one_line_gives_the_remedy_and_the_rest_is_traced(env, words):
    (line,) = warnings(trace_scene(GPU, "graphs", 2, options=["--runtime-trace"], env=env))
    assert "CUDA was not traced" in line
    assert words in line
    assert query("SELECT name FROM regions") == [("replay",)]


def run_script(steps, *options, **env):
    """Traces Python, in which `process` has the stand-in's functions."""
    script = f"""
import ctypes, time
ctypes.CDLL({str(GPU.driver())!r}, ctypes.RTLD_GLOBAL)
process = ctypes.CDLL(None)
{steps}"""
    return trace(sys.executable, "-c", script, options=options, env=GPU.environment() | env)


def test_standby_leaves_cupti_to_others_until_a_capture():
    steps = "process.cudaProfilerStart(), time.sleep(0.1), print(process.stand_in_reports_kernels())"
    assert run_script(steps, "--standby").stdout == "0\n"
    assert run_script(steps, "--kernel-trace").stdout == "1\n"


def test_a_kind_that_cupti_refuses_is_named_and_the_others_are_traced():
    (line,) = warnings(trace_scene(GPU, "graphs", 1, options=["--runtime-trace"], env={"STAND_IN": "no-memory"}))
    assert "CUDA allocations were not traced: CUPTI answered CUPTI_ERROR_NOT_COMPATIBLE" in line
    assert len(query(KERNELS)) == 3


def test_dropped_records_are_counted_once():
    (line,) = warnings(trace_scene(GPU, "launch_all", 1000, env={"STAND_IN": "drop"}))
    assert len(query(KERNELS)) == 900
    assert "100 events" in line
    assert "CUPTI dropped them" in line


@pytest.mark.parametrize("quirk", ["wrap", "renumber"])
def test_kernels_find_their_calls_however_cupti_numbers_them(quirk):
    done = trace_scene(GPU, "graphs", 50, options=["--runtime-trace"], env={"STAND_IN": quirk})
    assert query("SELECT R.name, count(*) FROM kernels JOIN regions R USING (stack_id) WHERE graph_exec_id") == [
        ("cudaGraphLaunch", 175)
    ]
    assert warnings(done) == []


def test_a_kernel_that_outlasts_100_000_others_keeps_its_range():
    done = trace_scene(GPU, "straggler", 100_000, options=["--kernel-trace", "--marker-trace"])
    assert query("SELECT region, count(*) FROM kernels GROUP BY 1") == [("", 100_000), ("long ago", 1)]
    assert warnings(done) == []


def test_scrambled_reports_never_crash_the_reader():
    scene = f"{GPU.program()} graphs 20; {GPU.program()} memory; kill -KILL 0"
    trace("sh", "-c", scene, options=["-r"], env=GPU.environment(), status=-signal.SIGKILL, start_new_session=True)
    recover_scrambled_copies()


def test_a_kernel_without_a_call_is_kept():
    trace_scene(GPU, "unseen", 1, options=["--runtime-trace"])
    assert query("SELECT K.name, R.name FROM kernels K LEFT JOIN regions R USING (stack_id) ORDER BY K.start") == [
        ("spin(unsigned int)", "cudaLaunchKernel"),
        ("library_kernel", None),
        ("spin(unsigned int)", "cudaLaunchKernel"),
    ]


def test_a_copy_between_two_gpus_that_the_program_may_name():
    trace_scene(GPU, "peer", options=["--memory-copy-trace"])
    assert query("SELECT name, size, src_agent_type_index, dst_agent_type_index FROM memory_copies") == [
        ("MEMORY_COPY_DEVICE_TO_DEVICE", 5000, 1, 0)
    ]
    trace_scene(GPU, "memory", options=["--runtime-trace"])
    assert query("SELECT product_name, user_name FROM rocpd_info_agent WHERE type = 'GPU'")[0] == (
        "NVIDIA Stand-in 0",
        "the first",
    )


def test_each_option_records_its_own_kind_alone():
    tables = ("regions", "kernels", "memory_copies", "memory_allocations")
    for table, option in zip(tables, ("cuda", "kernel", "memory-copy", "memory-allocation")):
        done = trace_scene(GPU, "graphs", 1, options=[f"--{option}-trace"])
        assert [other for other in tables if query(f"SELECT 1 FROM {other}")] == [table]
        assert warnings(done) == []


def test_wefts_own_questions_to_the_driver_are_not_in_the_trace():
    trace_scene(GPU, "launch_all", 1, options=["--runtime-trace"])
    calls = query("SELECT name FROM regions ORDER BY start")
    assert calls == [("cudaGetDeviceCount",), ("cudaLaunchKernel",), ("cudaDeviceSynchronize",)]


def test_every_format_and_the_summary_hold_cuda():
    done = trace_scene(GPU, "graphs", 2, options=["-r", "-S", "-f", "rocpd", "csv", "json", "pftrace", "otf2"])
    assert "cudaGraphLaunch" in done.stderr
    assert Path("out_cuda_api_trace.csv").read_text().count("cudaGraphLaunch") == 2
    assert Path("out_memory_copy_trace.csv").read_text().count("MEMORY_SET") == 2
    assert run("otf2-print", "out_results.otf2").stdout.count("spin(") == 2 * 7
    assert "cudaGraphLaunch" in weft("summary", "out_results.db", "--region-categories", "CUDA").stdout


@pytest.mark.parametrize(
    ("runtime", "cupti"),
    [
        ("nvidia/cuda_runtime/lib/libcudart.so.12", "nvidia/cuda_cupti/lib/libcupti.so.12"),
        ("nvidia/cu13/lib/libcudart.so.13", "nvidia/cu13/lib/libcupti.so.13"),
        ("cuda/targets/x86_64-linux/lib/libcudart.so.12", "cuda/extras/CUPTI/lib64/libcupti.so.12"),
        ("torch/lib/libcupti-6ac7d089.so.12", "torch/lib/libcupti-6ac7d089.so.12"),
        (None, "home/extras/CUPTI/lib64/libcupti.so.13"),
    ],
)
def test_cupti_is_found_where_wheels_and_toolkits_keep_it(runtime, cupti):
    """An empty library that needs the stand-in does for both."""
    run("cc", "-shared", "-xc", "/dev/null", "-xnone", *nvidia.linked_to(GPU.driver()), "-o", "empty.so")
    Path("home/lib64").mkdir(parents=True)
    for path in filter(None, (runtime, cupti)):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy("empty.so", path)
    preload = ["--preload", Path(runtime).resolve()] if runtime else []
    env = {"WEFT_CUPTI": "", "CUDA_HOME": Path("home").resolve()}
    assert warnings(trace_scene(GPU, "launch_all", 1, options=["--kernel-trace", *preload], env=env)) == []
    assert query(KERNELS) == [(1,)]


def test_doctor_tries_the_driver_and_passes_on_the_remedy():
    assert "it finds 2 GPUs, and is traced" in weft("doctor", GPU.driver(), env=GPU.environment()).stdout
    report = weft("doctor", GPU.driver(), env=GPU.environment() | {"STAND_IN": "held"}).stdout
    assert "it finds 2 GPUs, and is not traced" in report
    assert "holds CUPTI" in report


@pytest.mark.parametrize("more", [(), ("--kernel-trace",)])
def test_cuda_profiler_stop_pauses_markers_with_or_without_cupti(more):
    steps = """
for call in "cudaProfilerStart", "cudaProfilerStop", "cudaProfilerStart":
    assert getattr(process, call)() == 0
    process.roctxRangePushA(b"recorded" if "Start" in call else b"paused")
    process.roctxRangePop()
"""
    run_script(steps, "--marker-trace", *more)
    names = [name for (name,) in query("SELECT name FROM regions ORDER BY start")]
    assert names == ["roctxProfilerResume", "recorded", "roctxProfilerPause", "roctxProfilerResume", "recorded"]


def test_a_resume_that_meets_cupti_going_to_rest_counts_once():
    steps = """
process.cudaProfilerStart(), process.cudaProfilerStop()
while process.stand_in_reports_kernels():
    time.sleep(0.005)
process.cudaProfilerStart(), process.roctxRangePushA(b"recorded"), process.roctxRangePop()
process.cudaProfilerStop(), process.roctxRangePushA(b"paused"), process.roctxRangePop()
"""
    run_script(steps, "--marker-trace", "--kernel-trace", "--selected-regions-ref-count", STAND_IN="drowsy")
    assert query("SELECT name FROM regions WHERE name IN ('recorded', 'paused')") == [("recorded",)]
