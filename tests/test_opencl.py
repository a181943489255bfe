"""OpenCL programs on PoCL, through the real loader."""

import csv
import re
import signal
from collections import Counter
from pathlib import Path

import pytest

from support import ROCTX, ROOT, build, opencl, query, run, scalar, trace, weft
from support.tables import read_processes

UNFINISHED = "event_id IN (SELECT id FROM rocpd_event WHERE json_extract(extdata, '$.unfinished'))"
CLOCK_ERROR_NS = 100_000
TO_DEVICE, TO_HOST, WITHIN = (f"MEMORY_COPY_{way}" for way in ("HOST_TO_DEVICE", "DEVICE_TO_HOST", "DEVICE_TO_DEVICE"))


def program(source="opencl_work.c"):
    return build(source, *ROCTX, "-lOpenCL")


def play(*scene, options=("--runtime-trace",), env=None, **more):
    return trace(program(), *scene, options=options, env=opencl.ENVIRONMENT | (env or {}), **more)


def assert_kernels_lie_between_their_calls_and_the_waits():
    threads = query("SELECT DISTINCT tid FROM kernels")
    assert len(threads) == 2
    for (tid,) in threads:
        calls = dict(query("SELECT stack_id, start FROM regions WHERE tid = ? AND name LIKE '%NDRangeKernel'", tid))
        waits = query("SELECT start, end FROM regions WHERE tid = ? AND name = 'clFinish' ORDER BY start DESC", tid)
        last_end = 0
        for call, start, end in query("SELECT stack_id, start, end FROM kernels WHERE tid = ? ORDER BY 1", tid):
            called = calls.pop(call)
            while waits[-1][0] < called:
                waits.pop()
            assert max(called, last_end - CLOCK_ERROR_NS) <= start <= end <= waits[-1][1] + CLOCK_ERROR_NS
            last_end = end
        assert not calls


def test_100_000_launches_on_two_devices():
    done = play("launches", 50_000)
    assert "warning" not in done.stderr
    assert scalar("SELECT count(*) FROM kernels") == 100_000
    assert scalar("SELECT count(DISTINCT agent_abs_index) FROM kernels") == 2
    devices = dict(query("SELECT absolute_index, name FROM rocpd_info_agent"))
    for index, tid, counted, device in (line.split(" ", 3) for line in done.stdout.splitlines()):
        assert counted == "25000"
        kernels = query(
            "SELECT name, grid_x, grid_y, grid_z, workgroup_x, workgroup_y, lds_size, region, agent_abs_index"
            " FROM kernels WHERE tid = ? ORDER BY dispatch_id",
            int(tid),
        )
        assert [(*kernel[:-1], devices[kernel[-1]]) for kernel in kernels] == [
            (name, 2 * (1 + i % 3), 1 + int(index), 1, 2, 1, local_bytes, f"thread {index}", device)
            for i in range(50_000)
            for name, local_bytes in [("tiled", 4 * (1 + i % 5)) if i % 2 else ("count", 0)]
        ]
    assert_kernels_lie_between_their_calls_and_the_waits()


def test_calls_have_their_arguments_and_none_of_wefts_own_are_among_them():
    play("atexit", options=("--opencl-trace", "--kernel-trace", "-f", "rocpd", "csv", "json"))
    calls = [name for (name,) in query("SELECT name FROM regions WHERE category = 'OPENCL_API' ORDER BY start")]
    assert calls == [
        *("clGetPlatformIDs", "clGetDeviceIDs", "clCreateContext", "clCreateProgramWithSource", "clBuildProgram"),
        *("clCreateBuffer", "clCreateCommandQueue", "clCreateKernel", "clSetKernelArg"),
        *("clEnqueueNDRangeKernel", "clFinish") * 2,
    ]
    arguments = {name: (kind, value) for name, kind, value in query("SELECT name, type, value FROM region_args")}
    assert arguments["kernel_name"] == ("char const*", "count")
    assert arguments["options"][1] == "-cl-std=CL3.0"
    assert arguments["command_queue"][0] == "cl_command_queue"
    assert (arguments["properties"][1], arguments["event"][1]) == ("0", "(null)")
    with open("out_opencl_api_trace.csv") as file:
        assert [row["Function"] for row in csv.DictReader(file)] == calls
    (process,) = read_processes()
    assert len(process["buffer_records"]["opencl_api"]) == len(calls)
    assert query(f"SELECT count(*), sum({UNFINISHED}) FROM kernels") == [(2, 0)]


def test_copies_fills_maps_and_images():
    play("copies")
    assert query(
        "SELECT calls.name, copies.name, size FROM memory_copies copies JOIN regions calls USING (stack_id)"
        " ORDER BY stack_id"
    ) == [
        ("clEnqueue" + call, name, size)
        for call, name, size in [
            *(("WriteBuffer", TO_DEVICE, 101), ("CopyBuffer", WITHIN, 102), ("ReadBuffer", TO_HOST, 103)),
            *(("FillBuffer", "MEMORY_SET", 104), ("WriteBufferRect", TO_DEVICE, 105)),
            *(("CopyBufferRect", WITHIN, 106), ("ReadBufferRect", TO_HOST, 107), ("MapBuffer", TO_HOST, 108)),
            *(("MapBuffer", TO_HOST, 109), ("UnmapMemObject", TO_DEVICE, 109), ("UnmapMemObject", TO_DEVICE, 110)),
            *(("WriteImage", TO_DEVICE, 200), ("FillImage", "MEMORY_SET", 240), ("CopyImageToBuffer", WITHIN, 280)),
            *(("ReadImage", TO_HOST, 320), ("SVMMemcpy", TO_DEVICE, 401), ("SVMMemcpy", TO_HOST, 402)),
        ]
    ]
    sizes = dict(query("SELECT address, size FROM memory_allocations WHERE type = 'ALLOC'"))
    assert sorted(sizes.values()) == [4, 1000, 1024, 2000, 3000]
    freed = query("SELECT address FROM memory_allocations WHERE type = 'FREE'")
    assert sorted(sizes[address] for (address,) in freed) == [1000, 1024, 3000]


def test_the_program_sees_neither_the_profiling_flag_nor_wefts_hold_on_events():
    alone = run(program(), "queues", env=opencl.ENVIRONMENT)
    traced = play("queues", options=("--kernel-trace",))
    assert traced.stdout == alone.stdout
    assert traced.stdout.count("profiling -7") == 4
    kernels = query("SELECT duration, stream_id FROM kernels ORDER BY dispatch_id")
    own_times = [int(ns) for ns in re.findall(r"lasted (\d+)", traced.stderr)]
    assert len({stream for _, stream in kernels}) == 6
    assert [kernels[i][0] for i in (3, 5)] == [own_times[i] for i in (3, 5)]


@pytest.mark.parametrize("ending", ["exit", "_exit", "kill"])
def test_a_program_that_ends_without_finishing_keeps_its_kernels(ending):
    play(ending, options=("--kernel-trace",), status=-signal.SIGKILL if ending == "kill" else 0)
    assert query(f"SELECT {UNFINISHED} FROM kernels ORDER BY dispatch_id") == [(1,), (1,), (0,), (0,), (0,)]


def test_kernels_count_by_the_state_at_their_launch():
    play("pause", options=("--kernel-trace", "--selected-regions"))
    assert query(f"SELECT count(*), sum({UNFINISHED}) FROM kernels") == [(2, 0)]


def test_launches_outside_the_collection_periods_take_no_room():
    sizes = f'"{program()}" launches 20000 && du -k --apparent-size "$WEFT_SPOOL"/*.spool'
    done = trace("sh", "-c", sizes, options=("--kernel-trace", "-P", "1000:1:1"), env=opencl.ENVIRONMENT)
    assert max(map(int, re.findall(r"^(\d+)\t", done.stdout, re.M))) < 600


def test_kernel_objects_that_come_and_go_share_their_symbols():
    play("renew", options=("--kernel-trace",))
    assert query("SELECT name FROM kernels ORDER BY dispatch_id") == [("count",), ("tiled",)] * 100
    assert scalar("SELECT count(*) FROM kernel_symbols") == 2


def test_the_users_layer_stays_and_a_device_with_its_own_clock_joins_the_timeline():
    layer = build("opencl_layer.c", "-shared", "-fPIC", name="layer.so")
    assert "the layer saw 4000 launches" in play("launches", 2000, env={"OPENCL_LAYERS": layer}).stderr
    assert_kernels_lie_between_their_calls_and_the_waits()


def test_a_loader_without_layers_is_reported():
    real = Path(run("cc", "-print-file-name=libOpenCL.so.1").stdout.strip())
    Path("libOpenCL.so.1").write_bytes(real.read_bytes().replace(b"OPENCL_LAYERS", b"OPENCL_NOTHIN"))
    done = play("atexit", env={"LD_LIBRARY_PATH": Path.cwd()})
    assert re.search(r"OpenCL was not traced: \S+/libOpenCL.so.1 takes no layers; put", done.stderr)


def test_a_newer_loader_takes_the_layer():
    trace(build("opencl_loader.c"), options=("--opencl-trace",))
    assert query("SELECT name FROM regions") == [("clUnloadCompiler",)]


def test_a_program_that_drops_the_layer_is_reported():
    done = trace("env", "-u", "OPENCL_LAYERS", program(), "atexit", options=("--kernel-trace",), env=opencl.ENVIRONMENT)
    assert "the program took weft out of OPENCL_LAYERS" in done.stderr


def test_clpeak_measures_as_usual():
    done = trace("clpeak", "--kernel-latency", "-p", 0, "-d", 0, options=("--runtime-trace",), env=opencl.ENVIRONMENT)
    assert re.search(r"Kernel launch latency : [\d.]+ us", done.stdout)
    launches = scalar("SELECT count(*) FROM regions WHERE name = 'clEnqueueNDRangeKernel'")
    assert query(f"SELECT count(*), sum({UNFINISHED}) FROM kernels") == [(launches, 0)]
    assert launches > 100


def test_the_example_gives_the_same_result_and_its_kernels_have_their_lines():
    heat = program(ROOT / "examples/heat.c")
    done = trace(heat, options=("--kernel-trace", "-f", "json"), env=opencl.ENVIRONMENT)
    assert done.stdout == run(heat, env=opencl.ENVIRONMENT).stdout
    (process,) = read_processes()
    kernels = process["buffer_records"]["kernel_dispatch"]
    assert sorted(Counter(kernel["dispatch_info"]["kernel_id"] for kernel in kernels).values()) == [2, 200]
    assert {site["function"] for site in process["sites"] if site["file"].endswith("heat.c")} == {
        "prepare_plate",
        "advance",
    }


def test_doctor_tries_the_loader():
    report = weft("doctor", run("cc", "-print-file-name=libOpenCL.so.1").stdout.strip(), env=opencl.ENVIRONMENT).stdout
    assert re.search(r"OpenCL\n +ok +\S+ is traced; platforms: 1", report)
