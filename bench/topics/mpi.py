"""what an MPI call costs, and what the calls of a real application add up to"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench import yardsticks
from bench.arrivals import count_rows, expect
from bench.harness import WEFT, Bench, Row
from tests.support.launchers import LAUNCHERS, melt

LAUNCHER = (*LAUNCHERS["openmpi"].split(), "-n")

# The shape, its calls, and the fewest ranges that they make.
CASES = {
    "call that does not communicate": ("ask", 1, 1),
    "call, in Irecv, Send and Wait": ("exchange", 3, 3),
    "call, in Irecv, Send and Wait, with a new tag each time": ("fresh-exchange", 3, 3),
    "call of Allreduce": ("reduce", 1, 1),
    "poll that finds nothing": ("poll", 1, 0),
}


def count_calls(folder: Path) -> int:
    return sum(count_rows(path, "rocpd_region") for path in folder.rglob("*.db"))


def added_ns(bench: Bench, shape: str, calls: int, ranges: int) -> float:
    count = bench.size(300_000 // calls)
    command = (bench.build("mpi_calls.c", compiler=("mpicc.openmpi", "-O2")), shape, count)
    plain = bench.run(*LAUNCHER, 1, *command)
    out = bench.fresh_folder()
    traced = bench.run(*LAUNCHER, 1, WEFT, "--mpi-trace", "-d", out, "--", *command)
    expect(shape, count_calls(out), count * ranges + 2, count * calls + 2)
    return (traced.figure("ns") - plain.figure("ns")) / calls


def lammps_row(bench: Bench, cost_ns: float) -> Row:
    command = (*melt(side=10, steps=bench.size(2000)), "-screen", "none")
    seconds = bench.run(*LAUNCHER, 2, *command).seconds
    out = bench.fresh_folder()
    bench.run(*LAUNCHER, 2, WEFT, "--mpi-trace", "-d", out, "--", *command)
    calls = count_calls(out) // 2
    return Row(
        "LAMMPS, 4,000 atoms", calls * cost_ns / seconds / 1e7, 1, "%", f"{calls} calls a rank in {seconds:.2f} s"
    )


def rows(bench: Bench) -> Iterator[Row]:
    result = bench.compare(yardsticks.pair(bench), {work: partial(added_ns, bench, *CASES[work]) for work in CASES})
    for work in CASES:
        yield result.row(work, 0.6)
    yield lammps_row(bench, result.medians["call, in Irecv, Send and Wait"])
