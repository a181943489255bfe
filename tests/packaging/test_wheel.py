"""pip installs weft in a new environment outside the checkout, and it traces there. `make wheel` comes first."""

import shutil
import sys
from pathlib import Path

from support import BUILD, ROOT, query, run
from support.installations import assert_brings_its_libraries
from support.tools import find_tool

APP = """
import roctx, weft
with weft.range("step"):
    roctx.rangePush("inner"), roctx.rangePop()
"""
READ = """
import weft
print(weft.open("run/out_results.db", "run/out_results.otf2").execute("SELECT DISTINCT name FROM regions").fetchall())
"""


def install(*arguments, **options):
    prefix = Path("an environment").resolve()
    run(sys.executable, "-m", "venv", "--without-pip", prefix)
    run(find_tool("wheel/bin/pip"), "--python", prefix / "bin/python", "install", "--quiet", *arguments, **options)
    return prefix


def assert_traces(prefix):
    python, compat = prefix / "bin/python", prefix / "libexec/weft/compat"
    assert (prefix / "bin/weft").read_bytes().startswith(b"\x7fELF")
    assert_brings_its_libraries(prefix)
    run(python, "-c", "import roctx", status=1)

    env = {"PYTHONPATH": compat}
    formats = ("-f", "rocpd", "otf2", "pftrace", "csv", "json")
    summary = run(prefix / "bin/weft", *formats, "-d", "run", "-o", "out", "--", python, "-c", APP, env=env).stderr
    assert "inner" in summary
    assert "('step',)" in run(python, "-c", READ).stdout
    run(compat / "rocprofv3", "--marker-trace", "-d", "again", "--", python, "-c", APP, env=env)
    assert "step" in run(python, "-m", "rocpd", "query", "-i", "again", "--query", "SELECT * FROM top", env=env).stdout


def install_built_file():
    (wheel,) = BUILD.glob("dist/weft_trace-*-cp310-abi3-manylinux_2_28_*.whl")
    return install("--no-index", wheel)


def test_the_built_file():
    assert_traces(install_built_file())


def test_the_built_file_on_the_oldest_glibc_and_python():
    """weft and a copy of Python 3.10 are given the loader and the C library that the wheel was built against."""
    prefix, home = install_built_file(), find_tool("wheel")
    glibc = find_tool("wheel/*/sysroot/lib64")
    python = shutil.copy(home / "bin/python3.10", "./python")
    for program in (prefix / "bin/weft", python):
        run(home / "bin/patchelf", "--set-interpreter", next(glibc.glob("ld-linux*")), program)
    packages = next(prefix.glob("lib/python*/site-packages"))
    env = {"LD_LIBRARY_PATH": f"{glibc}:{home}/lib", "PYTHONHOME": home}
    env["PYTHONPATH"] = f"{packages}:{prefix}/libexec/weft/compat"
    app = f"{APP}import os; print(os.confstr('CS_GNU_LIBC_VERSION'))"
    done = run(prefix / "bin/weft", "-o", "out", "--", python, "-c", app, env=env)
    assert done.stdout == "glibc 2.28\n"
    assert query("SELECT name FROM regions WHERE name NOT LIKE 'gc %' ORDER BY start") == [("step",), ("inner",)]


def test_a_git_url():
    """From a repository of the files as they are now, built without optimization to save time."""
    listed = run("git", "-C", ROOT, "ls-files", "--cached", "--others", "--exclude-standard").stdout.splitlines()
    for name in filter(lambda name: (ROOT / name).exists(), listed):
        Path("source", name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, Path("source", name))
    for command in (["init"], ["add", "."], ["commit", "--message", "Snapshot"]):
        run("git", "-C", "source", "-c", "user.name=test", "-c", "user.email=test@invalid", *command)
    prefix = install(f"git+{Path('source').resolve().as_uri()}", env={"SKBUILD_CMAKE_BUILD_TYPE": "None"}, timeout=600)
    shutil.rmtree("source")
    assert_traces(prefix)
