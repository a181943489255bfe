"""summary, analyze, report, diff and query, on every shape of trace, from a thousand to ten million records"""

import re
from collections.abc import Iterator, Sequence

from bench.arrivals import count_spans, expect
from bench.harness import Bench, Row
from bench.process import Run
from bench.shapes import JOBS, SHAPES, SHAPES_FOR_ANALYSES, TRACED, Shape, bytes_in
from bench.sweep import WORDS, Cell, Place, Work, print_matrix, sweep, timed, worst
from bench.topics.analyze import TARGET_IN_SUMMARY
from bench.topics.report import SIZE_TARGET_MB
from tests.support.page import events_on_timeline

ONLY_ON_REQUEST = True

ROW_BYTES = 128
SHORT_SECONDS = 0.5  # a shorter command is timed thrice, as its ratio to summary would be mostly noise
QUERY = "SELECT name, start, duration FROM regions"
FILES = ("csv", "json", "md", "html")

# A command and its format. The tracer's own --summary and --stats are "tracer", as `weft recover` runs them.
MAIN = ("summary", "analyze", "report", "diff")
OTHERS = (*(f"summary-{kind}" for kind in FILES), "analyze-json", "diff-json", "query")
OTHERS += tuple(f"query-{kind}" for kind in FILES)
WORKS = (
    Work("spool", "tracer"),
    *(Work("otf2", result) for result in (*MAIN, "analyze-json")),
    *(Work("rocpd", result) for result in (*MAIN, *OTHERS)),
)


def run_command(shape: Shape, work: Work) -> tuple[Run, int]:
    """The run, and the bytes that it read and wrote."""
    bench, out = shape.bench, shape.bench.fresh_folder()
    if work.source == "spool":
        shape.leave_spool(("csv", "--stats", "--summary"), out)
        read, run = bytes_in(out), timed(bench, "recover", out)
        return run, read + bytes_in(out)
    source = shape.path(work.source)
    command, _, kind = work.result.partition("-")
    options = ["-f", kind] if kind else []
    if command == "report" or (kind and command in ("summary", "query")):
        options += ["-d", str(out)]
    inputs = {"diff": (source, source), "query": ("-q", QUERY, source)}.get(command, (source,))
    run = timed(bench, command, *options, *inputs)
    return run, bytes_in(source) * inputs.count(source) + bytes_in(out) + len(run.stdout)


def count_events(shape: Shape, work: Work, run: Run) -> int | None:
    """Those that the output accounts for, if it tells."""
    out = shape.bench.folder / "out"
    match work.result:
        case "analyze" | "analyze-json":
            found = re.search(r'\(([\d,]+) events|"events":(\d+)', run.stdout)
            return int(found[found.lastindex or 0].replace(",", "")) if found else 0
        case "report":
            page = out / "out_report.html"
            expect("the page's bytes", page.stat().st_size, 1, SIZE_TARGET_MB * 10**6)
            return sum(events_on_timeline(page))
        case "summary-csv":
            return count_spans(shape.bench, "summary", out)
        case "tracer":
            return count_spans(shape.bench, "csv", out)
    return None


def measure_shape(shape: Shape, works: Sequence[Work]) -> Iterator[tuple[Work, Cell]]:
    for work in works:
        run, size = run_command(shape, work)
        if (events := count_events(shape, work, run)) is not None:
            expect(f"{shape.name}, {work}", events, shape.records)
        repeats = 2 if run.seconds < SHORT_SECONDS and work.result in MAIN[:3] and shape.size >= 10**5 else 0
        seconds = min([run.seconds, *(run_command(shape, work)[0].seconds for _ in range(repeats))])
        names = shape.records * 3 // 4 if shape.name == "distinct" else 0
        yield work, Cell(seconds, size, run.peak_mb, shape.names_mb, names * ROW_BYTES / 2**20)
    shape.bench.fresh_folder()
    shape.remove()


def keeps(size: str, shape: str, work: Work) -> bool:
    """Formats matter only where the output is large, and ten million only where memory could grow."""
    source = "otf2" if shape in JOBS else "rocpd"
    fits = shape in TRACED if work.source == "spool" else work.source == source
    if not fits or "full" in WORDS:
        return fits
    if size == "10m":
        return shape in ("threads", "late") and work.result in MAIN
    has_large_output = shape in ("distinct", "long", "late")
    return has_large_output or work.result in MAIN or (shape == "processes" and work.result == "query")


def beside_summary(size: str, cells: dict[Place, Cell]) -> Iterator[Row]:
    ratios = {
        (work, shape): cell.seconds / cells[summary].seconds
        for (work, shape), cell in cells.items()
        if work.result.startswith(("analyze", "report")) and (summary := (Work(work.source, "summary"), shape)) in cells
    }
    if ratios and size != "1k":
        print_matrix(f"time over that of summary, at {size}", ratios, ".2f")
        yield from worst(f"{size}, beside summary", ratios, TARGET_IN_SUMMARY, "times")


def rows(bench: Bench) -> Iterator[Row]:
    shapes, sizes = (*SHAPES, *SHAPES_FOR_ANALYSES), ("1k", "1m", "10m")
    return sweep(bench, shapes, sizes, keeps, offered=WORKS, measure=measure_shape, more_rows=beside_summary)
