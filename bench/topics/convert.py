"""convert and summary, on a rocpd database"""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench import ranges, yardsticks
from bench.arrivals import RECORD_TABLES, count_rows, count_spans, expect
from bench.harness import MILLION, ROOT, WEFT, Bench, Row
from bench.process import Run

# A database that rocprofv3 wrote on a GPU and a tool that repeats its records, where they lie beside the repository.
REAL_DATABASE = ROOT.parent / "shared/data/public/rocm-learning/13142_results.db"
GROW = ROOT.parent / "shared/tools/grow-rocpd"

# The kind of output, and the target in DUMP.
CASES = {
    "summary of a million records": ("summary", 0.25),
    "a million records to csv": ("csv", 0.25),
    "a million records to pftrace": ("pftrace", 0.4),
    "a million records to otf2": ("otf2", 0.4),
}


def make_database(bench: Bench, records: int) -> Path:
    database = bench.fresh_folder("in") / "in.db"
    if GROW.exists():
        copies = round(records / count_rows(REAL_DATABASE, *RECORD_TABLES))
        bench.run(sys.executable, GROW, REAL_DATABASE, database, copies)
    else:
        ranges.trace(bench, records)
        next((bench.folder / "out").rglob("*.db")).rename(database)
    # Or its write-back would compete with the first measurements.
    bench.run("sync", database)
    return database


def convert(bench: Bench, database: Path, kind: str) -> Run:
    out = bench.fresh_folder()
    command = ("summary", "-f", "csv") if kind == "summary" else ("convert", "-f", kind)
    run = bench.run(WEFT, *command, "-d", out, "-i", database)
    records = count_rows(database, *RECORD_TABLES)
    # A timeline may show allocations as a counter instead of as spans.
    optional = count_rows(database, "rocpd_memory_allocate") if kind in ("pftrace", "otf2") else 0
    expect(kind, count_spans(bench, kind, out), records - optional, records)
    return run


def rows(bench: Bench) -> Iterator[Row]:
    print("  the records are", "a real GPU run's, repeated" if GROW.exists() else "ranges that weft traced")
    database = make_database(bench, bench.size(MILLION))
    cases = {work: partial(convert, bench, database, kind) for work, (kind, _) in CASES.items()}
    result, memory = bench.compare_runs(yardsticks.dump(bench, database), cases)
    for work, (_, target) in CASES.items():
        yield result.row(work, target)
    yield memory

    larger = make_database(bench, bench.size(10 * MILLION))
    for work, (kind, target) in CASES.items():
        yield from result.tenfold_rows(work, target, convert(bench, larger, kind))
