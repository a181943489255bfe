"""The acceptance suite's run of rocpd's commands leaves --pmc out. This repeats it with counters from the stand-in."""

import csv
import sys
from pathlib import Path

from support import ROOT, WEFT, run
from support.counters import environment
from support.tables import read_processes
from support.tools import find_tool

ACCEPTANCE = ROOT.parent / "shared/acceptance"

PLUGIN = """
import pytest

@pytest.fixture(autouse=True, scope="session")
def with_counters():
    import conftest
    plain = conftest.run

    def run(*words, env=None, **more):
        if "--output-config" in words:
            at = words.index("--")
            words, env = (*words[:at], "--pmc", "SQ_WAVES", *words[at:]), {env!r}
        return plain(*words, env=env, **more)

    conftest.run = run
    yield
    for name in ("in/out_results.json", "out/out_counter_collection_trace.csv"):
        (conftest.SCRATCH / name).rename({here!r} + "/" + name.partition("/")[2])
"""


def test_conversions_and_summaries_of_a_run_with_counters():
    env = {name: str(value) for name, value in environment().items()}
    Path("with_counters.py").write_text(PLUGIN.format(env=env, here=str(Path.cwd())))
    settings = {
        "WEFT": WEFT,
        "VIZTRACER_ROOT": find_tool("perfetto-47"),
        "PYTHONPATH": f"{Path.cwd()}:{ROOT}/tests/reference",
    }
    plugins = ("-p", "otf2_spelling", "-p", "with_counters", "-p", "no:cacheprovider")
    done = run(
        sys.executable, "-B", "-m", "pytest", *plugins, ACCEPTANCE / "upstream/test_rocpd.py", env=settings, status=None
    )
    assert done.returncode == 0, done.stdout[-3000:]

    (process,) = read_processes()
    counted = process["callback_records"]["counter_collection"]
    assert len(counted) == len(process["buffer_records"]["kernel_dispatch"]) >= 1000
    with open("out_counter_collection_trace.csv") as file:
        rows = {int(row["Dispatch_Id"]): float(row["Counter_Value"]) for row in csv.DictReader(file)}
    assert rows == {
        kernel["dispatch_data"]["dispatch_info"]["dispatch_id"]: sum(value["value"] for value in kernel["records"])
        for kernel in counted
    }
