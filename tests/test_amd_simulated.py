"""What only a simulated driver or a stand-in runtime can show of the AMD back end."""

import json
import re
import shutil
import signal
from pathlib import Path

import pytest

from support import PROGRAMS, ROOT, amd, build, query, run, scalar, trace
from support.amd import OURS, gpu_work, hsa_work
from support.damage import recover_scrambled_copies

pytestmark = pytest.mark.hip

EVERYTHING = ("--kernel-trace", "--memory-copy-trace", "--memory-allocation-trace", "--marker-trace")


def trace_hsa(scene):
    done = amd.trace_on_gpus(hsa_work(), scene, options=EVERYTHING)
    assert "weft: warning" not in done.stderr
    return done


def assert_lengths_are_the_grids(grids):
    kernels = query("SELECT grid_x, duration FROM kernels ORDER BY dispatch_id")
    assert [grid for grid, _ in kernels] == list(grids)
    assert all(abs(duration - grid * 1000) <= 2 for grid, duration in kernels)


def test_the_probes_declarations_agree_with_the_runtimes_headers():
    run("g++", "-std=c++17", "-fsyntax-only", amd.HSA_HEADERS, f"-I{ROOT}/src", PROGRAMS / "hsa_abi.cpp")


def test_agents_have_the_drivers_properties_and_three_indexes():
    amd.trace_on_gpus(gpu_work(), "ending", 1, "return", gpus=3, env={"ROCR_VISIBLE_DEVICES": "2,0"})
    agents = query("SELECT type, absolute_index, logical_index, type_index, extdata FROM rocpd_info_agent")
    assert [agent[:4] for agent in agents] == [("CPU", 0, 0, 0), ("GPU", 1, 1, 0), ("GPU", 2, 2, 1), ("GPU", 3, 3, 2)]
    objects = [json.loads(agent[4]) for agent in agents]
    assert [agent["runtime_visibility"]["hip"] for agent in objects] == [1, 1, 0, 1]
    plain = {key: value for key, value in amd.GPU_PROPERTIES.items() if key not in ("fw_version", "capability")}
    derived = {"cu_count": 8, "max_waves_per_cu": 32, "family_id": 141, "gpu_id": amd.FIRST_GPU_ID + 2, "gpu_index": 2}
    names = {"name": "gfx90a", "model_name": "aldebaran", "product_name": "Simulated GPU"}
    assert objects[3].items() >= (plain | derived | names).items()
    assert objects[3]["capability"]["DoorbellType"] == 2
    assert [cache["size"] for cache in objects[3]["caches"]] == [16, 8192]
    assert query("SELECT DISTINCT agent_type_index FROM kernels") == [(2,)]


def test_symbols_have_the_registers_and_memory_that_the_compiler_gave_them():
    amd.trace_on_gpus(gpu_work(), "marked")
    flags = (f"-I{ROOT}/include", "-O1", "--cuda-device-only", "-S", "-o", "-")
    assembly = run(*amd.SIMULATED_COMPILER, *flags, PROGRAMS / "gpu_work.hip").stdout
    kernels = re.findall(r"\.amdhsa_kernel (\S+)(.*?)\.end_amdhsa_kernel", assembly, re.DOTALL)
    assert len(kernels) == 3
    for name, body in kernels:
        said = {key: int(value) for key, value in re.findall(r"\.amdhsa_(\w+) (\d+)", body)}
        ((lds, scratch, vgprs, accumulators, sgprs),) = query(
            "SELECT group_segment_size, private_segment_size, arch_vgpr_count, accum_vgpr_count, sgpr_count"
            " FROM kernel_symbols WHERE kernel_name = ?",
            f"{name}.kd",
        )
        assert (lds, scratch) == (said["group_segment_fixed_size"], said["private_segment_fixed_size"])
        assert vgprs == said["accum_offset"]
        assert 0 <= vgprs + accumulators - said["next_free_vgpr"] < 8
        assert 0 <= sgprs - said["next_free_sgpr"] < 24


def test_scratch_memory_is_recorded_where_the_runtime_reports_it():
    done = amd.trace_on_gpus(gpu_work(), "marked", options=("--kernel-trace", "--scratch-memory-trace"))
    ((queue, per_item),) = query("SELECT queue_id, scratch_size FROM kernels WHERE name LIKE 'spilling%'")
    assert per_item >= 1024
    scratch = query("SELECT queue_id, agent_type, size >= ? FROM scratch_memory WHERE operation = 'ALLOC'", per_item)
    assert scratch == ([(queue, "GPU", True)] if amd.HIP_LIB else [])  # ROCm 5 tells no tool
    assert ("scratch memory was not traced" in done.stderr) == (not scratch)


def test_tracing_adds_no_packet_to_the_gpus_work():
    amd.run_on_gpus(gpu_work(), "timed", 20, log="untraced.log")
    amd.trace_on_gpus(gpu_work(), "timed", 20)
    for kind in (amd.DriverKernel, amd.DriverBarrier):
        assert len(amd.driver_log(kind)) == len(amd.driver_log(kind, "untraced.log"))
    assert len(amd.driver_log(amd.DriverKernel)) == 20


def test_no_kernel_starts_before_its_launch_though_the_gpus_clock_is_behind():
    options = ("--kernel-trace", "--marker-trace")
    amd.trace_on_gpus(gpu_work(), "launches", 1, 1, 3, options=options, env={"RIG_EARLY_NS": 20_000_000})
    ((start, duration),) = query(f"SELECT start, duration FROM kernels WHERE {OURS}")
    assert start >= scalar("SELECT start FROM regions WHERE name = 'thread 1'")
    assert duration == pytest.approx(3_000_000, abs=2)


def test_a_wheels_own_copy_of_the_runtime_is_traced(tmp_path):
    libraries = run("ldd", gpu_work()).stdout
    (tmp_path / "wheel.libs").mkdir()
    for name, path in re.findall(r"(lib(?:amdhip64|hsa-runtime64)\S+) => (\S+)", libraries):
        shutil.copy(path, tmp_path / "wheel.libs" / name)
    folders = [tmp_path / "wheel.libs", *([Path(amd.HIP_LIB).expanduser().parent] if amd.HIP_LIB else [])]
    search = "LD_LIBRARY_PATH=" + ":".join(map(str, folders))
    assert run("env", search, "ldd", gpu_work()).stdout.count("wheel.libs") == 2
    amd.trace_on_gpus("env", search, gpu_work(), "ending", 10, "return")
    assert scalar(f"SELECT count(*) FROM kernels WHERE {OURS}") == 10


def trace_beside(way, place, *scene, env=None):
    tool = build("hsa_other_tool.cpp", amd.HSA_HEADERS, "-std=c++17", "-shared", "-fPIC", "-Wl,-z,nodelete")
    tools = f"{tool} $HSA_TOOLS_LIB" if place == "before" else f"$HSA_TOOLS_LIB {tool}"
    start = ("sh", "-c", f'HSA_TOOLS_LIB="{tools}" exec "$@"', "sh", gpu_work())
    return amd.trace_on_gpus(*start, *scene, options=EVERYTHING, env={"OTHER_TOOL": way} | (env or {}))


@pytest.mark.parametrize("hip_has_signals", [0, 1])
@pytest.mark.parametrize(
    ("way", "place"),
    [
        ("registered intercept", "before"),
        ("registered idle", "before"),
        ("registered doorbell", "before"),
        ("intercept", "after"),
    ],
)
def test_beside_another_profiler_both_get_the_right_times(way, place, hip_has_signals):
    done = trace_beside(way, place, "graphs", 100, 2, env={"GPU_FORCE_QUEUE_PROFILING": hip_has_signals})
    lengths = pytest.approx([1000] * 301, abs=2)
    assert [length for (length,) in query(f"SELECT duration FROM kernels WHERE {OURS}")] == lengths
    its = [int(length) for length in re.findall(r"a kernel of (\d+) ns", done.stdout)]
    assert [length for length in its if length < 1900] == ([] if "idle" in way else lengths)  # HIP's own last 2000
    assert "warning" not in done.stderr


def test_beside_another_profiler_threads_that_fill_one_queue_keep_their_kernels():
    launches = 5000 if amd.HIP_LIB else 200  # ROCm 5 aborts if several threads fill an intercept queue
    trace_beside("registered intercept", "before", "launches", 4, launches, 300, env={"GPU_MAX_HW_QUEUES": 1})
    kernels = query(f"SELECT grid_x, grid_y, region, duration FROM kernels WHERE {OURS} AND grid_x > 1")
    assert len(kernels) == 4 * (launches - 1)
    for launch, thread, region, duration in kernels:
        assert region == f"thread {thread}"
        assert abs(duration - (500 + launch % 7 * 100)) <= 2


def test_beside_another_profiler_copies_have_the_right_times():
    trace_beside("registered intercept", "before", "copies", 5)
    lengths = [length for (length,) in query("SELECT duration FROM memory_copies ORDER BY start")]
    assert len(lengths) >= 10
    assert lengths == pytest.approx([copy.end - copy.start for copy in amd.driver_log(amd.DriverCopy)], abs=2)


def test_a_tool_that_comes_between_weft_and_the_gpu_is_reported():
    assert "kernel times are wrong while it records" in trace_beside("intercept", "before", "graphs", 2, 1).stderr


def test_a_later_tool_that_hands_packets_to_the_gpu_itself_does_not_hang_the_program():
    done = trace_beside("doorbell", "after", "ending", 3000, "return")
    assert done.stdout.count("saw a kernel") >= 3000
    assert scalar(f"SELECT count(*) FROM kernels WHERE {OURS}") == 3000 or "warning" in done.stderr


@pytest.mark.parametrize(
    "setting",
    ["GPU_FORCE_QUEUE_PROFILING=1", "AMD_DIRECT_DISPATCH=0", "HSA_ENABLE_INTERRUPT=0", "HSA_ENABLE_SDMA=0"],
)
def test_the_runtimes_other_modes(setting):
    """The first is how HIP works under PyTorch's profiler: every kernel has a signal of HIP's."""
    both = f'{setting} "$0" ending 500 return; {setting} "$0" copies 2'
    done = amd.trace_on_gpus("sh", "-c", both, gpu_work(), options=EVERYTHING)
    assert "weft: warning" not in done.stderr
    files = list(Path().glob("*.db"))
    assert sum(scalar(f"SELECT count(*) FROM kernels WHERE {OURS}", database=file) for file in files) == 501
    copies = sum(scalar("SELECT count(*) FROM memory_copies", database=file) for file in files)
    assert copies >= len(amd.driver_log(amd.DriverCopy))


def test_signals_that_are_reused_shared_or_destroyed_at_once():
    trace_hsa("signals")
    assert_lengths_are_the_grids(range(1, 311))


def test_kernels_that_wait_for_room_in_the_queue_keep_their_thread_and_range():
    trace_hsa("backlog")
    assert_lengths_are_the_grids([50_000, *range(1, 502)])
    assert scalar("SELECT count(*) FROM kernels WHERE tid = pid AND region = CAST(grid_x AS TEXT)") == 500


def test_packets_that_are_rung_early_or_by_another_thread():
    trace_hsa("doorbells")
    assert_lengths_are_the_grids(range(1, 7))


def test_copies_that_share_a_signal_and_those_that_never_happen():
    assert trace_hsa("copies").stdout.splitlines() == ["0x1001 1", "0x1001 2"]
    traced = query("SELECT size, duration FROM memory_copies ORDER BY size")
    assert [size for size, _ in traced] == [1000, 2000, 3000]
    assert [duration for _, duration in traced] == pytest.approx(
        [copy.end - copy.start for copy in amd.driver_log(amd.DriverCopy)], abs=2
    )
    assert scalar("SELECT user_name FROM rocpd_info_agent WHERE type = 'GPU'") == "the card"


@pytest.mark.parametrize("more", [(), ("--hsa-trace",)])
def test_an_openmp_submit_shares_its_id_with_the_gpus_one_kernel(more):
    amd.trace_on_gpus(hsa_work(), "offload", options=("--ompt-trace", "--kernel-trace", *more))
    assert_lengths_are_the_grids([1, 2, 3])
    assert query("SELECT stack_id FROM kernels ORDER BY start") == query(
        "SELECT stack_id FROM regions WHERE name = 'omp_target_submit_emi' ORDER BY start"
    )


def test_a_kernel_that_is_still_running_at_exit_is_kept_as_unfinished():
    done = amd.trace_on_gpus(hsa_work(), "abandon")
    assert query(
        "SELECT grid_x, json_extract(e.extdata, '$.unfinished') FROM kernels JOIN rocpd_event e ON e.id = event_id"
        " ORDER BY grid_x"
    ) == [(1, None), (1_000_000_000, True)]
    assert "unfinished" in done.stderr


def test_scrambled_device_notes_never_crash_the_reader():
    scene = f"{gpu_work()} graphs 20 2 & {hsa_work()} copies; wait; kill -KILL 0"
    options = (*EVERYTHING, "--hip-graph-trace")
    amd.trace_on_gpus("sh", "-c", scene, options=options, status=-signal.SIGKILL, start_new_session=True)
    recover_scrambled_copies()


def test_a_runtime_that_is_shut_down_and_started_again():
    trace_hsa("restart")
    assert_lengths_are_the_grids([1, 2, 3, 4])


def test_without_a_gpu_the_program_runs_as_untraced_and_weft_says_why():
    hide = ("env", "ROCR_VISIBLE_DEVICES=") if Path("/dev/kfd").exists() else ()
    untraced = run(*hide, gpu_work(), "count")
    traced = trace(*hide, gpu_work(), "count", options=("--kernel-trace",))
    assert traced.stdout == untraced.stdout == "0 GPUs, hipErrorNoDevice\n"
    assert "no AMD kernels or copies: " in traced.stderr


def test_with_every_gpu_hidden_weft_says_why():
    done = amd.trace_on_gpus(gpu_work(), "count", env={"ROCR_VISIBLE_DEVICES": "7"})
    assert done.stdout.startswith("0 GPUs")
    assert "finds no GPU" in done.stderr


def trace_stand_in(root_major=3, amd_major=2, amd_slots=93):
    return trace(build("hsa_of_2026.c"), root_major, amd_major, amd_slots, options=EVERYTHING)


def test_the_queues_and_packets_of_2026():
    done = trace_stand_in()
    assert done.stdout.splitlines() == [
        "queue: engine 0, placement 2, priority 2, mask 0xf0f0",
        "queue: engine 1, placement 0, priority 0, mask 0",
        "packet: format 2, dependency 0",
        "packet: format 3, dependency 0xdeb",
    ]
    assert query("SELECT name, grid_x, grid_y, grid_z, workgroup_x, lds_size, scratch_size, duration FROM kernels") == [
        ("kernel_0xc0de", 5 * 2 * 64, 6 * 3 * 2, 7 * 4, 64, 2048, 16, 500)
    ]
    assert query("SELECT type, level, size, agent_name FROM memory_allocations ORDER BY start") == [
        ("ALLOC", "VIRTUAL", 1 << 21, "gfx1250"),
        ("FREE", "VIRTUAL", 0, "gfx1250"),
    ]
    assert re.search(r"\b3 .*time", done.stderr), "the copies of a batch are counted as lost"


@pytest.mark.parametrize("tables", [{"root_major": 4}, {"amd_major": 3}, {"amd_major": 1, "amd_slots": 55}])
def test_an_unknown_runtime_is_left_alone_and_reported(tables):
    done = trace_stand_in(**tables)
    assert "tables unchanged" in done.stdout
    assert "weft does not know this HSA runtime's tables" in done.stderr
