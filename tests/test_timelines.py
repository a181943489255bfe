"""Perfetto and OTF2 output of databases with chosen times."""

import os
import re
from collections import Counter
from pathlib import Path

import otf2

from support import limit, perfetto, run, timelines, weft
from support.scenes import Scene

TRACE = "out_results.pftrace"
KIB = 1024


def convert(*options, inputs, formats=("pftrace", "otf2"), **run_options):
    return weft("convert", "-f", *formats, *options, "-d", ".", "-i", *inputs, **run_options)


def tracks(spans):
    return {span.name: span.track for span in spans}


def annotations(trace=TRACE):
    return timelines.annotations_by_slice(perfetto.query(trace, timelines.ANNOTATIONS))


def test_overlapping_work_takes_extra_lanes_and_calls_keep_their_track():
    scene = Scene()
    scene.start_stop("epoch", 100, 500)
    scene.start_stop("prefetch", 300, 700)
    scene.push("step", 400, 600)
    scene.call("hipMemcpy", 450, 550)
    for name, start, end in (("first", 100, 300), ("second", 200, 400), ("third", 300, 500)):
        scene.kernel(name, start, end)
    convert(inputs=[scene.write()])

    slices, regions = timelines.perfetto_spans(), timelines.otf2_spans()
    assert sorted(span[:4] for span in slices) == sorted(span[:4] for span in regions)
    assert ("kernel_dispatch", "second", 200, 400, "STREAM [1]") in slices
    assert [tracks(slices)[name] for name in ("step", "hipMemcpy", "epoch")] == ["app", "app", "app (1001) async"]
    queue = "Thread 1001, Compute on GPU Agent-2, Queue 1"
    assert tracks(regions) == {
        "step": "Thread 1001",
        "hipMemcpy": "Thread 1001",
        "epoch": "Thread 1001, Lane 1",
        "prefetch": "Thread 1001, Lane 2",
        "first": queue,
        "second": f"{queue}, Lane 1",
        "third": queue,
    }


def test_of_two_equal_spans_the_one_that_began_first_is_the_parent():
    scene = Scene()
    scene.push("outer", 100, 200)
    scene.call("inner", 100, 200)
    scene.tables["region"].reverse()
    convert(inputs=[scene.write()], formats=["pftrace"])
    assert perfetto.query(TRACE, "SELECT name FROM slice ORDER BY depth") == [("outer",), ("inner",)]


def test_a_deep_recursion_loses_no_level():
    scene = Scene()
    for level in range(600):
        scene.push("recurse", 1000 + level, 9000 - level)
    scene.mark("bottom", 5000)
    convert(inputs=[scene.write()])
    levels = [(1000 + level, 9000 - level) for level in range(600)]
    assert sorted(span[2:4] for span in timelines.perfetto_spans()) == [*levels, (5000, 5000)]
    assert sorted(span[2:] for span in timelines.otf2_spans()) == [(*level, "Thread 1001") for level in levels]


def test_flows_lead_from_calls_to_their_work_within_each_process():
    inputs = []
    for number in (1, 2):
        scene, start = Scene(number), 1000 * number
        scene.kernel("scale", start + 50, start + 90, call=scene.call("hipLaunchKernel", start, start + 10))
        scene.copy(start + 110, start + 120, 64, call=scene.call("hipMemcpy", start + 100, start + 130))
        inputs.append(scene.write(f"{number}.db"))
    convert(inputs=inputs, formats=["pftrace"])
    assert sorted(perfetto.query(TRACE, timelines.FLOWS)) == [
        *(("hipLaunchKernel", start, "scale", start + 50) for start in (1000, 2000)),
        *(("hipMemcpy", start + 100, "MEMORY_COPY_HOST_TO_DEVICE", start + 110) for start in (1000, 2000)),
    ]


def test_counter_tracks_follow_copies_allocations_and_hardware_counters():
    scene = Scene()
    scene.copy(10_000, 20_000, 4 * KIB)
    scene.copy(12_000, 30_000, 1 * KIB)
    for start, size in ((40_000, 8 * KIB), (41_000, 0), (42_000, 2 * KIB), (43_000, 0)):
        scene.allocate(start, start + 10, 0x7F00, size)
    scene.allocate(50_000, 50_010, 0x9000, 3 * KIB, level="SCRATCH")
    scene.allocate(51_000, 51_010, 0x9000, level="SCRATCH")
    scene.count(scene.kernel("first", 60_000, 61_000), 1, 2, 3)
    scene.count(scene.kernel("second", 62_000, 63_000), 40, 2)
    convert(inputs=[scene.write()], formats=["pftrace"])

    rows, notes = perfetto.queries(TRACE, timelines.COUNTERS, timelines.ANNOTATIONS)

    def changes(track, unit=KIB):
        samples = [(time, value / unit) for name, time, value in rows if name == track]
        return {time: value for (time, value), (_, last) in zip(samples, [(0, 0), *samples]) if value != last}

    assert changes("COPY BYTES to Agent [2] (GPU)") == {10_000: 4, 12_000: 5, 21_000: 1, 31_000: 0}
    assert changes("ALLOCATE BYTES on Agent [2] (GPU)") == {40_000: 8, 41_000: 0, 42_000: 2, 43_000: 0}
    assert changes("SCRATCH MEMORY on Agent [2] (GPU)") == {50_000: 3, 51_000: 0}
    assert changes("Agent [2] PMC SQ_WAVES", unit=1) == {60_000: 6, 61_000: 0, 62_000: 42, 63_000: 0}
    assert float(timelines.annotations_by_slice(notes)["kernel_dispatch", 62_000]["SQ_WAVES"]) == 42


def test_options_choose_the_annotations():
    scene = Scene()
    scene.count(scene.call("hipMemcpy", 100, 200, arguments=[("sizeBytes", "64"), ("kind", "hipMemcpyDefault")]), 7)
    scene.call("PAGE_MIGRATE_PREFETCH", 300, 400, category="KFD_PAGE_MIGRATE", kfd={"start_address": 4096})
    scene.call("hipStreamSynchronize", 500, 600, unfinished=True)
    inputs = [scene.write()]

    convert(inputs=inputs)
    plain = annotations()
    assert plain["hip_api", 100] == {
        "begin_ns": "100",
        "end_ns": "200",
        "delta_ns": "100",
        "tid": "1001",
        "corr_id": "1",
        "ancestor_id": "0",
        "kind": "HIP_RUNTIME_API_EXT",
        "operation": "hipMemcpy",
    }
    assert plain["kfd_events", 300]["kfd.start_address"] == "4096"
    assert plain["hip_api", 500]["unfinished"] == "true"
    assert [(span.start, extra) for span, extra in timelines.otf2_regions() if extra] == [(500, {"unfinished": 1})]

    convert("--annotate-args", "--annotate-pmc", "--no-annotate-kfd", inputs=inputs)
    full = annotations()
    assert float(full["hip_api", 100].pop("SQ_WAVES")) == 7
    assert full["hip_api", 100] == plain["hip_api", 100] | {"sizeBytes": "64", "arg_kind": "hipMemcpyDefault"}
    assert "kfd.start_address" not in full["kfd_events", 300]


def test_device_work_can_be_grouped_by_queue_and_named_after_its_range():
    scene = Scene()
    scene.kernel("gemm", 100, 200, stream=1, queue=2, inside="forward")
    scene.kernel("relu", 300, 400, stream=1, queue=1)
    scene.copy(500, 600, 64)
    convert("--group-by-queue", "--kernel-rename", "--agent-index-value", "type-relative", inputs=[scene.write()])
    assert tracks(timelines.perfetto_spans()) == {
        "forward": "COMPUTE GPU [0] QUEUE [0] GPU",
        "relu": "COMPUTE GPU [0] QUEUE [1] GPU",
        "MEMORY_COPY_HOST_TO_DEVICE": "COPY to AGENT [2] THREAD [0] (GPU)",
    }
    assert tracks(timelines.otf2_spans())["forward"] == "Thread 1001, Compute on GPU GPU-0, Queue 2"


def test_a_graph_launch_shows_its_graph():
    scene = Scene()
    scene.graph_launch(100, 200, graph=3, kernels=500)
    convert(inputs=[scene.write()])
    assert timelines.perfetto_spans() == [("hip_api", "[Graph Execution]", 100, 200, "app")]
    assert timelines.otf2_regions() == [
        (
            ("hip_api", "Graph Execution", 100, 200, "Thread 1001, HIP Graph Launch"),
            {"graph_exec_id": 3, "kernel_dispatch_count": 500},
        )
    ]


def test_ranks_with_equal_ids_on_different_hosts_stay_apart():
    inputs = []
    for rank in range(3):
        scene = Scene(rank=rank, threads=2, host=f"node{rank}")
        for thread in (1, 2):
            scene.push(f"{rank}.{thread}", 100 + rank, 200 + rank, thread)
        inputs.append(scene.write(f"{rank}.db", guid_number=rank + 1))
    convert(inputs=inputs)

    rows = perfetto.query(
        TRACE,
        """SELECT slice.name, dur, process.name, utid FROM slice JOIN thread_track ON thread_track.id = track_id
           JOIN thread USING (utid) JOIN process USING (upid) ORDER BY 1""",
    )
    names = ["./app (rank 0)", "./app (rank 1) (pid 1001 on node1)", "./app (rank 2) (pid 1001 on node2)"]
    assert [row[:3] for row in rows] == [(f"{rank}.{i}", 100, names[rank]) for rank in range(3) for i in (1, 2)]
    assert len({row[3] for row in rows}) == 6
    with otf2.reader.open("out_results.otf2") as trace:
        hosts = {(event.region.name[0], place.group.system_tree_parent.class_name) for place, event in trace.events}
    assert hosts == {(str(rank), f"node{rank}") for rank in range(3)}


def test_devices_are_accelerator_nodes_of_the_system_tree():
    scene = Scene()
    scene.kernel("scale", 100, 200)
    convert(inputs=[scene.write()], formats=["otf2"])
    with otf2.reader.open("out_results.otf2") as trace:
        (location,) = trace.definitions.locations
    node = location.group.system_tree_parent
    assert (location.group.name, location.group.creating_location_group.name) == ("gfx942", "./app")
    assert (node.name, node.class_name, node.parent.class_name) == ("Node 4", "AMD GPU", "host")
    definitions = run("otf2-print", "-Werror", "-G", "out_results.otf2").stdout
    assert re.findall(r'Node: "(.*)" <\d+>, Domain: (\w+)', definitions) == [
        ("host::./app", "SHARED_MEMORY"),
        ("AMD GPU::Node 4", "ACCELERATOR_DEVICE"),
        ("AMD CPU::Node 0", "ACCELERATOR_DEVICE"),
    ]


def test_split_pieces_open_alone_and_add_up_to_the_whole():
    inputs = []
    for number in (1, 2):
        scene = Scene(number)
        scene.push("whole run", 10_000, 900_000)
        for start in range(20_000, 120_000, 2000):
            scene.kernel("scale", start + 100, start + 3000, call=scene.call("hipLaunchKernel", start, start + 50))
            scene.copy(start, start + 10_000, 8 * KIB)
        inputs.append(scene.write(f"{number}.db"))
    convert(inputs=inputs, formats=["pftrace"])
    convert("--split-size", "20K", "-o", "piece", inputs=inputs, formats=["pftrace"])

    pieces = sorted(Path().glob("piece_results_*.pftrace"))
    assert pieces[0].name == f"piece_results_1_of_{len(pieces)}.pftrace"
    assert len(pieces) > 2 and all(piece.stat().st_size <= 20 * KIB for piece in pieces)

    def contents(trace):
        results = perfetto.queries(trace, timelines.SLICES, timelines.COUNTERS, timelines.ANNOTATIONS)
        return Counter(row for rows in results for row in rows)

    assert sum(map(contents, pieces), Counter()) == contents(TRACE)


def test_many_threads_and_processes_need_few_descriptors():
    """Long enough for waiting events to go to disk, and wide enough for the archive's handle to be renewed."""
    scene = Scene(threads=1100)
    name, event = scene.string("hipFree"), scene.event("HIP_RUNTIME_API_EXT")
    starts = range(100, 3100, 10)
    scene.tables["region"] = [(1, 1, i, time, time + 5, name, event) for time in starts for i in range(1, 1101)]
    inputs = [scene.write()]
    for number in range(2, 42):
        scene = Scene(number)
        scene.call("hipFree", 100, 105)
        inputs.append(scene.write(f"{number}.db"))
    convert(inputs=inputs, formats=["otf2"], **limit("NOFILE", 24))

    definitions = run("otf2-print", "-Werror", "-G", "out_results.otf2").stdout
    assert (definitions.count("# Events: 600,"), definitions.count("# Events: 2,")) == (1100, 40)
    for location in (0, 550, 1099):
        lines = run("otf2-print", "-L", location, "out_results.otf2").stdout.splitlines()
        events = [(line.split()[0], int(line.split()[2])) for line in lines if line.startswith(("ENTER", "LEAVE"))]
        assert events == [event for time in starts for event in (("ENTER", time), ("LEAVE", time + 5))]


def test_otf2_holds_a_name_larger_than_its_usual_chunk():
    scene = Scene()
    scene.push("n" * 600_000, 100, 200)
    convert(inputs=[scene.write()], formats=["otf2"])
    assert [len(span.name) for span in timelines.otf2_spans()] == [600_000]


def test_a_failed_write_is_one_line_and_leaves_nothing():
    scene = Scene()
    for start in range(100, 50_000, 10):
        scene.call("hipFree", start, start + 5)
    inputs = [scene.write()]
    for kind in ("pftrace", "otf2"):
        done = convert(inputs=inputs, formats=[kind], status=1, **limit("FSIZE", 32 * KIB))
        (line,) = done.stderr.splitlines()
        assert f"out_results.{kind}" in line and "too large" in line
        assert os.listdir() == inputs


def test_converting_again_replaces_the_archive():
    for threads in (3, 1):
        scene = Scene(threads=threads)
        for thread in range(threads):
            scene.push("work", 100, 200, thread + 1)
        weft("convert", "-f", "otf2", "-d", ".", "-i", scene.write(f"{threads}.db"))
    assert sorted(os.listdir("out_results")) == ["0.def", "0.evt"]
    assert len(timelines.otf2_spans()) == 1
