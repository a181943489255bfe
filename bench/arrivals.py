"""Counts the events in weft's outputs, quickly enough to do so after every run and without weft's own readers."""

import csv
import sqlite3
from contextlib import closing
from pathlib import Path

from bench.harness import WEFT, Bench
from bench.process import BenchError, Run
from tests.support.archives import otf2_flags

RECORD_TABLES = ("rocpd_region", "rocpd_kernel_dispatch", "rocpd_memory_copy", "rocpd_memory_allocate")


def count_rows(database: Path, *tables: str) -> int:
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as connection:
        return sum(connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in tables)


def count_text(path: Path, text: bytes) -> int:
    count, carried = 0, b""
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            block = carried + block
            count += block.count(text)
            carried = block[len(block) - len(text) + 1 :]
    return count


def count_calls(path: Path) -> int:
    with path.open(newline="") as file:
        return sum(int(row["Calls"]) for row in csv.DictReader(file))


def count_spans(bench: Bench, kind: str, folder: Path) -> int:
    """The spans in a folder's files of one format, or in its CSV summaries for the kind "summary"."""
    match kind:
        case "rocpd":
            return sum(count_rows(path, *RECORD_TABLES) for path in folder.rglob("*.db"))
        case "csv":
            return sum(count_text(path, b"\n") - 1 for path in folder.rglob("*_trace.csv"))
        case "json":
            return sum(count_text(path, b'"start_timestamp":') for path in folder.rglob("*.json"))
        case "summary":
            return sum(count_calls(path) for path in folder.rglob("*_summary.csv"))
        case _:
            counter = bench.build(f"count_{kind}.c", *otf2_flags())
            return sum(int(bench.run(counter, path).stdout) for path in folder.rglob(f"*.{kind}"))


def expect(what: str, arrived: int, least: int, most: int | None = None) -> None:
    if not least <= arrived <= (least if most is None else most):
        raise BenchError(f"{what}: {arrived} events arrived, of {least}")


def summarise(bench: Bench, trace: Path, spans: int) -> Run:
    """Runs `weft summary`, which must account for all of a trace's spans."""
    out = bench.fresh_folder()
    run = bench.run(WEFT, "summary", "-f", "csv", "-d", out, "-i", trace)
    expect(f"summary of {trace.name}", count_spans(bench, "summary", out), spans)
    return run
