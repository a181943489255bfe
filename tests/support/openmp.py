"""Builds OpenMP programs, and reads their events."""

import json
from collections import namedtuple

from . import build, query

LLVM_LIB = "/usr/lib/llvm-19/lib"
CLANG = ("clang-19", "-O1", "-g", "-fopenmp", "-D_GNU_SOURCE", f"-L{LLVM_LIB}")
GCC = ("gcc", "-O1", "-g", "-fopenmp", "-D_GNU_SOURCE")
OFFLOAD = ("-fopenmp-targets=x86_64-pc-linux-gnu", f"-Wl,-rpath,{LLVM_LIB}")
LIBRARY = ("-shared", "-fPIC")

# More threads than processors must not spin, nor be cut down.
ENVIRONMENT = {"OMP_WAIT_POLICY": "passive", "OMP_DYNAMIC": "false", "OMP_NUM_THREADS": 2, "OMP_CANCELLATION": "true"}

Event = namedtuple("Event", "name tid start end id parent function file line unfinished")


def plugin(function, *flags, compiler=CLANG):
    return build("openmp_plugin.c", f"-DNAME={function}", *LIBRARY, *flags, compiler=compiler, name=f"lib{function}.so")


def events(name="%", **options):
    """The OpenMP events with a name like omp_NAME, in order of start."""
    rows = query(
        """SELECT name, tid, start, end, stack_id, parent_stack_id, line_info, extdata FROM regions_and_samples
           WHERE category = 'OMPT' AND name LIKE 'omp_' || ? ORDER BY start, stack_id""",
        name,
        **options,
    )
    return [
        Event(*row, *map(json.loads(site).get, ("function", "file", "line")), "unfinished" in json.loads(extdata))
        for *row, site, extdata in rows
    ]
