"""every reader and writer, on every shape of trace, from a thousand to ten million records"""

from collections.abc import Iterator

from bench.harness import Bench, Row
from bench.shapes import SHAPES
from bench.sweep import WORDS, Work, sweep

ONLY_ON_REQUEST = True

# At ten million, the readers that a shape goes through beside the spool's or rocpd's: those that it could hurt most.
READERS = {
    "distinct": ("otf2", "kineto"),
    "deep": ("csv",),
    "threads": ("otf2", "json"),
    "processes": ("nsys", "rpd"),
    "overlap": ("otf2", "nsys"),
    "streams": ("csv",),
    "long": ("csv", "json", "otf2", "kineto", "nsys", "rpd"),
    "shuffled": ("nsys",),
    "ties": ("json",),
}


def keeps(size: str, shape: str, work: Work) -> bool:
    """At ten million each writer has one reader, and each reader one writer, unless SWEEP says `full`."""
    if size != "10m" or "full" in WORDS:
        return True
    if work.source == "spool":
        return True
    if work.source == "rocpd":
        return work.result in (("pftrace", "merge", "package") if shape == "processes" else ("pftrace",))
    return work.result == "pftrace" and work.source in READERS.get(shape, ())


def rows(bench: Bench) -> Iterator[Row]:
    return sweep(bench, SHAPES, ("1k", "1m", "10m"), keeps)
