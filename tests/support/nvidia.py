"""Builds and starts CUDA programs: on the stand-in with NVIDIA's packages from scripts/setup, or on a real GPU."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from . import build, linked_to, trace
from .tools import find_tool

Flags = tuple[object, ...]


def package(path: str) -> Path:
    return find_tool(f"cuda/lib/python*/site-packages/nvidia/{path}")


def cupti_folder(major: int) -> Path:
    return package({12: "cuda_cupti", 13: "cu13"}[major])


def headers(major: int = 13) -> Flags:
    return ("-isystem", cupti_folder(major) / "include", "-isystem", package("cu13/include"))


def newest_records(include):
    """Compiler flags that name the newest version of each record in a CUPTI's headers."""
    text = (Path(include) / "cupti_activity.h").read_text()
    for kind in ("Kernel", "Memcpy", "MemcpyPtoP", "Memset", "Memory"):
        version = max(map(int, re.findall(rf"^}} CUpti_Activity{kind}(\d+);", text, re.M)))
        yield f"-D{kind.upper()}=CUpti_Activity{kind}{version}"


@dataclass(frozen=True)
class StandIn:
    """tests/programs/cuda_stand_in.c, with the records of one CUDA release. It is its own CUPTI."""

    major: int = 13
    is_real = False

    def driver(self) -> Path:
        real = f'-DREAL_CUPTI="{cupti_folder(self.major)}/lib/libcupti.so.{self.major}"'
        flags = ("-shared", "-fPIC", "-Wl,-soname,libcuda.so.1,-Bsymbolic", real, *headers(self.major), "-ldl")
        return build("cuda_stand_in.c", *flags, name="libcuda.so.1")

    def program(self, source: Path | str = "cuda_work.c") -> Path:
        return build(source, *headers(), StandIn().driver(), "-ldl")

    def environment(self) -> dict[str, str]:
        return {"WEFT_CUPTI": str(self.driver()), "LD_LIBRARY_PATH": str(self.driver().parent)}

    def cupti_flags(self) -> Flags:
        return (*headers(self.major), *linked_to(self.driver()))


@dataclass(frozen=True)
class Hardware:
    """The machine's own GPU, and the toolkit of the nvcc on the PATH."""

    is_real = True

    def toolkit(self) -> Path:
        return Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").resolve().parents[1]

    def program(self, source: Path | str = "cuda_work.c") -> Path:
        # Not every toolkit has a stub of the driver to link to.
        stub = build("cuda_driver_stub.c", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", name="libcuda.so")
        nvcc = ("nvcc", "-O2", "-arch=native", "-x", "cu")
        return build(source, f"-L{stub.parent}", "-lcuda", "-ldl", compiler=nvcc)

    def environment(self) -> dict[str, str]:
        return {"CUDA_HOME": str(self.toolkit())}

    def cupti_flags(self) -> Flags:
        roots = (self.toolkit(), self.toolkit() / "extras/CUPTI")
        folders = [
            flag for root in roots for flag in (f"-I{root}/include", f"-L{root}/lib64", f"-Wl,-rpath,{root}/lib64")
        ]
        return (*folders, "-lcupti")


Gpu = StandIn | Hardware


@cache
def has_gpu() -> bool:
    listing = shutil.which("nvidia-smi") and subprocess.run(["nvidia-smi", "-L"], capture_output=True, check=False)
    return bool(listing and listing.returncode == 0)


def trace_scene(gpu, *scene, options=("--kernel-trace",), env=None, **more):
    return trace(gpu.program(), *scene, options=options, env=gpu.environment() | (env or {}), **more)
