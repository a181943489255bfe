"""The plain ways of doing weft's jobs. Targets are ratios to these, so that they hold on any machine."""

from pathlib import Path

from bench.harness import MILLION, Bench, Yardstick
from tests.support.archives import otf2_flags

VIEWS = ("regions", "kernels", "memory_copies", "memory_allocations")


def pair(bench: Bench) -> Yardstick:
    """An Enter and a Leave written straight to libotf2, each with a clock_gettime."""
    program = bench.build("pair.c", *otf2_flags())
    count = bench.size(2 * MILLION)
    return Yardstick("PAIR", "ns", lambda: bench.run(program, bench.fresh_folder() / "archive", count).figure("ns"))


def rows(bench: Bench) -> Yardstick:
    """A million ranges stored as rocpd rows, with prepared statements in one transaction."""
    program = bench.build("rows.c", "-lsqlite3")
    count = bench.size(MILLION)
    return Yardstick("ROWS", "s", lambda: bench.run(program, bench.fresh_folder() / "rows.db", count).seconds)


def dump(bench: Bench, database: Path) -> Yardstick:
    """The sqlite3 shell printing a database's views of records as CSV."""
    command = ("sqlite3", "-readonly", "-csv", database, ".output /dev/null", *(f"SELECT * FROM {v}" for v in VIEWS))
    return Yardstick("DUMP", "s", lambda: bench.run(*command).seconds)
