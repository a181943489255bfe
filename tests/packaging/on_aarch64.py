"""The AArch64 build, beside the native one. scripts/test-aarch64 runs these under its emulator."""

import shutil
import signal
from pathlib import Path

import pytest

from support import BUILD, ROCTX, ROOT, WEFT, build, query, run, scalar, trace, weft
from support.commands import snapshot
from support.databases import make_database
from support.full_database import make_full_database

NATIVE = BUILD.parent / "bin/weft"


def test_it_is_for_aarch64_and_keeps_time_by_the_counter():
    assert "system_processor: aarch64" in weft("--version").stdout
    assert "clock: the processor's cycle counter" in weft("doctor").stdout


def test_the_example_on_llvms_openmp():
    program = build(ROOT / "examples/mandelbrot.c", "-fopenmp", *ROCTX)
    trace(program, options=("--marker-trace", "--ompt-trace", "--openmp-runtime", "llvm"), env={"OMP_NUM_THREADS": 2})
    assert scalar("SELECT count(*) FROM regions WHERE name = 'row'") == 192
    assert scalar("SELECT count(DISTINCT tid) FROM regions WHERE name LIKE 'omp_implicit_task%'") == 2


@pytest.mark.parametrize("page_size", [4096, 65536])
def test_an_x86_machine_recovers_its_killed_run(page_size):
    """Arm servers often have pages of 64 KiB."""
    program = build("recorder.c", *ROCTX)
    env = {"QEMU_PAGESIZE": page_size}
    trace(program, "all_die", 20_000, env=env, status=-signal.SIGKILL, start_new_session=True)
    (spool,) = Path().rglob("*.spool")
    with spool.open("rb") as file:
        assert page_size.to_bytes(4, "little") in file.read(16)
    run(NATIVE, "recover")
    assert query("SELECT count(*) FROM regions WHERE name IN ('early', 'late') GROUP BY name") == [(20_000,)] * 2


def test_both_processors_write_the_same_bytes():
    """They differ in the sign of char, in long double, and in fusing a product with a sum."""
    make_full_database("full.db")
    names = ("größe 🚀", "\x01\x1b\x7f", '=1+"1"')
    kernels = [(names[i % 3], 1000 * i, 1000 * i + i * i % 977, "work") for i in range(1, 300)]
    make_database("odd.db", 2, ranges=[("work", 1, 400_000)], kernels=kernels)
    results = []
    for command in (WEFT, NATIVE):
        run(command, "convert", "-f", "csv", "json", "pftrace", "-d", "out", "full.db", "odd.db")
        run(command, "summary", "-f", "json", "-d", "out", "full.db", "odd.db")
        results.append((run(command, "analyze", "-f", "json", "odd.db").stdout, snapshot("out")))
        shutil.rmtree("out")
    assert results[0] == results[1]
