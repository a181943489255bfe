"""usage: python_ranges.py weft|nvtx block|decorator COUNT. Prints what a range adds to a loop, in nanoseconds."""

import importlib
import statistics
import sys
import time
from collections.abc import Callable

ROUNDS = 20  # in turns with the bare loop, since the machine's speed changes

package, form, count = sys.argv[1], sys.argv[2], int(sys.argv[3])
annotate = getattr(importlib.import_module(package), {"weft": "range", "nvtx": "annotate"}[package])


def nothing() -> None:
    pass


def block() -> None:
    with annotate("step"):
        pass


def call_ns(function: Callable[[], None]) -> float:
    start = time.thread_time_ns()
    for _ in range(count // ROUNDS):
        function()
    return (time.thread_time_ns() - start) * ROUNDS / count


annotated = block if form == "block" else annotate("step")(nothing)
print(f"ns={statistics.fmean(call_ns(annotated) - call_ns(nothing) for _ in range(ROUNDS))}")
