"""Hardware counters from a stand-in for rocprofiler-sdk, under the real HIP on simulated GPUs."""

from pathlib import Path

from . import amd, build, weft


def environment(version=(1, 0), gpus=1):
    """Installs that release in ./rocm."""
    macros = (f"-DMAJOR={version[0]}", f"-DMINOR={version[1]}")
    flags = ("-shared", "-fPIC", "-fno-exceptions", "-fno-threadsafe-statics")
    library = Path(f"rocm/lib/librocprofiler-sdk.so.{min(version[0], 1)}")
    if not library.exists():
        library.parent.mkdir(parents=True)
        library.symlink_to(build("rocprofiler_sdk.cpp", amd.HSA_HEADERS, *macros, *flags, name="librocprofiler-sdk.so"))
    register = build("rocprofiler_register.c", "-shared", "-fPIC")
    gpu = amd.environment(gpus, log="driver.log")
    return gpu | {"LD_PRELOAD": f"{gpu['LD_PRELOAD']}:{register}", "ROCM_PATH": Path("rocm").resolve()}


def count(*options, scene=("launches", 1, 10, 0), env=None, **more):
    """Traces a scene of gpu_work.hip into ./out_results.db."""
    program = amd.gpu_work()
    return weft(*options, "-o", "out", "--", program, *scene, env=env or environment(), **more)
