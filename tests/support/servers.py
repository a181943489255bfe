"""Reaching a trace while it runs."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

from . import BUILD, WEFT, scalar, weft
from .jobs import PATIENCE_S, Job

LIBRARY = BUILD / "lib/libweft-roctx.so"
STANDBY = ("--standby", "--marker-trace", "-o", "out")
KEEP_LAST = ("--keep-last", "1M", "--marker-trace", "-o", "out")
MEGABYTE = 1 << 20


@contextmanager
def attached(pid, *options):
    """Captures while the block runs, and then presses Enter."""
    words = [str(word) for word in (WEFT, "--attach", pid, *options)]
    with Job(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, bufsize=0) as client:
        try:
            while "press Enter" not in (line := client.line()):
                assert line
            yield client
            if client.poll() is None:
                said, _ = client.communicate(b"\n", timeout=PATIENCE_S)
                assert client.returncode == 0, said
        finally:
            client.kill()


def status(run_pid):
    return [row for row in json.loads(weft("status", "-f", "json").stdout) if row["Run"] == run_pid]


def by_pid(folder):
    return {scalar("SELECT pid FROM processes", database=path): path for path in Path(folder).rglob("*.db")}
