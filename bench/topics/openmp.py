"""what an OpenMP callback costs, and what the callbacks of real applications add up to"""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from bench import yardsticks
from bench.arrivals import count_rows, expect
from bench.harness import WEFT, Bench, Row
from bench.process import BenchError
from tests.support.openmp import LLVM_LIB

CLANG = ("clang-19", "-O2", "-fopenmp", f"-L{LLVM_LIB}")

# The shape, its threads, its repetitions, and the callbacks that a repetition makes on all threads together.
CASES = {
    "callback, in loops": ("loops", 1, 200_000, 2),
    "callback, in loops, two threads": ("loops", 2, 100_000, 6),
    "callback, in locks": ("locks", 1, 120_000, 3),
    "callback, in parallel regions": ("regions", 1, 100_000, 4),
    "callback, in parallel regions, two threads": ("regions", 2, 50_000, 14),
    "callback, in barriers, two threads": ("barriers", 2, 100_000, 8),
}
SETUP_CALLBACKS = 50

# Otherwise both threads may start on one core, which costs more than all their callbacks.
BOUND = {"OMP_PROC_BIND": "true"}

WATER = """#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
water
[ molecules ]
"""
DYNAMICS = "nsteps = {}\ndt = 0.001\ncoulombtype = PME\ngen-vel = yes\ngen-seed = 1\n"


def count_callbacks(folder: Path) -> int:
    return sum(2 * count_rows(path, "rocpd_region") + count_rows(path, "rocpd_sample") for path in folder.rglob("*.db"))


def added_ns(bench: Bench, shape: str, threads: int, count: int, callbacks: int, over_tool: bool = True) -> float:
    count = bench.size(count)
    command = (bench.build("openmp_events.c", compiler=CLANG), shape, count, threads)
    tool = bench.build("empty_tool.c", "-shared", "-fPIC", compiler=CLANG)
    plain = bench.run(*command, env=BOUND | ({"OMP_TOOL_LIBRARIES": str(tool)} if over_tool else {}))
    out = bench.fresh_folder()
    traced = bench.run(WEFT, "--ompt-trace", "-d", out, "--", *command, env=BOUND)
    expect(shape, count_callbacks(out), count * callbacks, count * callbacks + SETUP_CALLBACKS)
    return (traced.figure("ns") - plain.figure("ns")) * threads / callbacks


def application_row(bench: Bench, name: str, command: Sequence[object], result: str, cost_ns: float) -> Row:
    """All threads' callbacks count, as if they came one after another."""
    seconds = bench.run(*command).seconds
    usual = (bench.folder / result).read_bytes()
    (bench.folder / result).unlink()
    out = bench.fresh_folder()
    bench.run(WEFT, "--openmp-runtime", "llvm", "-d", out, "--", *command)
    callbacks = count_callbacks(out)
    if not callbacks or (bench.folder / result).read_bytes() != usual:
        raise BenchError(f"{name} gave another result under weft, or no events")
    return Row(name, callbacks * cost_ns / seconds / 1e7, 1, "%", f"{callbacks} callbacks in {seconds:.2f} s")


def imagemagick_row(bench: Bench, cost_ns: float) -> Row:
    size = f"{400 if bench.trial else 2500}%"
    command = ("convert", "rose:", "-resize", size, "-blur", "0x4", "-rotate", "15", "-sharpen", "0x2", "rose.ppm")
    return application_row(bench, "ImageMagick, filtering a picture", command, "rose.ppm", cost_ns)


def gromacs_row(bench: Bench, cost_ns: float) -> Row:
    (bench.folder / "topol.top").write_text(WATER)
    (bench.folder / "grompp.mdp").write_text(DYNAMICS.format(bench.size(500)))
    bench.run("gmx", "solvate", "-cs", "spc216", "-box", 4, "-o", "conf.gro", "-p", "topol.top")
    bench.run("gmx", "grompp")
    command = ("gmx", "-nobackup", "mdrun", "-ntmpi", 1, "-ntomp", 2, "-pin", "off", "-reprod")
    return application_row(bench, "GROMACS, 2,165 water molecules", command, "confout.gro", cost_ns)


def rows(bench: Bench) -> Iterator[Row]:
    cases = {work: partial(added_ns, bench, *case) for work, case in CASES.items()}
    whole_cost = partial(added_ns, bench, *CASES["callback, in parallel regions, two threads"], over_tool=False)
    result = bench.compare(yardsticks.pair(bench), {**cases, "over no tool": whole_cost})
    for work in CASES:
        yield result.row(work, 0.35)
    yield imagemagick_row(bench, result.medians["over no tool"])
    yield gromacs_row(bench, result.medians["over no tool"])
