"""what tracing CUDA costs the launching thread, beside a CUPTI client that discards its records"""

import importlib.util
import shutil
import sys
from collections.abc import Iterator
from functools import partial

from bench import yardsticks
from bench.arrivals import count_rows, expect
from bench.harness import ROOT, WEFT, Bench, Row
from tests.support import nvidia

KERNELS_PER_ROUND = 500
ROUNDS_OF_LAUNCHES = 100
HARDWARE_ROUNDS = 11
TORCH_STEPS = 200
MODES = {"plain": "kernel launch", "graph": "graph replay, per kernel"}


def launch_ns(bench: Bench, gpu: nvidia.Gpu, mode: str, *tracer: object, **env: str) -> float:
    program = gpu.program(ROOT / "bench/programs/cuda_launches.c")
    return bench.run(*tracer, program, mode, bench.size(ROUNDS_OF_LAUNCHES), env=gpu.environment() | env).figure("ns")


def bare_ns(bench: Bench, gpu: nvidia.Gpu, mode: str) -> float:
    client = bench.build("bare_cupti.c", "-shared", "-fPIC", *gpu.cupti_flags())
    return launch_ns(bench, gpu, mode, CUDA_INJECTION64_PATH=str(client))


def traced_ns(bench: Bench, gpu: nvidia.Gpu, mode: str) -> float:
    out = bench.fresh_folder()
    ns = launch_ns(bench, gpu, mode, WEFT, "--runtime-trace", "-d", out, "-o", "out", "--")
    kernels = count_rows(out / "out_results.db", "rocpd_kernel_dispatch")
    expect(f"kernels, {mode}", kernels, (bench.size(ROUNDS_OF_LAUNCHES) + 1) * KERNELS_PER_ROUND)
    return ns


def standby_ns(bench: Bench, gpu: nvidia.Gpu, mode: str) -> float:
    return launch_ns(bench, gpu, mode, WEFT, "--standby", "-d", bench.fresh_folder(), "--")


def paused_ns(bench: Bench, gpu: nvidia.Gpu, mode: str) -> float:
    return launch_ns(bench, gpu, mode, WEFT, "--runtime-trace", "--selected-regions", "-d", bench.fresh_folder(), "--")


def nsys_ns(bench: Bench, gpu: nvidia.Gpu, mode: str) -> float:
    options = ("--trace=cuda", "--cuda-graph-trace=node", "--sample=none", "--cpuctxsw=none")
    return launch_ns(bench, gpu, mode, "nsys", "profile", *options, "-o", bench.fresh_folder() / "out")


def hardware_rows(bench: Bench) -> Iterator[Row]:
    """A launch's time varies by a fifth from one process to the next, so there are many short runs."""
    gpu = nvidia.Hardware()
    ways = {"untraced": launch_ns, "standby": standby_ns, "paused": paused_ns, "bare": bare_ns, "weft": traced_ns}
    for mode, work in MODES.items():
        ns = bench.medians({way: partial(measure, bench, gpu, mode) for way, measure in ways.items()}, HARDWARE_ROUNDS)
        if shutil.which("nsys"):
            ns |= bench.medians({"nsys": partial(nsys_ns, bench, gpu, mode)}, 3)
        print(f"  {work}: " + ", ".join(f"{way} {value:.0f} ns" for way, value in ns.items()), flush=True)
        yield Row(f"{work}, on hardware", ns["weft"] / ns["bare"], 1.05, "bare clients", f"{ns['weft']:.0f} ns")


def torch_rows(bench: Bench) -> Iterator[Row]:
    command, steps = (sys.executable, ROOT / "bench/programs/torch_steps.py"), bench.size(TORCH_STEPS)
    kernels = {}

    def profiled_ms() -> float:
        run = bench.run(*command, "profiler", steps)
        kernels["profiler"] = int(run.figure("kernels"))
        return run.figure("ms")

    def traced_ms() -> float:
        out = bench.fresh_folder()
        ms = bench.run(WEFT, "-d", out, "-o", "out", "--", *command, "plain", steps).figure("ms")
        timed = "kernels WHERE start > (SELECT start FROM regions WHERE name = 'timed')"
        expect("PyTorch's kernels", count_rows(out / "out_results.db", timed), kernels["profiler"])
        return ms

    ways = {"untraced": lambda: bench.run(*command, "plain", steps).figure("ms")}
    ms = bench.medians(ways | {"torch.profiler": profiled_ms, "weft": traced_ms})
    print("  a PyTorch step: " + ", ".join(f"{way} {value:.2f} ms" for way, value in ms.items()), flush=True)
    added = ms["weft"] - ms["untraced"]
    ratio = added / (ms["torch.profiler"] - ms["untraced"])
    yield Row("time added to a PyTorch step", ratio, 0.5, "torch.profilers", f"{added:.2f} ms")


def stand_in_rows(bench: Bench) -> Iterator[Row]:
    """The stand-in makes no records of calls, so all that weft does for one counts against it."""
    ways = {"bare": bare_ns, "weft": traced_ns}
    cases = {f"{way} {mode}": partial(ways[way], bench, nvidia.StandIn(), mode) for mode in MODES for way in ways}
    result = bench.compare(yardsticks.pair(bench), cases)
    for (mode, work), target in zip(MODES.items(), (5, 2)):
        added = result.medians[f"weft {mode}"] - result.medians[f"bare {mode}"]
        yield result.row(f"{work}, weft's share, on the stand-in", target, added)
    print("  on hardware (target: 1.05 of a bare client): not measured, for want of an NVIDIA GPU", flush=True)


def rows(bench: Bench) -> Iterator[Row]:
    yield from hardware_rows(bench) if nvidia.has_gpu() else stand_in_rows(bench)
    if nvidia.has_gpu() and importlib.util.find_spec("torch"):
        yield from torch_rows(bench)
