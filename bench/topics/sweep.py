"""every reader and writer, on every shape of trace, from a thousand to ten million records"""

from collections.abc import Iterator

from bench.harness import Bench, Row
from bench.shapes import SHAPES
from bench.sweep import WORDS, Work, sweep
from bench.topics.shapes import is_hardest

ONLY_ON_REQUEST = True


def keeps(size: str, shape: str, work: Work) -> bool:
    """Unless SWEEP says `full`, the slowest cells are left out where other cells have their reader and writer."""
    if size == "1k" or "full" in WORDS or is_hardest(size, shape, work):
        return True
    if size == "10m":
        return False
    return shape != "processes" or work.source in ("launch", "spool") or work.result == "pftrace"


def rows(bench: Bench) -> Iterator[Row]:
    return sweep(bench, SHAPES, ("1k", "1m", "10m"), keeps)
