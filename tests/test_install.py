"""An installation works wherever it is moved."""

from pathlib import Path

import pytest

from support import BUILD, ROOT, run
from support.installations import assert_traces_the_example

EXAMPLE = ROOT / "examples/mandelbrot.c"


@pytest.fixture
def prefix():
    run("cmake", "--install", BUILD, "--prefix", Path("first").resolve())
    return Path("first").rename("moved").resolve()


def test_a_program_built_with_pkg_config_is_traced(prefix):
    flags = run("pkg-config", "--cflags", "--libs", "weft-roctx", env={"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"})
    run("cc", "-O2", EXAMPLE, *flags.stdout.split(), "-o", "example")
    assert_traces_the_example(prefix / "bin/weft", "./example")


def test_a_program_built_with_cmake_is_traced_by_the_rocprofv3_link(prefix):
    Path("CMakeLists.txt").write_text(
        f"""
        cmake_minimum_required(VERSION 3.18)
        project(example C)
        find_package(weft REQUIRED)
        add_executable(example "{EXAMPLE}")
        target_link_libraries(example weft::roctx)
        """
    )
    run("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_BUILD_TYPE=Release")
    run("cmake", "--build", "build")
    assert_traces_the_example(prefix / "libexec/weft/compat/rocprofv3", "build/example")
