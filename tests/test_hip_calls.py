"""Calls of the real HIP and HSA runtimes."""

import csv
import re
import sys
from collections import Counter
from pathlib import Path

import pytest

from support import BUILD, amd, line_of, query, run, scalar
from support.calls import calls, named
from support.tables import read_processes

pytestmark = pytest.mark.hip


@pytest.fixture
def program():
    return amd.hip_program("hip_calls.hip", "-ldl")


def runtime(program):
    return Path(re.search(r"libamdhip64\S* => (\S+)", run("ldd", program).stdout)[1])


def test_the_trace_has_the_programs_calls_and_no_others_with_their_arguments_and_results(program):
    device, stream, error, by_address, _ = amd.trace_on_gpus(program, options=("--hip-trace",)).stdout.split()
    found = calls()
    assert [call.name for call in found] == [
        *("__hipRegisterFatBinary", "__hipRegisterFunction", "hipMalloc", "hipStreamCreate", "hipMemcpy"),
        *("hipEventCreate", "hipEventCreate", "hipEventRecord"),
        *("__hipPushCallConfiguration", "__hipPopCallConfiguration", "hipLaunchKernel"),
        *("hipStreamSynchronize", "hipStreamSynchronize_spt", "hipEventRecord", "hipEventSynchronize"),
        *("hipEventElapsedTime", "hipFree", "hipSetDevice"),
        *("hipGetProcAddress", "hipDriverGetVersion") * int(by_address),
        "__hipUnregisterFatBinary",
    ]
    call = {call.name: call for call in found}
    copy, launch = call["hipMemcpy"].arguments, call["hipLaunchKernel"].arguments
    assert (copy["dst"], copy["sizeBytes"], copy["kind"]) == (device, "1048576", "HostToDevice")
    assert (launch["numBlocks"], launch["dimBlocks"]) == ("{z=1, y=2, x=8}", "{z=1, y=1, x=64}")
    assert (launch["sharedMemBytes"], launch["stream"]) == ("16", stream)
    assert call["__hipRegisterFunction"].arguments["deviceName"] == "_Z4fill9rig_order"
    assert call["hipSetDevice"][1:3] == ({"deviceId": "-7"}, int(error))
    assert int(error) != 0 == call["hipMalloc"].result
    streams = [
        call[name].details["stream_id"] for name in ("hipLaunchKernel", "hipEventRecord", "hipStreamSynchronize_spt")
    ]
    assert len(set(streams)) == 3


def test_launches_copies_and_waits_name_the_line_that_made_them(program):
    amd.trace_on_gpus(program, options=("--hip-runtime-trace", "--kernel-trace"))
    for name, comment in (("hipLaunchKernel", "launch"), ("hipMemcpy", "copy"), ("hipStreamSynchronize", "wait")):
        ((*_, site),) = named(name)
        assert (site["function"], site["line"]) == ("main", line_of("hip_calls.hip", f"the {comment}"))
        assert site["file"].endswith("hip_calls.hip")
    launched_by = "SELECT r.name FROM kernels k JOIN regions r ON r.stack_id = k.stack_id WHERE k.name LIKE 'fill%'"
    assert scalar(launched_by) == "hipLaunchKernel"


@pytest.mark.parametrize(
    ("option", "categories"),
    [
        ("--hip-runtime-trace", {"HIP_RUNTIME_API_EXT"}),
        ("--hip-compiler-trace", {"HIP_COMPILER_API_EXT"}),
        ("--hsa-core-trace", {"HSA_CORE_API"}),
        ("--hsa-amd-trace", {"HSA_AMD_EXT_API"}),
    ],
)
def test_each_option_records_its_own_part(program, option, categories):
    amd.trace_on_gpus(program, options=(option,))
    assert {category for (category,) in query("SELECT category FROM regions")} == categories


def test_hsa_calls_lie_within_the_hip_calls_that_made_them_and_none_is_wefts_own(program):
    def count_hsa_calls(*options):
        amd.trace_on_gpus(program, options=("--hsa-trace", *options))
        return Counter(name for (name,) in query("SELECT name FROM regions WHERE category LIKE 'HSA%'"))

    alone, with_devices = count_hsa_calls(), count_hsa_calls("--runtime-trace")
    for name in ("hsa_queue_create", "hsa_iterate_agents", "hsa_executable_freeze", "hsa_amd_memory_pool_allocate"):
        assert alone[name] == with_devices[name] > 0
    within = query(
        "SELECT hsa.name FROM regions hsa JOIN regions hip ON hip.stack_id = hsa.parent_stack_id"
        " WHERE hip.name = 'hipFree' AND hsa.start >= hip.start AND hsa.end <= hip.end"
    )
    assert ("hsa_amd_memory_pool_free",) in within
    assert scalar("SELECT count(*) FROM rocpd_arg JOIN regions USING (event_id) WHERE category LIKE 'HSA%'") == 0


def test_the_hsa_tables_are_traced_under_the_right_names(program):
    """Null arguments are refused, but these calls still go through their slots."""
    names = {
        "hsa_status_string": "HSA_CORE_API",
        "hsa_code_object_reader_create_from_memory": "HSA_CORE_API",
        "hsa_amd_memory_lock_to_pool": "HSA_AMD_EXT_API",
        "hsa_amd_queue_cu_get_mask": "HSA_AMD_EXT_API",
        "hsa_ext_sampler_create": "HSA_IMAGE_EXT_API",
    }
    script = """
import ctypes, sys
hsa = ctypes.CDLL(sys.argv[1])
print(hsa.hsa_init(), *(getattr(hsa, name)(*[None] * 8) for name in sys.argv[2:]))
"""
    done = amd.trace_on_gpus(sys.executable, "-Sc", script, runtime(program), *names, options=("--hsa-trace",))
    started, *results = map(int, done.stdout.split())
    assert started == 0
    assert [(call.name, call.result) for call in calls()][-len(names) :] == list(zip(names, results))
    assert dict(query("SELECT name, category FROM regions")).items() >= names.items()


def test_every_function_of_the_runtime_has_a_wrapper_under_its_version(program):
    def exports(library):
        return set(run("nm", "--dynamic", "--defined-only", library).stdout.replace("@@", "@").split()[2::3])

    is_call = re.compile(r"(_Z\d+|__)?hip(?!rtc|GetCmdName|GetPCH|\w+(Api|Activity|Tracer)Callback)[A-Z]")
    wanted = set(filter(is_call.match, exports(runtime(program))))
    assert len(wanted) > 350
    assert wanted - exports(BUILD / "lib/weft/libweft-probes.so") == set()


def test_python_may_load_a_renamed_copy_late_and_call_it_through_ctypes(program):
    script = """
import ctypes, sys
hip, pointer = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p()
print(hip.hipMalloc(ctypes.byref(pointer), 4096), hex(pointer.value), hip.hipFree(pointer))
"""
    original = runtime(program)
    Path("libamdhip64-1a2b3c.so").write_bytes(original.read_bytes())
    env = {"LD_LIBRARY_PATH": original.parent}
    done = amd.trace_on_gpus(sys.executable, "-Sc", script, "./libamdhip64-1a2b3c.so", options=("-r",), env=env)
    allocated, pointer, freed = done.stdout.split()
    assert allocated == freed == "0"
    assert [call.name for call in calls()] == ["hipMalloc", "hipFree"]
    assert named("hipFree")[0].arguments == {"ptr": pointer}
    assert ("hipMalloc",) in query("SELECT r.name FROM memory_allocations m JOIN regions r ON r.stack_id = m.stack_id")


def test_a_profiler_inside_the_program_sees_what_it_sees_untraced(program):
    untraced = amd.run_on_gpus(program, "beside-a-profiler").stdout.split()[-1]
    traced = amd.trace_on_gpus(program, "beside-a-profiler", options=("--runtime-trace",)).stdout.split()[-1]
    assert int(traced) == int(untraced) > 0
    assert len(named("hipEventRecord")) == 2


def test_with_no_gpu_the_failing_call_is_traced(program):
    script = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).hipGetDeviceCount(ctypes.byref(ctypes.c_int())))"
    command, env = (sys.executable, "-Sc", script, runtime(program)), {"ROCR_VISIBLE_DEVICES": "none"}
    assert amd.trace_on_gpus(*command, options=("--hip-trace",), env=env).stdout == "100\n"  # hipErrorNoDevice
    assert [(call.name, call.result) for call in calls()] == [("hipGetDeviceCount", 100)]


def test_json_and_csv_have_the_calls_too(program):
    amd.trace_on_gpus(program, options=("--hip-trace", "--hsa-trace", "-f", "json", "csv"))
    (process,) = read_processes()
    kinds, records = process["strings"]["buffer_records"], process["buffer_records"]
    by_name = {kinds[call["kind"]]["operations"][call["operation"]]: call for call in records["hip_api"]}
    assert [(item["name"], item["value"]) for item in by_name["hipSetDevice"]["args"]] == [("deviceId", "-7")]
    assert by_name["hipSetDevice"]["retval"]["uint64_t_retval"] > 0
    for stem in ("hip_api", "hsa_api"):
        with open(f"out_{stem}_trace.csv") as file:
            assert len(list(csv.DictReader(file))) == len(records[stem]) > 0
