"""What runs inside the traced program is a guest: it brings no libraries and shows only its entry points."""

import re

import pytest

from support import BUILD, run

# Before glibc 2.34, threads and dlopen are separate parts of it.
C_LIBRARY = re.compile(r"libc\.so|libpthread\.so|libdl\.so|ld-linux")
ROCTX = r"roctx(MarkA|Range(PushA|Pop|StartA|Stop)|GetThreadId|Profiler(Pause|Resume)|Name\w+)"
ENTRY_POINTS = {
    "lib/libweft-roctx.so": [ROCTX],
    "lib/weft/libweft-probes.so": [
        ROCTX,
        "dlsym|dlclose|__gmon_start__|__asan_default_options",
        "ompt_start_tool",
        "cu(da)?Profiler(Start|Stop)",
        "exec(l|le|lp|v|ve|vp|vpe|veat)|fexecve|posix_spawnp?|system|popen",
        "weft_opencl_attach|weft_counters_configure",
        "InitializeInjection(Nvtx2|NvtxExtension)?",
        "weft_snapshot|weft_traces_markers|weft_pop_at",
        "clGetLayerInfo|clInitLayer",
        r"(_Z\d+|__)?(hip|nccl)\w+@(hip_\d\.\d|WEFT_UNVERSIONED)",  # one "@": dlsym() does not see them
        r"P?MPI_\w+@WEFT_UNVERSIONED",
        r"__tgt_\w+@VERS1\.0",
        "OnLoad|OnUnload|HSA_AMD_TOOL_PRIORITY|rocprofiler_register_library_api_table|_exit|_Exit",
    ],
}


@pytest.mark.parametrize("library", ENTRY_POINTS)
def test_it_depends_on_libc_alone(library):
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "--dynamic", BUILD / library).stdout)
    assert needed
    assert [name for name in needed if not C_LIBRARY.match(name)] == []


@pytest.mark.parametrize("library", ENTRY_POINTS)
def test_it_exports_only_its_entry_points(library):
    symbols = [line.split() for line in run("nm", "--dynamic", "--defined-only", BUILD / library).stdout.splitlines()]
    names = [name for _, kind, name in symbols if kind != "A"]  # those are the names of versions
    assert len([name for name in names if re.fullmatch(ROCTX, name)]) == 12
    assert [name for name in names if not re.fullmatch("|".join(ENTRY_POINTS[library]), name)] == []
