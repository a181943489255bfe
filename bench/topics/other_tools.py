"""summary of other tools' traces: Kineto JSON, rocprofv3's JSON and its CSV"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench import kineto
from bench.arrivals import summarise
from bench.harness import MILLION, WEFT, Bench, Row, Yardstick

# All of weft's work should cost little more than YAJL takes merely to parse the Kineto file.
TARGET_IN_PARSE = 1.5


def make_kineto(bench: Bench, spans: int) -> tuple[Path, int]:
    path = bench.fresh_folder("in") / "trace.json"
    written = kineto.write_trace(path, bench.size(spans) // kineto.EVENTS_PER_LAUNCH)
    # Or its write-back would compete with the first measurements.
    bench.run("sync", path)
    return path, written


def rows(bench: Bench) -> Iterator[Row]:
    trace, spans = make_kineto(bench, MILLION)
    bench.run("gzip", "--keep", trace)
    for kind in ("json", "csv"):
        bench.run(WEFT, "convert", "-f", kind, "-d", trace.parent / kind, trace)
    inputs = {
        "a million Kineto events": trace,
        "the same, with gzip": trace.with_suffix(".json.gz"),
        "the same, as rocprofv3's JSON": trace.parent / "json",
        "the same, as rocprofv3's CSV": trace.parent / "csv",
    }
    parser = bench.build("yajl_parse.c", "-lyajl")
    yardstick = Yardstick("PARSE", "s", lambda: bench.run(parser, trace).seconds)
    result, memory = bench.compare_runs(
        yardstick, {work: partial(summarise, bench, path, spans) for work, path in inputs.items()}
    )
    for work in inputs:
        yield result.row(work, TARGET_IN_PARSE)
    yield memory

    larger = summarise(bench, *make_kineto(bench, 10 * MILLION))
    yield from result.tenfold_rows("a million Kineto events", TARGET_IN_PARSE, larger)
