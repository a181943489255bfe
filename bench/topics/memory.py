"""memory at a hundred million records, through the one format that holds them in a few gigabytes"""

from collections.abc import Iterator

from bench.arrivals import count_spans, expect
from bench.harness import MEMORY_TARGET_MB, MILLION, WEFT, Bench, Row
from bench.shapes import Shape
from bench.sweep import from_spool


def rows(bench: Bench) -> Iterator[Row]:
    shape = Shape(bench, "usual", bench.size(100 * MILLION))
    cell = from_spool(shape, "otf2")
    yield Row("a spool to otf2", cell.peak_mb, MEMORY_TARGET_MB, "MB", f"{cell.seconds:.3g} s")

    out = bench.fresh_folder()
    run = bench.run(WEFT, "summary", "-f", "csv", "-d", out, shape.path("otf2"))
    expect("summary", count_spans(bench, "summary", out), shape.records)
    yield Row("summary of that archive", run.peak_mb, MEMORY_TARGET_MB, "MB", f"{run.seconds:.3g} s")
