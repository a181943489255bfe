"""what ranges cost in shapes that strain a recorder, over the usual shape"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from bench.arrivals import count_spans, expect
from bench.harness import ROCTX, WEFT, Bench, Row, Yardstick
from bench.process import Run

RANGES = 400_000
USUAL_NAME_BYTES = 16
SHAPE_TARGET = 3
SPOOL_TARGET_BYTES = 24
KEEP_LAST = ("--keep-last", "16M")


@dataclass(frozen=True)
class Shape:
    """As programs/range_shapes.c knows it."""

    name: str
    size: int
    ranges: int = RANGES
    options: tuple[str, ...] = ()

    @property
    def weight(self) -> int:
        """The bytes that the program hands over for a range, in usual ones."""
        return self.size // USUAL_NAME_BYTES if self.name == "long" else 1


USUAL = Shape("names", 8)
SHAPES = {
    "3,000 names in no order": Shape("shuffled", 3000),
    "all names distinct": Shape("names", RANGES),
    "names of 4,096 bytes, for each 16": Shape("long", 4096, RANGES // 100),
    "within 10,000 open ranges": Shape("deep", 10_000),
    "1,000 started ranges open at once": Shape("started", 1000),
    "1,000 started ranges open at once, flight recorder": Shape("started", 1000, RANGES // 2, KEEP_LAST),
    "within 250 open ranges, flight recorder": Shape("deep", 250, options=KEEP_LAST),
}
SPOOL_SHAPES = {
    "3,000 names in no order": SHAPES["3,000 names in no order"],
    "1,000 started ranges open at once": SHAPES["1,000 started ranges open at once"],
    "a new thread for every 100 ranges": Shape("brief", RANGES // 100),
}

# Each makes ten ranges, so nearly all that is added is for joining the run.
NEWCOMERS = {
    "one of 1,000 threads that live at once": Shape("threads", 1000, 10_000),
    "one of 1,000 threads that come and go": Shape("brief", 1000, 10_000),
    "one of 200 forked processes": Shape("processes", 200, 2000),
}


def run(bench: Bench, shape: Shape, is_traced: bool) -> Run:
    ranges, size = bench.size(shape.ranges), shape.size if shape.name == "long" else bench.size(shape.size)
    command = (bench.build("range_shapes.c", *ROCTX), shape.name, ranges, size)
    if not is_traced:
        return bench.run(*command)
    out = bench.fresh_folder()
    traced = bench.run(WEFT, "--marker-trace", *shape.options, "-f", "csv", "-d", out, "--", *command)
    expect(shape.name, count_spans(bench, "csv", out), ranges)
    return traced


def untraced_ns(bench: Bench, shape: Shape) -> float:
    return run(bench, shape, is_traced=False).figure("ns")


def added_ns(bench: Bench, shape: Shape) -> float:
    return (run(bench, shape, is_traced=True).figure("ns") - untraced_ns(bench, shape)) / shape.weight


def newcomer_row(bench: Bench, work: str, shape: Shape) -> Row:
    medians = bench.medians({"own": partial(untraced_ns, bench, shape), "added": partial(added_ns, bench, shape)})
    added_us = medians["added"] * shape.ranges / shape.size / 1000
    return Row(
        f"{work}, over its own cost", medians["added"] / medians["own"], SHAPE_TARGET, "times", f"{added_us:.3g} us"
    )


def rows(bench: Bench) -> Iterator[Row]:
    usual = Yardstick("USUAL", "ns", partial(added_ns, bench, USUAL))
    result = bench.compare(usual, {work: partial(added_ns, bench, shape) for work, shape in SHAPES.items()})
    for work in SHAPES:
        yield result.row(work, SHAPE_TARGET)
    for work, shape in NEWCOMERS.items():
        yield newcomer_row(bench, work, shape)
    for work, shape in SPOOL_SHAPES.items():
        spool_bytes = run(bench, shape, is_traced=True).figure("spool_bytes") / bench.size(shape.ranges)
        yield Row(f"spool per range, {work}", spool_bytes, SPOOL_TARGET_BYTES, "bytes")
