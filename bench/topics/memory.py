"""memory at a hundred million records, through the one format that holds them in a few gigabytes"""

from collections.abc import Iterator

from bench.arrivals import summarise
from bench.harness import MEMORY_TARGET_MB, MILLION, Bench, Row
from bench.shapes import Shape
from bench.sweep import from_spool


def rows(bench: Bench) -> Iterator[Row]:
    shape = Shape(bench, "usual", bench.size(100 * MILLION))
    cell = from_spool(shape, "otf2")
    yield Row("a spool to otf2", cell.peak_mb, MEMORY_TARGET_MB, "MB", f"{cell.seconds:.3g} s")

    run = summarise(bench, shape.path("otf2"), shape.records)
    yield Row("summary of that archive", run.peak_mb, MEMORY_TARGET_MB, "MB", f"{run.seconds:.3g} s")
