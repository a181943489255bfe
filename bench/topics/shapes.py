"""shapes of trace other than the usual one, each through the readers and writers that it could hurt most"""

from collections.abc import Iterator

from bench.harness import Bench, Row
from bench.shapes import SHAPES
from bench.sweep import Work, sweep

# Between them they have every reader and every writer, and the usual shape runs beside each.
HARDEST = {
    "distinct": ("spool > rocpd", "spool > json", "spool > otf2", "otf2 > csv", "rocpd > pftrace"),
    "deep": ("spool > pftrace", "csv > pftrace"),
    "threads": ("spool > otf2", "otf2 > csv"),
    "processes": ("spool > rocpd", "nsys > pftrace", "rocpd > pftrace", "rocpd > merge", "rocpd > package"),
    "overlap": ("spool > pftrace", "spool > otf2"),
    "streams": ("spool > csv", "spool > otf2"),
    "long": ("spool > json", "csv > pftrace", "json > pftrace", "kineto > pftrace", "rpd > pftrace", "rocpd > merge"),
    "shuffled": ("json > pftrace", "rocpd > pftrace"),
    "ties": ("rocpd > pftrace",),
    "piled": ("rocpd > pftrace", "rocpd > otf2"),
}


def is_hardest(_size: str, shape: str, work: Work) -> bool:
    return str(work) in HARDEST.get(shape, ())


def rows(bench: Bench) -> Iterator[Row]:
    return sweep(bench, SHAPES, ("1m",), is_hardest)
