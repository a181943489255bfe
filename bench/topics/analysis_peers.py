"""analyze, beside HolisticTraceAnalysis and the OTF2 bindings that Pipit reads with; installs both from PyPI"""

import json
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.harness import MILLION, ROOT, WEFT, Bench, Row
from bench.process import BenchError, Run
from bench.topics import analyze, other_tools
from tests.support.tools import find_tool

TARGET = 1 / 20


def run_peer(bench: Bench, tool: str, path: Path) -> Run:
    return bench.run(find_tool("analysis-peers/bin/python"), ROOT / "bench/programs/analysis_peers.py", tool, path)


def run_weft(bench: Bench, path: Path) -> tuple[float, Any]:
    command = (WEFT, "analyze", "-f", "json", path)
    seconds = bench.medians({"weft": lambda: bench.run(*command).seconds})["weft"]
    return seconds, json.loads(bench.run(*command).stdout)


def check(peer: Run, name: str, ours: float, tolerance: float) -> None:
    if not math.isclose(peer.figure(name), ours, rel_tol=tolerance):
        raise BenchError(f"{name} is {ours} by weft, but {peer.figure(name)} by its peer")


def row(work: str, unit: str, seconds: float, peer: Run) -> Row:
    print(f"  {unit} takes {peer.figure('seconds'):.3g} s and {peer.peak_mb:.0f} MB, in one run")
    return Row(work, seconds / peer.figure("seconds"), TARGET, unit, f"{seconds:.3g} s")


def rows(bench: Bench) -> Iterator[Row]:
    if bench.trial:
        print("  left out of a trial run, which installs nothing")
        return
    bench.run(os.environ.get("WEFT_SETUP", ROOT / "scripts/setup"), "analysis-peers")
    trace, _ = other_tools.make_kineto(bench, MILLION // 2)
    peer = run_peer(bench, "hta", trace.parent)
    seconds, result = run_weft(bench, trace)
    # It cuts each kernel, of 25 us on average, to whole microseconds.
    check(peer, "busy_ns", result["devices"][0]["busy_ns"], 0.05)
    yield row("half a million Kineto events", "HTA", seconds, peer)

    archive, _ = analyze.make_job(bench, MILLION // 4)
    peer = run_peer(bench, "otf2", archive)
    seconds, result = run_weft(bench, archive)
    check(peer, "bytes", sum(cell["bytes"] for cell in result["messages"]), 0)
    check(peer, "mpi_ns", sum(call["self_ns"] for call in result["host"] if call["category"] == "MPI_API"), 0.001)
    yield row("a quarter of a million MPI calls, in OTF2", "otf2", seconds, peer)
