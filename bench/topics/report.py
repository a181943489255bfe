"""report, beside summary of the same trace"""

from collections.abc import Iterator
from pathlib import Path

from bench.arrivals import expect
from bench.harness import MEMORY_TARGET_MB, MILLION, WEFT, Bench, Row
from bench.process import Run
from bench.topics import analyze
from tests.support.page import events_on_timeline

SIZE_TARGET_MB = 20


def report(bench: Bench, trace: Path, events: int) -> Run:
    run = bench.run(WEFT, "report", "-d", bench.fresh_folder("page"), trace)
    expect("the timeline", sum(events_on_timeline(page_of(bench))), events)
    return run


def page_of(bench: Bench) -> Path:
    return bench.folder / "page/out_report.html"


def rows(bench: Bench) -> Iterator[Row]:
    makers = {"a million rocpd records": analyze.make_database, "a million MPI calls, in OTF2": analyze.make_job}
    for work, make in makers.items():
        yield analyze.beside_summary(bench, work, report, *make(bench, MILLION))
        peak_mb = report(bench, *make(bench, 10 * MILLION)).peak_mb
        yield Row("  peak memory on ten times as many", peak_mb, MEMORY_TARGET_MB, "MB")
        yield Row("  size of that page", page_of(bench).stat().st_size / MILLION, SIZE_TARGET_MB, "MB")
