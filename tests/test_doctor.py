"""weft doctor"""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from support import WEFT, amd, build, run, weft
from support.calls import stand_in


def sections(*arguments, **options):
    report = weft("doctor", *arguments, **options).stdout
    return {title: re.sub(" +", " ", body) for title, body in re.findall(r"^(\S.*)\n((?: .*\n)*)", report, re.M)}


def hip_library():
    return amd.HIP_LIB or "/usr/lib/" + run("cc", "-print-multiarch").stdout.strip() + "/libamdhip64.so"


@pytest.mark.hip
def test_it_lists_the_gpus_and_tries_the_runtime_on_them():
    report = sections(Path(hip_library()).expanduser(), env=amd.environment(gpus=2))
    assert list(report) == ["weft", "AMD GPUs", "HIP", "AMD hardware counters"]
    assert re.findall(r"ok GPU (\d): gfx90a", report["AMD GPUs"]) == ["0", "1"]
    assert re.match(r" ok HIP [56]\.\d, .*libamdhip64.*: its calls are traced\n", report["HIP"])
    assert report["HIP"].endswith(" ok it finds 2 GPUs: kernels, copies, allocations and HSA calls are traced\n")
    assert "limited" not in report["HIP"]
    assert os.listdir() == []


def test_it_finds_the_runtimes_of_the_system_and_of_a_python_environment(tmp_path):
    libraries = tmp_path / "env [1]/lib/python3.12/site-packages/torch.libs"
    libraries.mkdir(parents=True)
    shutil.copy(stand_in(), libraries / "libamdhip64-1a2b.so.7")
    shutil.copy(stand_in("librccl.so.1"), libraries / "librccl-3c4d.so.1")
    report = sections(env={"VIRTUAL_ENV": tmp_path / "env [1]", "ROCR_VISIBLE_DEVICES": "none"})
    assert re.search(r"ok probes: .*\n.* clock: .*\n(.* to mend: .*\n)?.* spool: in ", report["weft"])
    assert report["HIP"].count("its calls are traced") >= 2
    assert (
        "limited these of its functions are newer than weft, and not traced: hipFunctionOfTheFuture\n" in report["HIP"]
    )
    assert "limited it finds no GPU" in report["HIP"]
    assert f"ok RCCL 2.27.5, {libraries}/librccl-3c4d.so.1: its calls are traced" in report["RCCL"]
    assert re.search(r"ok .*libomp.* is traced", report["OpenMP (LLVM, AMD, Intel)"])
    assert "to mend: --openmp-runtime llvm" in report["OpenMP (GCC)"]


def test_it_survives_a_runtime_that_crashes_or_cannot_be_loaded(tmp_path):
    source = tmp_path / "crash.c"
    source.write_text("int hipRuntimeGetVersion(int *version) { __builtin_trap(); }")
    Path("libamdhip64.so").write_text("not a library")
    report = sections(build(source, "-shared", "-fPIC", name="libamdhip64.so.7"), "libamdhip64.so")["HIP"]
    assert re.search(r"limited a short run with .*\.so\.7 crashed.*\n to mend: ", report)
    assert re.search(r"limited .*\.so cannot be loaded: .*\n to mend: ", report)


def test_it_fails_if_weft_is_not_completely_installed():
    Path("bin").mkdir()
    report = run(shutil.copy(WEFT, "bin"), "doctor", status=1).stdout
    assert re.search(r"broken +weft is not completely installed.*\n +to mend: ", report)


@pytest.mark.parametrize(("path", "cause"), [("libamdhip64.so", "No such file"), ("/etc/passwd", "not the name of")])
def test_it_refuses_what_is_not_a_runtime(path, cause):
    done = weft("doctor", path, status=1)
    assert done.stdout == ""
    assert re.fullmatch(f"weft: error: {path}: {cause}.*\n", done.stderr)


def test_a_reader_that_leaves_early_leaves_no_spool():
    assert len(run("sh", "-c", '"$0" doctor | head -1', WEFT).stdout.splitlines()) == 1
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(("number", "left"), [(signal.SIGINT, 0), (signal.SIGKILL, 1)])
def test_an_interrupted_doctor_leaves_nothing_to_recover(tmp_path_factory, number, left):
    source = tmp_path_factory.mktemp("source") / "interrupt.c"
    source.write_text(f"#include <signal.h>\nint hipRuntimeGetVersion(int *version) {{ kill(0, {number:d}); }}")
    library = build(source, "-shared", "-fPIC", name="libamdhip64.so.7")
    done = weft("doctor", library, status=-number, start_new_session=True)
    assert "crashed" not in done.stdout
    assert len(os.listdir()) == left
    weft("recover")
