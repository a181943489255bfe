"""The tarball and the Debian package, unpacked outside the checkout. `make package` comes first."""

import re
import shlex
import sys
from pathlib import Path

from support import BUILD, run
from support.installations import assert_brings_its_libraries, assert_traces_the_example


def assert_is_whole(prefix, zsh_folder):
    env = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "weft-roctx", env=env).stdout)
    run("cc", "-O2", prefix / "share/doc/weft/examples/mandelbrot.c", *flags, "-o", "example")
    assert_traces_the_example(prefix / "bin/weft", "./example")
    assert_traces_the_example(prefix / "libexec/weft/compat/rocprofv3", "./example")

    assert "--split-size" in run("man", "weft", "convert", env={"MANPATH": prefix / "share/man"}).stdout
    assert (prefix / "share/bash-completion/completions/weft").is_file()
    assert (prefix / "share/zsh" / zsh_folder / "_weft").is_file()
    for file in (prefix / "bin/weft", *prefix.glob("lib/weft/**/*.so")):
        listing = run("readelf", "--sections", "--dynamic", file).stdout
        assert ".symtab" not in listing
        assert all(
            path.startswith("$ORIGIN") for path in re.findall(r"path: \[(.*)]", listing) for path in path.split(":")
        )


def test_the_tarball_works_in_a_folder_with_spaces():
    (tarball,) = BUILD.glob("dist/weft-*.tar.gz")
    prefix = Path("my tools/weft 1").resolve()
    prefix.mkdir(parents=True)
    run("tar", "--extract", "--file", tarball, "--directory", prefix, "--strip-components", 1)
    assert_brings_its_libraries(prefix)
    assert_is_whole(prefix, "site-functions")


def test_the_debian_package():
    (package,) = BUILD.glob("dist/weft_*.deb")
    run("dpkg-deb", "--extract", package, "root")
    prefix = Path("root/usr").resolve()
    assert_is_whole(prefix, "vendor-completions")
    assert not (prefix / "lib/weft/bundled").exists()
    assert "unlimited permission to link" in (prefix / "share/doc/weft/copyright").read_text()
    run(
        sys.executable, "-c", "import weft; weft.mark('here')", env={"PYTHONPATH": prefix / "lib/python3/dist-packages"}
    )

    # No file can be ROCm's or LLVM's, and no version of libomp is forced on anyone.
    assert all("weft" in str(path) for path in Path("root").rglob("*") if not path.is_dir())
    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    assert "libsqlite3-0" in depends
    assert "omp" not in depends
