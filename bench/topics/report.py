"""report, beside summary of the same trace"""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from bench.arrivals import expect
from bench.harness import MEMORY_TARGET_MB, MILLION, WEFT, Bench, Row, Yardstick
from bench.process import Run
from bench.topics import analyze

SIZE_TARGET_MB = 20


def count_timeline(page: Path) -> int:
    (data,) = re.findall(r'id="timeline-data">(.*?)</script>', page.read_text())
    timeline = json.loads(data)
    single = sum(len(row) // 3 for track in timeline["tracks"] for row in track["rows"])
    return int(single + sum(sum(numbers[3::6]) for numbers in timeline["aggregates"]))


def report(bench: Bench, trace: Path, events: int) -> Run:
    run = bench.run(WEFT, "report", "-d", bench.fresh_folder("page"), trace)
    expect("the timeline", count_timeline(page_of(bench)), events)
    return run


def page_of(bench: Bench) -> Path:
    return bench.folder / "page/out_report.html"


def compare(bench: Bench, work: str, trace: Path, events: int) -> Row:
    yardstick = Yardstick("summary", "s", lambda: bench.run(WEFT, "summary", trace).seconds)
    result = bench.compare(yardstick, {work: lambda: report(bench, trace, events).seconds})
    return result.row(work, analyze.TARGET_IN_SUMMARY)


def rows(bench: Bench) -> Iterator[Row]:
    makers = {"a million rocpd records": analyze.make_database, "a million MPI calls, in OTF2": analyze.make_job}
    for work, make in makers.items():
        yield compare(bench, work, *make(bench, MILLION))
        peak_mb = report(bench, *make(bench, 10 * MILLION)).peak_mb
        yield Row("  peak memory on ten times as many", peak_mb, MEMORY_TARGET_MB, "MB")
        yield Row("  size of that page", page_of(bench).stat().st_size / MILLION, SIZE_TARGET_MB, "MB")
