"""what tracing OpenCL adds to the calling thread, on PoCL"""

from collections.abc import Iterator
from functools import partial

from bench import yardsticks
from bench.arrivals import count_spans, expect
from bench.harness import WEFT, Bench, Row
from bench.process import Run
from tests.support import opencl

ROUNDS = 100
EVENTS_PER_ROUND = {"calls": 10_000, "fresh-calls": 10_000, "launches": 500, "instant-launches": 500}
SETUP_CALLS = 9

# The program's mode, that of the untraced run, and the target in PAIR.
CASES = {
    "OpenCL call, with its arguments": ("calls", "calls", 0.6),
    "OpenCL call, with arguments that never repeat": ("fresh-calls", "fresh-calls", 0.6),
    "OpenCL kernel launch, over one in a profiling queue": ("launches", "timed-launches", 5),
}


def run(bench: Bench, mode: str, *tracer: object, rounds: int = ROUNDS) -> Run:
    program = bench.build("opencl_calls.c", "-lOpenCL")
    return bench.run(*tracer, program, mode, bench.size(rounds), env=opencl.ENVIRONMENT)


def trace(bench: Bench, mode: str, rounds: int = ROUNDS) -> Run:
    out, is_calls = bench.fresh_folder(), mode.endswith("calls")
    option = "--opencl-trace" if is_calls else "--kernel-trace"
    traced = run(bench, mode, WEFT, option, "-f", "csv", "-d", out, "--", rounds=rounds)
    events = bench.size(rounds) * EVENTS_PER_ROUND[mode] + (SETUP_CALLS if is_calls else 0)
    expect(f"OpenCL {mode}", count_spans(bench, "csv", out), events)
    return traced


def added_ns(bench: Bench, mode: str, base: str) -> float:
    return trace(bench, mode).figure("ns") - run(bench, base).figure("ns")


def memory_row(bench: Bench) -> Row:
    run(bench, "instant-launches", rounds=1)  # compiles the kernel, which takes more memory than the rest
    added_kb = trace(bench, "instant-launches", 2000).figure("peak_kb") - run(bench, "instant-launches").figure(
        "peak_kb"
    )
    return Row("memory added by a million launches", added_kb / 1024, 5, "MB")


def rows(bench: Bench) -> Iterator[Row]:
    cases = {work: partial(added_ns, bench, mode, base) for work, (mode, base, _) in CASES.items()}
    result = bench.compare(yardsticks.pair(bench), cases)
    for work, (_, _, target) in CASES.items():
        yield result.row(work, target)
    yield memory_row(bench)
