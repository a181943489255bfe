"""the whole command, from launch to finished files"""

from collections.abc import Iterator
from functools import partial

from bench import ranges, yardsticks
from bench.harness import MILLION, Bench, Row

TARGETS = {"rocpd": 0.33, "csv": 0.15, "json": 0.15, "pftrace": 0.15, "otf2": 0.15}
START = "start and finish, with ten ranges"


def rows(bench: Bench) -> Iterator[Row]:
    count = bench.size(MILLION)
    kinds = {f"a million ranges to {kind}": kind for kind in TARGETS}
    cases = {work: partial(ranges.trace, bench, count, kind) for work, kind in kinds.items()}
    result, memory = bench.compare_runs(
        yardsticks.rows(bench), {START: partial(ranges.trace, bench, 10, "rocpd"), **cases}
    )
    yield result.row(START, 0.01)
    for work, kind in kinds.items():
        yield result.row(work, TARGETS[kind])
    yield memory
    for work, kind in kinds.items():
        yield from result.tenfold_rows(work, TARGETS[kind], ranges.trace(bench, 10 * count, kind))
