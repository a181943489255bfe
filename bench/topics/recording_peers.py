"""a push and a pop, beside uftrace and LTTng-UST where they are installed"""

import shutil
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from bench import ranges, yardsticks
from bench.arrivals import count_text, expect
from bench.harness import ROCTX, ROOT, ROUNDS, Bench, Row

RANGES = 300_000
PROGRAMS = ROOT / "bench/programs"
TARGET = 0.5


class Cost(NamedTuple):
    ns: float  # added to the thread for a range
    size: float  # bytes that it records for a range
    seconds: float  # from the launch until all ranges are in a file of text


def arguments(bench: Bench) -> tuple[int, int, str]:
    return bench.size(RANGES), 1, "literal"


def folder_bytes(folder: Path, pattern: str) -> int:
    return sum(path.stat().st_size for path in folder.rglob(pattern))


def write_text(bench: Bench, line_part: bytes, *command: object) -> float:
    """Runs a tool that prints a trace, and checks that it has a line for each range."""
    run = bench.run("sh", "-c", '"$@" >out/text', "sh", *command)
    expect(str(command[0]), count_text(bench.folder / "out/text", line_part), bench.size(RANGES))
    return run.seconds


def weft(bench: Bench) -> Cost:
    run = ranges.trace(bench, bench.size(RANGES), "csv")
    return Cost(run.figure("ns"), run.figure("spool_bytes") / bench.size(RANGES), run.seconds)


def uftrace(bench: Bench) -> Cost:
    data = bench.fresh_folder() / "data"
    program = bench.build("uftrace_ranges.c", *ROCTX)
    run = bench.run("uftrace", "record", "--no-libcall", "--no-event", "-d", data, program, *arguments(bench))
    seconds = run.seconds + write_text(bench, b"range();", "uftrace", "replay", "-d", data)
    return Cost(run.figure("ns"), folder_bytes(data, "*.dat") / bench.size(RANGES), seconds)


def lttng(bench: Bench) -> Cost:
    """The time to start the daemon and set up its session is left out."""
    data = bench.fresh_folder() / "data"
    program = bench.build("lttng_ranges.c", *ROCTX, "-llttng-ust")
    run = bench.run(PROGRAMS / "lttng_record.sh", data, program, *arguments(bench))
    seconds = run.figure("recording_ns") / 1e9 + write_text(bench, b" ranges:push:", "babeltrace2", data)
    expect("LTTng's pops", count_text(bench.folder / "out/text", b" ranges:pop:"), bench.size(RANGES))
    return Cost(run.figure("ns"), folder_bytes(data, "channel_*") / bench.size(RANGES), seconds)


def installed_peers() -> dict[str, Callable[[Bench], Cost]]:
    peers: dict[str, Callable[[Bench], Cost]] = {}
    if shutil.which("uftrace"):
        peers["uftrace"] = uftrace
    else:
        print("  uftrace is left out: install uftrace")
    if shutil.which("lttng-sessiond") and shutil.which("babeltrace2") and shutil.which("lttng-gen-tp"):
        peers["LTTng"] = lttng
    else:
        print("  LTTng is left out: install lttng-tools, liblttng-ust-dev and babeltrace2")
    return peers


def rows(bench: Bench) -> Iterator[Row]:
    peers = installed_peers()
    if not peers:
        return
    pair, tracers = yardsticks.pair(bench), {"weft": weft, **peers}
    samples: dict[str, list[Cost]] = {name: [] for name in tracers}
    pair_ns = []
    for _ in range(1 if bench.trial else ROUNDS):
        pair_ns.append(pair.measure())
        untraced_ns = bench.run(ranges.program(bench), *arguments(bench)).figure("ns")
        for name, measure in tracers.items():
            cost = measure(bench)
            samples[name].append(cost._replace(ns=cost.ns - untraced_ns))
    costs = {name: Cost(*map(statistics.median, zip(*taken))) for name, taken in samples.items()}
    for name, cost in costs.items():
        in_pairs = cost.ns / statistics.median(pair_ns)
        print(f"  {name}: {cost.ns:.3g} ns ({in_pairs:.2f} PAIR), {cost.size:.3g} bytes, {cost.seconds:.3g} s to text")
    works = {"time added for a range": "ns", "bytes recorded for a range": "bytes", "from launch to text": "s"}
    for name in peers:
        for (work, unit), ours, theirs in zip(works.items(), costs["weft"], costs[name], strict=True):
            yield Row(work, ours / theirs, TARGET, name, f"{ours:.3g} {unit}")
