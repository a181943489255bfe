"""analyze, beside summary of the same trace"""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.arrivals import RECORD_TABLES, count_rows, expect
from bench.harness import MEMORY_TARGET_MB, MILLION, WEFT, Bench, Row, Yardstick
from bench.process import Run
from bench.topics import convert, otf2, other_tools

TARGET_IN_SUMMARY = 2
RANKS = 64


def analyze(bench: Bench, trace: Path, events: int) -> Run:
    run = bench.run(WEFT, "analyze", "-f", "json", trace)
    expect(trace.name, json.loads(run.stdout)["events"], events)
    return run


def make_job(bench: Bench, calls: int) -> tuple[Path, int]:
    """Every call sends and receives a message, or is a collective."""
    rounds = max(bench.size(calls) // 2 // RANKS, 1)
    return otf2.generate(bench, RANKS, rounds), RANKS * (2 * rounds + 1)


def make_database(bench: Bench, records: int) -> tuple[Path, int]:
    database = convert.make_database(bench, bench.size(records))
    return database, count_rows(database, *RECORD_TABLES)


def beside_summary(
    bench: Bench, work: str, command: Callable[[Bench, Path, int], Run], trace: Path, events: int
) -> Row:
    yardstick = Yardstick("summary", "s", lambda: bench.run(WEFT, "summary", trace).seconds)
    return bench.compare(yardstick, {work: lambda: command(bench, trace, events).seconds}).row(work, TARGET_IN_SUMMARY)


def rows(bench: Bench) -> Iterator[Row]:
    yield beside_summary(bench, "a million Kineto events", analyze, *other_tools.make_kineto(bench, MILLION))
    makers = {"a million rocpd records": make_database, f"a million MPI calls of {RANKS} ranks, in OTF2": make_job}
    for work, make in makers.items():
        yield beside_summary(bench, work, analyze, *make(bench, MILLION))
        peak_mb = analyze(bench, *make(bench, 10 * MILLION)).peak_mb
        yield Row("  peak memory on ten times as many", peak_mb, MEMORY_TARGET_MB, "MB")
