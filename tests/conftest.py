import os
import re
import signal
from contextlib import suppress

import pytest

pytest.register_assert_rewrite("support")

# A batch job's variables and the user's settings would rename weft's files. scripts/test-threads needs the exception.
for name in list(os.environ):
    if re.match("(SLURM|OMPI_COMM|PMIX?|ROCPD|ROCPROF)_", name) and name != "ROCPROF_PRELOAD":
        del os.environ[name]


def kill_processes_in(folder):
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with suppress(OSError):
            if pid != os.getpid() and f"{os.readlink(f'/proc/{pid}/cwd')}/".startswith(f"{folder}/"):
                os.kill(pid, signal.SIGKILL)


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test runs in an empty folder. What it leaves running there, as after a failure or a time-out, is killed."""
    monkeypatch.chdir(tmp_path)
    yield
    kill_processes_in(tmp_path)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    """A test that skips for want of a package would hide the gap, so only those that need hardware may."""
    report = (yield).get_result()
    if report.skipped and not item.get_closest_marker("hardware"):
        report.outcome = "failed"
        report.longrepr = f"only tests marked 'hardware' may skip: {report.longrepr}"
