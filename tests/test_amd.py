"""HIP programs' kernels, copies and allocations. `make test-amd` runs these on real GPUs, without the driver's log."""

import csv
import signal
import sys
from collections import Counter, defaultdict

import pytest

from support import ROCTX, amd, query, scalar
from support.amd import OURS

pytestmark = pytest.mark.hip

PLAIN = "plain(rig_order)"
TILED = "void demo::tiled<100>(rig_order, int*)"
UNFINISHED = "SELECT id FROM rocpd_event WHERE json_extract(extdata, '$.unfinished')"
MILLISECOND = 1_000_000


def trace(*scene, options=("--kernel-trace",), **more):
    return amd.trace_on_gpus(amd.gpu_work(), *scene, options=options, **more)


def assert_kernels_are_the_drivers():
    traced = query(
        "SELECT agent_type_index, start, end, grid_x, grid_y, grid_z, workgroup_x, workgroup_y, workgroup_z, lds_size"
        f" FROM kernels WHERE {OURS}"
    )
    assert traced
    if amd.HARDWARE:
        return
    run = [(kernel.gpu, *kernel[2:]) for kernel in amd.driver_log(amd.DriverKernel)]
    assert len(traced) == len(run)
    for ours, its in zip(*(sorted(rows, key=lambda row: (row[0], row[3:], row[1])) for rows in (traced, run))):
        assert (ours[0], ours[3:]) == (its[0], its[3:])
        assert abs((ours[2] - ours[1]) - (its[2] - its[1])) <= 2
        assert abs(ours[1] - its[1]) < 20_000  # a kernel that began within the clocks' error of its launch is moved


def test_100_000_launches_by_four_threads_on_two_gpus():
    done = trace("launches", 4, 25_000, 200, options=("--kernel-trace", "--marker-trace", "--hip-trace"), gpus=2)
    threads = {number: (tid, gpu) for number, tid, gpu in (map(int, line.split()) for line in done.stdout.splitlines())}
    calls = dict(query("SELECT stack_id, start FROM regions WHERE name = 'hipLaunchKernel'"))
    kernels = query(
        "SELECT grid_y, grid_x, grid_z, tid, agent_type_index, name, region, lds_size, stream_id, stack_id, start"
        f" FROM kernels WHERE {OURS}"
    )
    assert sorted(row[:2] for row in kernels) == [(y, x) for y in range(1, 5) for x in range(1, 25_001)]
    streams = defaultdict(set)
    for number, launch, depth, tid, gpu, name, region, lds, stream, call, start in kernels:
        assert (tid, gpu) == threads[number]
        assert (name, depth, lds) == ((PLAIN, 1, 0) if launch % 2 else (TILED, 2, 464))
        assert region == f"thread {number}"
        assert start >= calls.pop(call)
        streams[number].add(stream)
    assert sorted(map(sorted, streams.values())) == [[1], [2], [3], [4]]
    assert_kernels_are_the_drivers()
    assert "warning" not in done.stderr


def test_threads_that_share_a_queue_keep_their_own_kernels():
    done = trace("launches", 4, 5000, 0, env={"GPU_MAX_HW_QUEUES": 1, "HIP_VISIBLE_DEVICES": 0})
    threads = sorted((int(line.split()[0]), int(line.split()[1]), 5000) for line in done.stdout.splitlines())
    assert query(f"SELECT grid_y, tid, count(*) FROM kernels WHERE {OURS} GROUP BY 1, 2") == threads
    assert scalar(f"SELECT count(DISTINCT queue_id) FROM kernels WHERE {OURS}") == 1


@pytest.mark.parametrize("calls", ["--hip-runtime-trace", "--sys-trace"])
def test_each_kernel_of_a_graph_replay_knows_its_graph_and_its_launch(calls):
    trace("graphs", 300, 3, options=("--kernel-trace", calls))
    launches = query("SELECT stack_id, graph_exec_id, kernel_dispatch_count FROM graph_launches ORDER BY start")
    assert [launch[1:] for launch in launches] == [(2, 150), (1, 300)] * 3
    assert [launch[:1] for launch in launches] == query(
        "SELECT stack_id FROM regions WHERE name = 'hipGraphLaunch' ORDER BY start"
    )
    for call, graph, count in launches:
        assert query(
            "SELECT graph_exec_id, graph_node_id, grid_y, grid_x FROM kernels WHERE stack_id = ? ORDER BY start", call
        ) == [(graph, node, graph, node + 1) for node in range(count)]
    assert query(f"SELECT graph_exec_id, stream_id FROM kernels WHERE grid_y = 3 AND {OURS}") == [(0, 1)]
    assert_kernels_are_the_drivers()


def test_graph_launches_count_their_kernels_when_those_are_not_traced():
    trace("graphs", 10, 1, options=("--hip-graph-trace",))
    assert query("SELECT graph_exec_id, kernel_dispatch_count FROM graph_launches ORDER BY start") == [(2, 5), (1, 10)]
    assert scalar("SELECT count(*) FROM kernels") == 0


def test_copies_and_allocations_on_two_gpus():
    options = ("--memory-copy-trace", "--memory-allocation-trace", "--hip-runtime-trace")
    gpus = trace("copies", 20, options=options, gpus=2).stdout.splitlines()
    assert set(gpus) == {"intact"}
    size = 2 << 20
    copies = query(
        "SELECT c.name, src_agent_type, dst_agent_type, max(src_agent_type_index, dst_agent_type_index), size,"
        " stream_id, c.start >= r.start FROM memory_copies c JOIN regions r USING (stack_id)"
        " WHERE r.name = 'hipMemcpyAsync' ORDER BY r.start"
    )
    assert copies == [
        (f"MEMORY_COPY_{direction}", *ends, gpu, size - 8 * i - less, gpu + 1, True)
        for gpu in range(len(gpus))
        for i in range(20)
        for direction, ends, less in (("HOST_TO_DEVICE", ("CPU", "GPU"), 0), ("DEVICE_TO_HOST", ("GPU", "CPU"), 4))
    ]
    if not amd.HARDWARE:
        assert query("SELECT size FROM memory_copies JOIN regions r USING (stack_id) WHERE r.name = 'hipMemcpy2D'") == [
            (2048 * 300,)
        ]
        run = amd.driver_log(amd.DriverCopy)
        traced = query("SELECT size, duration FROM memory_copies ORDER BY start")
        assert [size for size, _ in traced] == [copy.size for copy in run]
        assert all(abs(duration - (copy.end - copy.start)) <= 2 for (_, duration), copy in zip(traced, run))

    for gpu in range(len(gpus)):
        ((address,),) = query(
            "SELECT address FROM memory_allocations a JOIN regions r USING (stack_id) WHERE r.name = 'hipMalloc'"
            " AND agent_type = 'GPU' AND agent_type_index = ? AND size = ? AND a.start >= r.start AND a.end <= r.end",
            gpu,
            size + 4096,
        )
        assert query(
            "SELECT type, size FROM memory_allocations WHERE address = ? AND agent_type_index = ? ORDER BY start",
            address,
            gpu,
        ) == [("ALLOC", size + 4096), ("FREE", 0)]


def test_the_programs_own_timing_is_undisturbed_and_agrees_with_the_trace():
    measured = [int(line) for line in trace("timed", 100).stdout.split()]
    traced = [duration for (duration,) in query(f"SELECT duration FROM kernels WHERE {OURS} ORDER BY grid_x")]
    # HIP may start its watch a little before the kernel.
    closest = min(its - ours for its, ours in zip(measured, traced, strict=True))
    assert closest == pytest.approx(0, abs=20_000 if amd.HARDWARE else 2)
    assert_kernels_are_the_drivers()


def test_a_kill_keeps_the_finished_kernels_and_shows_the_one_that_was_running():
    trace("ending", 1000, "hang", 2000 if amd.HARDWARE else 0, status=-signal.SIGKILL)
    assert scalar(f"SELECT count(*) FROM kernels WHERE {OURS} AND event_id NOT IN ({UNFINISHED})") == 1000
    running, waiting = query(f"SELECT name, duration FROM kernels WHERE event_id IN ({UNFINISHED}) ORDER BY id")
    assert running[0] == TILED
    assert running[1] > 400 * MILLISECOND
    assert waiting == (PLAIN, 0)


def test_a_kill_just_after_a_wait_leaves_no_kernel_unfinished():
    trace("ending", 100, "kill", status=-signal.SIGKILL)
    assert scalar(f"SELECT count(*) FROM kernels WHERE {OURS} AND duration > 0") == 100
    assert query(UNFINISHED) == []


@pytest.mark.parametrize(("how", "count"), [("return", 1000), ("_exit", 1000), ("atexit", 1010), ("fork", 1010)])
def test_no_finished_kernel_is_lost_however_the_program_exits(how, count):
    trace("ending", 1000, how)
    assert scalar(f"SELECT count(*) FROM kernels WHERE {OURS}") == count
    assert query(UNFINISHED) == []


def test_ranges_pauses_and_names_reach_the_kernels():
    trace("marked", options=("--kernel-trace", "--marker-trace"))
    ranges = dict(query("SELECT name, stack_id FROM regions"))
    kernels = query(f"SELECT grid_x, region, stream, corr_id FROM kernels WHERE {OURS} ORDER BY grid_x")
    assert kernels == [
        (1, "", "Default Stream", 0),
        (2, "outer", "Default Stream", ranges["outer"]),
        (3, "inner", "Default Stream", ranges["inner"]),
        (5, "", "side stream", 0),
    ]
    assert (
        scalar("SELECT user_name FROM rocpd_info_agent WHERE id = (SELECT min(agent_id) FROM rocpd_kernel_dispatch)")
        == "first card"
    )


@pytest.mark.parametrize(
    ("option", "names"),
    [
        ("-T", {"plain", "tiled"}),
        ("-M", {"_Z5plain9rig_order.kd", "_ZN4demo5tiledILi100EEEv9rig_orderPi.kd"}),
        ("--kernel-rename", {"thread 1"}),
    ],
)
def test_kernel_names_follow_the_options(option, names):
    trace("launches", 1, 2, 0, options=("--kernel-trace", "-f", "csv", option))
    with open("out_kernel_trace.csv") as file:
        assert {row["Kernel_Name"] for row in csv.DictReader(file) if "rocclr" not in row["Kernel_Name"]} == names


def test_hip_that_python_loads_late_and_privately():
    library = amd.hip_program("gpu_work.hip", "-shared", *ROCTX, name="libgpu_work.so")
    script = (
        f"import ctypes; library = ctypes.CDLL({str(library)!r}, ctypes.RTLD_LOCAL);"
        "library.gpu_work(5, (ctypes.c_char_p * 5)(b'', b'launches', b'1', b'10', b'0'))"
    )
    amd.trace_on_gpus(sys.executable, "-c", script)
    assert Counter(query(f"SELECT name, stream_id FROM kernels WHERE {OURS}")) == {(PLAIN, 1): 5, (TILED, 1): 5}
