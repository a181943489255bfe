"""CUDA programs' calls and work. `make test` plays them on the stand-in, and `make test-gpu` on a real GPU."""

import json
import signal
import time
from collections import defaultdict
from pathlib import Path

import pytest

from support import nvidia, query, scalar, weft
from support.jobs import job
from support.nvidia import trace_scene

KERNELS = "SELECT grid_x FROM kernels ORDER BY start"


@pytest.fixture(
    params=[nvidia.StandIn(13), nvidia.StandIn(12), pytest.param(nvidia.Hardware(), marks=pytest.mark.hardware)],
    ids=str,
)
def gpu(request):
    if request.param.is_real and not nvidia.has_gpu():
        pytest.skip("no NVIDIA GPU")
    return request.param


def numbers(count):
    return [(number,) for number in range(1, count + 1)]


def test_launches_by_four_threads_keep_their_calls_ranges_streams_and_gpus(gpu):
    count = 2_000 if gpu == nvidia.StandIn(12) else 25_000
    done = trace_scene(gpu, "launches", count, options=["--runtime-trace"])
    threads = {number: (tid, device) for number, tid, device in (map(int, s.split()) for s in done.stdout.splitlines())}
    calls = {call: rest for call, *rest in query("SELECT stack_id, tid, start FROM regions WHERE name LIKE '%Launch%'")}
    kernels = query(
        "SELECT grid_y, grid_x / 2 - 1 + (grid_z - 1) * 100, tid, agent_type_index, region, stream_id, stack_id, start,"
        " end FROM kernels ORDER BY 1, 2"
    )
    assert [row[:2] for row in kernels] == [(thread, i) for thread in range(1, 5) for i in range(1, count + 1)]
    streams, busy_until = defaultdict(set), defaultdict(int)
    for number, _, tid, device, region, stream, call, start, end in kernels:
        call_tid, call_start = calls.pop(call)
        assert (tid, device, region, call_tid) == (*threads[number], f"thread {number}", tid)
        assert call_start <= start < end
        assert start > busy_until[number] - 20_000  # one that began within the clocks' error of its call is moved
        busy_until[number] = end
        streams[number].add(stream)
    assert not calls
    assert sorted(map(sorted, streams.values())) == [[1], [2], [3], [4]]
    assert query("SELECT DISTINCT name, workgroup_x, workgroup_y, lds_size, vgpr_count > 0 FROM kernels") == [
        ("spin(unsigned int)", 2, 1, 256, 1)
    ]
    assert "warning" not in done.stderr


def test_copies_memsets_and_allocations(gpu):
    done = trace_scene(gpu, "memory", options=["--runtime-trace"])
    assert query(
        "SELECT C.name, size, src_agent_type, dst_agent_type, stream_id, R.name FROM memory_copies C"
        " JOIN regions R USING (stack_id) ORDER BY size"
    ) == [
        ("MEMORY_COPY_HOST_TO_DEVICE", 100000, "CPU", "GPU", 1, "cudaMemcpyAsync"),
        ("MEMORY_COPY_DEVICE_TO_DEVICE", 200000, "GPU", "GPU", 1, "cudaMemcpyAsync"),
        ("MEMORY_COPY_DEVICE_TO_HOST", 300000, "GPU", "CPU", 1, "cudaMemcpyAsync"),
        ("MEMORY_SET", 400000, "GPU", "GPU", 0, "cudaMemsetAsync"),
    ]
    allocations = query(
        "SELECT type, size, agent_type, R.category, R.name, address FROM memory_allocations A"
        " JOIN regions R USING (stack_id) WHERE size > 1000000 OR type = 'FREE' ORDER BY A.start"
    )
    assert [row[:-1] for row in allocations] == [
        ("ALLOC", 1000001, "CPU", "CUDA_RUNTIME_API", "cudaMallocHost"),
        ("ALLOC", 1000002, "GPU", "CUDA_RUNTIME_API", "cudaMalloc"),
        ("ALLOC", 1000003, "GPU", "CUDA_RUNTIME_API", "cudaMalloc"),
        ("ALLOC", 1000004, "GPU", "CUDA_DRIVER_API", "cuMemAlloc"),
        ("FREE", 0, "GPU", "CUDA_RUNTIME_API", "cudaFree"),
    ]
    assert allocations[-1][-1] == allocations[1][-1]
    assert query("SELECT name FROM rocpd_info_stream WHERE id = 1") == [("transfers",)]
    assert "warning" not in done.stderr


def test_gpus_are_agents_and_calls_have_results(gpu):
    trace_scene(gpu, "memory", options=["--cuda-trace", "-f", "json"])
    (process,) = json.loads(Path("out_results.json").read_text())["rocprofiler-sdk-tool"]
    agent = next(agent for agent in process["agents"] if agent["vendor_name"] == "NVIDIA")
    assert (agent["name"][:3], agent["wave_front_size"], agent["workgroup_max_size"]) == ("sm_", 32, 1024)
    assert agent["product_name"]
    assert agent["cu_count"] > 0
    assert agent["local_mem_size"] > 1 << 30
    results = [call["retval"]["uint64_t_retval"] for call in process["buffer_records"]["cuda_api"]]
    assert results.count(2) == 1  # cudaErrorMemoryAllocation


def test_graph_launches_own_their_kernels_and_capture_loses_none(gpu):
    done = trace_scene(gpu, "graphs", 4, options=["--runtime-trace"])
    launches = query(
        "SELECT graph_exec_id, kernel_dispatch_count, R.name, stack_id FROM graph_launches G"
        " JOIN regions R USING (stack_id) WHERE G.start >= R.start AND G.end <= R.end ORDER BY G.start"
    )
    assert [row[:3] for row in launches] == [(1, 3, "cudaGraphLaunch"), (2, 4, "cudaGraphLaunch")] * 2
    assert query("SELECT graph_exec_id, stack_id, grid_x, region FROM kernels ORDER BY start") == [
        (graph, call, number, "replay") for graph, count, _, call in launches for number in range(1, count + 1)
    ]
    assert scalar("SELECT count(DISTINCT graph_node_id) FROM kernels WHERE graph_exec_id = 2") == 4
    assert query("SELECT graph_exec_id, stack_id FROM memory_copies WHERE graph_exec_id ORDER BY start") == [
        (graph, call) for graph, *_, call in launches
    ]
    assert "warning" not in done.stderr


def test_kernel_times_agree_with_cuda_events_and_the_hosts_clock(gpu):
    before, ms, after = trace_scene(gpu, "timed").stdout.split()
    first, second, third = query("SELECT start, end FROM kernels WHERE grid_x < 9 ORDER BY grid_x")
    assert int(before) < first[0] < first[1] <= third[0] + 20_000 < third[1] < int(after) + 20_000
    assert second[0] < first[1]  # streams still overlap
    assert third[1] - third[0] == pytest.approx(float(ms) * 1e6, rel=0.02)


def test_kill_9_keeps_finished_kernels_and_shows_the_call_that_hung(gpu):
    done = trace_scene(gpu, "hang", 100, options=["--runtime-trace"], status=-signal.SIGKILL)
    assert query(KERNELS) == numbers(100)
    assert query("SELECT name FROM regions WHERE json_extract(extdata, '$.unfinished')") == [("cudaDeviceSynchronize",)]
    assert "1 event" in done.stderr
    assert "the process ended before CUPTI reported these launches" in done.stderr


def test_an_exit_with_a_kernel_running_keeps_the_others_and_counts_it(gpu):
    done = trace_scene(gpu, "abandon", 10)
    assert query(KERNELS) == numbers(10)
    assert "1 event" in done.stderr


@pytest.mark.parametrize(("scene", "times"), [("quit", 1), ("refused", 1), ("forks", 2)])
def test_a_quick_exit_a_refused_launch_and_a_fork_lose_nothing(gpu, scene, times):
    done = trace_scene(gpu, scene, 10)
    assert query(KERNELS) == numbers(10) * times
    assert "warning" not in done.stderr


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("--selected-regions", [3, 5]),
        ("--selected-regions-ref-count", [3, 5]),
        ("--marker-trace", [1, 2, 3, 5]),
        ("--cuda-trace", [1, 2, 3, 4, 5, 6]),
    ],
)
def test_cuda_profiler_start_and_stop_resume_and_pause(gpu, option, expected):
    done = trace_scene(gpu, "regions", options=["--kernel-trace", option])
    assert query(KERNELS) == [(number,) for number in expected]
    assert "warning" not in done.stderr


def test_a_collection_period_keeps_the_kernels_of_the_calls_in_it(gpu):
    period = ["-P", "20:20:0", "--collection-period-unit", "msec"]
    done = trace_scene(gpu, "steady", 200, options=["--kernel-trace", "--cuda-trace", *period])
    assert 0 < len(query(KERNELS)) < 200
    launches = scalar("SELECT count(*) FROM regions WHERE name = 'cudaLaunchKernel'")
    assert len(query(KERNELS)) == pytest.approx(launches, abs=2)  # a period may end between a call and its ticket
    assert "warning" not in done.stderr


def test_after_a_long_pause_cupti_wakes_in_time_and_has_lost_nothing(gpu):
    done = trace_scene(gpu, "nap", options=["--runtime-trace", "--selected-regions"])
    assert query("SELECT grid_x, R.name FROM kernels K JOIN regions R USING (stack_id) ORDER BY K.start") == [
        (number, "cudaLaunchKernel") for number in (1, 3, 4)
    ]
    assert "warning" not in done.stderr


def test_a_collection_period_after_a_long_wait_is_whole(gpu):
    period = ["-P", "1300:300:0", "--collection-period-unit", "msec"]
    done = trace_scene(gpu, "steady", 1500, options=["--runtime-trace", *period])
    launches = scalar("SELECT count(*) FROM regions WHERE name = 'cudaLaunchKernel'")
    assert len(query(KERNELS)) == pytest.approx(launches, abs=2)
    assert launches
    assert "warning" not in done.stderr


def test_each_capture_from_standby_holds_the_kernels_of_its_own_calls(gpu):
    last = 0
    with job([gpu.program(), "steady", 100_000], ("--standby", "-o", "out"), env=gpu.environment()) as server:
        assert server.line() == "launching"
        for folder, options in (("first", ()), ("second", ("--kernel-trace", "--cuda-trace"))):
            weft("--attach", server.pid, "--attach-duration-msec", 300, "-d", folder, *options)
            database = f"{folder}/out_results.db"
            kernels = query("SELECT grid_x, stream_id FROM kernels ORDER BY start", database=database)
            launches = scalar("SELECT count(*) FROM regions WHERE name = 'cudaLaunchKernel'", database=database)
            assert len(kernels) == pytest.approx(launches, abs=2)
            assert kernels == [(kernels[0][0] + i, 0) for i in range(len(kernels))]
            assert kernels[0][0] > last
            last = kernels[-1][0]
            time.sleep(1.2 if folder == "first" else 0)  # for CUPTI to rest


def test_a_flight_recorder_keeps_the_newest_kernels(gpu):
    trace_scene(gpu, "launch_all", 50_000, options=["--runtime-trace", "--keep-last", "1M"])
    kept = [number for (number,) in query(KERNELS)]
    assert kept == list(range(kept[0], 50_001))
    assert kept[0] > 1


@pytest.mark.parametrize(("option", "count"), [("--runtime-trace", 0), ("--cuda-trace", 1), ("--sys-trace", 1)])
def test_calls_that_only_look_something_up_are_recorded_on_request(gpu, option, count):
    trace_scene(gpu, "queries", 1, options=[option])
    names = [name for (name,) in query("SELECT name FROM regions")]
    assert (names.count("cudaLaunchKernel"), names.count("cudaGetDevice")) == (1, count)
