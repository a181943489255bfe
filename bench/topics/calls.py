"""what tracing adds to a call of the real HIP or HSA runtime, on the simulated GPU"""

from collections.abc import Iterator
from functools import partial

from bench import yardsticks
from bench.arrivals import count_spans, expect
from bench.harness import WEFT, Bench, Row
from tests.support import amd

CALLS = 500_000
CALLS_TO_START = 500  # at most

# The program's mode, the option, and the target in PAIR.
CASES = {
    "hipGetDevice": ("query", "--hip-trace", 0.6),
    "hipMemcpyAsync: 5 arguments and its caller": ("copy", "--hip-trace", 0.6),
    "hipLaunchKernel: 6 arguments, its caller and an error": ("launch", "--hip-trace", 0.6),
    "hsa_signal_store_relaxed": ("signal", "--hsa-trace", 0.6),
    "hipMemcpyAsync, with new addresses each time": ("copy fresh", "--hip-trace", 0.6),
    "hipLaunchKernel, with three new arguments each time": ("launch fresh", "--hip-trace", 0.6),
    "hsa_signal_store_relaxed, with a new value each time": ("signal fresh", "--hsa-trace", 0.6),
    "hipGetDevice, when HIP is not traced": ("query", "--marker-trace", 0.1),
}


def added_ns(bench: Bench, mode: str, option: str) -> float:
    count, out = bench.size(CALLS), bench.fresh_folder()
    program = bench.build("calls.c", "-D__HIP_PLATFORM_AMD__", *amd.link_flags(), *amd.link_flags("hsa-runtime64"))
    traced = bench.run(WEFT, option, "-f", "csv", "-d", out, "--", program, count, *mode.split(), env=amd.environment())
    least = 0 if option == "--marker-trace" else count
    expect(f"calls, {mode}", count_spans(bench, "csv", out), least, least and least + CALLS_TO_START)
    return traced.figure("ns") - bench.run(program, count, *mode.split(), env=amd.environment()).figure("ns")


def rows(bench: Bench) -> Iterator[Row]:
    cases = {work: partial(added_ns, bench, mode, option) for work, (mode, option, _) in CASES.items()}
    result = bench.compare(yardsticks.pair(bench), cases)
    for work, (_, _, target) in CASES.items():
        yield result.row(work, target)
