"""each reader and each writer once, on shapes of trace other than the usual one"""

from collections.abc import Iterator

from bench.harness import Bench, Row
from bench.shapes import SHAPES
from bench.sweep import Work, sweep

PAIRS = (
    Work("spool", "json"),
    Work("spool", "otf2"),
    Work("csv", "rocpd"),
    Work("json", "pftrace"),
    Work("otf2", "csv"),
    Work("kineto", "otf2"),
    Work("nsys", "csv"),
    Work("rpd", "pftrace"),
    Work("rocpd", "pftrace"),
)


def rows(bench: Bench) -> Iterator[Row]:
    # The topic `growth` has many processes, which are slow to make.
    shapes = [shape for shape in SHAPES if shape != "processes"]
    return sweep(bench, shapes, ("1m",), lambda _size, _shape, work: work in PAIRS)
