"""Running weft in the background around tests/programs/puppet.c, and looking at what it leaves."""

import os
import select
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from . import ROCTX, WEFT, build, query

PATIENCE_S = 60


def puppet(steps=""):
    return [build("puppet.c", *ROCTX), *steps.split()]


def names(database="out_results.db"):
    """The ranges of a trace, in order."""
    sql = "SELECT name FROM regions WHERE category = 'MARKER_CORE_RANGE_API' ORDER BY start"
    return [name for (name,) in query(sql, database=database)]


def files(folder="."):
    """All that is in a folder, hidden or not; of a spool, only the folder itself."""
    paths = (path.relative_to(folder) for path in Path(folder).rglob("*"))
    return sorted(
        str(path) for path in paths if ".weft-spool" not in str(path.parent) and not is_plain_folder(folder, path)
    )


def is_plain_folder(parent, path):
    return (parent / path).is_dir() and not path.name.startswith(".")


def spools(folder="."):
    return sorted(Path(folder).glob(".weft-spool-*"))


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.002)


def state(pid):
    """R, S, T, Z and so on; empty if the process is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return ""


def has_ended(pid):
    return state(pid) in ("", "Z", "X")


class Job(subprocess.Popen):
    def line(self):
        """The next line of stdout; empty at its end."""
        assert select.select([self.stdout], [], [], PATIENCE_S)[0], "no output"
        return self.stdout.readline().decode().rstrip("\n")

    def pids(self):
        """Of the program and the keeper, from the puppet's step `pids`."""
        return [int(word) for word in self.line().split()]

    def finish(self):
        """The status and stderr, once nobody holds the pipes any more."""
        _, errors = self.communicate(timeout=PATIENCE_S)
        return self.returncode, errors.decode()


@contextmanager
def job(command, options=("--marker-trace", "-o", "out"), env=None, **popen_options):
    """Runs weft as the leader of a process group, as a shell or a scheduler would."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    words = [str(word) for word in (WEFT, *options, "--", *command)]
    environment = os.environ | {name: str(value) for name, value in (env or {}).items()}
    with Job(words, env=environment, bufsize=0, preexec_fn=os.setpgrp, **pipes | popen_options) as started:
        try:
            yield started
        finally:
            if started.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(started.pid, signal.SIGKILL)
