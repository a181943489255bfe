"""The real HIP and HSA runtimes on simulated GPUs (tests/rig), or, with WEFT_AMD_HARDWARE=1, on this machine's own.

WEFT_HIP_LIB names the libamdhip64.so of another ROCm release than the system's.
"""

import functools
import os
import tempfile
from collections import namedtuple
from pathlib import Path

from . import BUILD, PROGRAMS, ROCTX, ROOT, build, run, weft

HARDWARE = os.environ.get("WEFT_AMD_HARDWARE") == "1"
HIP_LIB = os.environ.get("WEFT_HIP_LIB")
HSA_HEADERS = f"-I{Path(HIP_LIB).expanduser().parents[1] if HIP_LIB else '/usr'}/include/hsa"
FIRST_GPU_ID = 1000
OURS = "name NOT LIKE '__amd_rocclr%'"  # SQL that leaves out the kernels that HIP launches for itself

DriverKernel = namedtuple("DriverKernel", "gpu queue start end grid_x grid_y grid_z group_x group_y group_z lds")
DriverCopy = namedtuple("DriverCopy", "gpu queue start end size")
DriverBarrier = namedtuple("DriverBarrier", "gpu queue")

# A small gfx90a.
GPU_PROPERTIES = {
    "simd_count": 32,
    "simd_per_cu": 4,
    "array_count": 1,
    "simd_arrays_per_engine": 1,
    "cu_per_simd_array": 8,
    "max_waves_per_simd": 8,
    "wave_front_size": 64,
    "lds_size_in_kb": 64,
    "max_slots_scratch_cu": 32,
    "gfx_target_version": 90010,
    "vendor_id": 4098,
    "device_id": 29711,
    "num_sdma_engines": 2,
    "num_sdma_queues_per_engine": 8,
    "num_cp_queues": 24,
    "max_engine_clk_fcompute": 1700,
    "fw_version": 78,
    "capability": 8192,
}


def _write_properties(path, properties):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{key} {value}\n" for key, value in properties.items()))


def _write_node(folder, gpu_id, name, properties, **parts):
    _write_properties(folder / "properties", properties | {f"{kind}_count": len(parts[kind]) for kind in parts})
    (folder / "gpu_id").write_text(f"{gpu_id}\n")
    (folder / "name").write_text(f"{name}\n")
    for kind, items in parts.items():
        for number, item in enumerate(items):
            _write_properties(folder / kind / str(number) / "properties", item)


def _link(source, target):
    return {"type": 2, "node_from": source, "node_to": target, "weight": 20, "flags": 1}


def _write_topology(folder, gpus):
    _write_properties(folder / "system_properties", {"platform_oem": 0})
    (folder / "generation_id").write_text("1\n")
    _write_node(
        folder / "nodes/0",
        0,
        "",
        {"cpu_cores_count": 2, "simd_count": 0},
        mem_banks=[{"heap_type": 0, "size_in_bytes": 16 << 30, "width": 64}],
        caches=[],
        io_links=[_link(0, gpu + 1) for gpu in range(gpus)],
    )
    for gpu in range(gpus):
        first_simd = 0x80001000 + 0x1000 * gpu
        own = {"simd_id_base": first_simd, "drm_render_minor": 128 + gpu, "location_id": 256 * (gpu + 1)}
        _write_node(
            folder / f"nodes/{gpu + 1}",
            FIRST_GPU_ID + gpu,
            "aldebaran",
            GPU_PROPERTIES | own | {"unique_id": 0xABC0 + gpu},
            mem_banks=[{"heap_type": 1, "size_in_bytes": 4 << 30, "width": 4096, "mem_clk_max": 1600}],
            caches=[
                {"processor_id_low": first_simd, "level": level, "size": size, "cache_line_size": 64, "type": 9}
                for level, size in ((1, 16), (2, 8192))
            ],
            io_links=[_link(gpu + 1, 0)],
        )


@functools.cache
def _topology(gpus):
    folder = tempfile.TemporaryDirectory(prefix="weft-topology-")
    _write_topology(Path(folder.name), gpus)
    return folder


def environment(gpus: int = 1, log: str | None = None) -> dict[str, str]:
    """The variables under which a program, and weft, find that many simulated GPUs."""
    if HARDWARE:
        return {}
    return {
        "LD_PRELOAD": str(BUILD / "tests/librig.so"),
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        "RIG_TOPOLOGY": _topology(gpus).name,
        "RIG_GPUS": str(gpus),
    } | ({"RIG_LOG": str(Path(log).resolve())} if log else {})


def link_flags(library: str = "amdhip64") -> tuple[str, ...]:
    """Links to HIP, or to "hsa-runtime64", of the release under test."""
    if HARDWARE:
        rocm = os.environ.get("ROCM_PATH", "/opt/rocm")
        return (f"-I{rocm}/include", f"-L{rocm}/lib", f"-l{library}", f"-Wl,-rpath,{rocm}/lib")
    if not HIP_LIB:
        return (f"-l{library}",)
    folder = Path(HIP_LIB).expanduser().parent
    return (f"{folder}/lib{library}.so", f"-Wl,-rpath,{folder}", "-Wl,--allow-shlib-undefined")


# Debian's clang builds kernels without any of ROCm's device libraries.
SIMULATED_COMPILER = (
    *("clang++-14", "-x", "hip", "--offload-arch=gfx90a", "-nogpulib", "-nogpuinc", "-fhip-new-launch-api"),
    *("-D__HIP_PLATFORM_AMD__", "-DSIMULATED"),
)


def hip_program(source: str | Path, *flags: str, name: str | None = None) -> Path:
    """Builds a .hip file of tests/programs, which includes kernels.h. `flags` are for linking."""
    compiler = ("hipcc",) if HARDWARE else SIMULATED_COMPILER
    common = ("-O1", "-gdwarf-4", "-fPIC", f"-I{ROOT}/include", f"-I{PROGRAMS}")
    compiled = build(source, "-c", compiler=(*compiler, *common), name="program.o")
    return build(compiled, *link_flags(), *flags, name=name or (PROGRAMS / source).stem)


def gpu_work():
    return hip_program("gpu_work.hip", *ROCTX)


def hsa_work():
    return build("hsa_work.c", *ROCTX, *link_flags("hsa-runtime64"), "-ldl")


def trace_on_gpus(*command, options=("--kernel-trace",), gpus=1, env=None, **run_options):
    """Traces a command into ./out_results.db, and has the driver log into ./driver.log."""
    env = environment(gpus, log="driver.log") | (env or {})
    return weft(*options, "-o", "out", "--", *command, env=env, **run_options)


def run_on_gpus(*command, gpus=1, env=None, log="driver.log", **run_options):
    return run(*command, env=environment(gpus, log) | (env or {}), **run_options)


def driver_log(kind, log="driver.log"):
    """What the simulated GPUs finished, of one of the kinds above. Each queue's entries are in order."""
    word = kind.__name__.removeprefix("Driver").lower()
    lines = map(str.split, Path(log).read_text().splitlines())
    return [kind(*map(int, line[1:])) for line in lines if line[0] == word]
