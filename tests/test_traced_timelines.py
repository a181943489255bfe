"""Perfetto and OTF2 output that is written while tracing."""

import re
import signal
from collections import Counter

import pytest

from support import ROCTX, amd, build, openmp, perfetto, query, timelines, trace
from support.tables import read_processes

TRACE = "out_results.pftrace"
FORMATS = ("-f", "rocpd", "json", "pftrace", "otf2")


def trace_story(ranges):
    program = build("timeline_story.c", *ROCTX)
    trace(program, ranges, options=("--marker-trace", *FORMATS), status=-signal.SIGKILL)


def places(spans):
    return {(span.name, re.sub(r"\d\d+|(?<=Thread )\d|(?<=\()\d(?=\))", "TID", span.track)) for span in spans}


def test_threads_have_their_names_and_a_hang_shows():
    trace_story(3)
    slices, notes = perfetto.queries(TRACE, timelines.SLICES, timelines.ANNOTATIONS)
    slices, regions = [timelines.Span(*row) for row in slices], timelines.otf2_regions()

    assert places(slices) == {
        *((name, "timeline_story") for name in ("begin", "waiting", "hang")),
        ("loading", "timeline_story (TID) async"),
        *((name, track) for name in ("loop", "step") for track in ("loader (TID)", "THREAD 2 (TID)")),
    }
    assert places(span for span, _ in regions) == {
        *((name, "Thread TID") for name in ("waiting", "hang")),
        ("loading", "Thread TID, Lane 1"),
        *((name, track) for name in ("loop", "step") for track in ("Thread TID (loader)", "Thread TID")),
    }
    (hang,) = (span for span in slices if span.name == "hang")
    assert [start for _, start, key, _ in notes if key == "unfinished"] == [hang.start]
    assert [span[:4] for span, attributes in regions if "unfinished" in attributes] == [hang[:4]]


def test_a_trace_too_long_to_sort_in_memory_keeps_its_nesting():
    trace_story(50_000)
    totals = "SELECT name, count(*), sum({}) FROM {} WHERE name IN ('loop', 'step') GROUP BY name ORDER BY name"
    depths = "SELECT DISTINCT name, depth FROM slice WHERE name IN ('loop', 'step') ORDER BY name"
    found = perfetto.queries(TRACE, totals.format("dur", "slice"), depths)
    assert found == [query(totals.format("duration", "regions_and_samples")), [("loop", 0), ("step", 1)]]
    assert found[0][1][1] == 100_000


def test_openmp_constructs_nest_on_their_threads_and_name_their_sites():
    program = build("openmp_constructs.c", compiler=openmp.CLANG)
    trace(program, options=("--ompt-trace", *FORMATS), env=openmp.ENVIRONMENT)
    slices, notes = perfetto.queries(TRACE, timelines.SLICES, timelines.ANNOTATIONS)
    regions = timelines.otf2_regions()

    assert Counter(row[:4] for row in slices) == Counter(
        query("SELECT 'openmp', name, start, end FROM regions_and_samples")
    )
    assert not [span for span, _ in regions if "Lane" in span.track]
    sites = {(span.start, attributes["site"]) for span, attributes in regions if span.name == "omp_work"}
    assert sites and all("(openmp_constructs.c:" in site for _, site in sites)
    assert sites <= {(start, value) for _, start, key, value in notes if key == "site"}


@pytest.mark.hip
def test_kernels_of_a_program_without_hip_lie_on_their_queues():
    program = amd.hsa_work()
    amd.trace_on_gpus(program, "signals", options=("--kernel-trace", *FORMATS))
    kernels = query("SELECT 'kernel_dispatch', name, start, end, 'COMPUTE Agent [1] QUEUE [0] GPU' FROM kernels")
    assert kernels and sorted(timelines.perfetto_spans()) == sorted(kernels)


@pytest.mark.hip
def test_kernels_lie_on_their_streams_with_flows_from_their_launches():
    program = amd.gpu_work()
    amd.trace_on_gpus(program, "launches", 2, 5, 1, options=("--runtime-trace", *FORMATS))
    slices, notes, flows = perfetto.queries(TRACE, timelines.SLICES, timelines.ANNOTATIONS, timelines.FLOWS)
    notes = timelines.annotations_by_slice(notes)

    kernels = query("SELECT name, start, end, stream_id FROM kernels")
    assert len(kernels) == 10
    assert Counter(row[1:] for row in slices if row[0] == "kernel_dispatch") == Counter(
        (*kernel, f'STREAM [" {stream} "] ') for *kernel, stream in kernels
    )
    assert sorted(span[1:4] for span in timelines.otf2_spans() if "Compute on GPU" in span.track) == sorted(
        kernel[:3] for kernel in kernels
    )
    assert sorted(flow[2:] for flow in flows if flow[0] == "hipLaunchKernel") == sorted(row[:2] for row in kernels)
    assert all("gpu_work.hip:" in notes["kernel_dispatch", start]["site"] for _, start, *_ in kernels)

    (process,) = read_processes()
    for call in process["buffer_records"]["hip_api"]:
        values = notes["hip_api", call["start_timestamp"]]
        assert (int(values["kind"]), int(values["operation"])) == (call["kind"], call["operation"])
