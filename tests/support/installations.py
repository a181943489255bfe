"""What holds for weft however it was installed."""

import re
from pathlib import Path

from . import ROOT, query, run


def assert_traces_the_example(command, program):
    run(command, "--marker-trace", "-o", "out", "--", program)
    assert query("SELECT name, count(*) FROM regions GROUP BY name ORDER BY name") == [
        ("draw", 1),
        ("render, dynamic schedule", 1),
        ("render, static schedule", 1),
        ("row", 192),
    ]


def assert_brings_its_libraries(prefix):
    """It needs glibc alone, and has the licence of all else."""
    licenses = prefix / "share/doc/weft/licenses"
    index = (licenses / "README.md").read_text()
    for file in ("bin/weft", "lib/weft/libweft-counters.so"):
        for name, path in re.findall(r"(\S+) => (.*) \(0x", run("ldd", prefix / file).stdout):
            if not re.match(r"lib(c|m|dl|rt|pthread)\.so", name):
                assert Path(path).resolve().is_relative_to(prefix)
                assert f"`{name.split('.so')[0]}.so`" in index
    texts = set(re.findall(r"[\w.-]+\.txt", index))
    assert texts == {path.name for path in (ROOT / "packaging/licenses").glob("*.txt")}
    assert all((licenses / name).stat().st_size for name in texts)
