"""Runs a weft command with one fault at one point, and checks what every command promises whatever goes wrong."""

import json
import os
import re
import shutil
import signal
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from . import WEFT, build, run, weft

KILLED = 128 + signal.SIGKILL
OUT = Path("out")

# Spoiled system calls, as tests/programs/saboteur.c names them.
CALL_FAULTS = [
    "full",
    "full-once",
    "read-only",
    "descriptors",
    "descriptors-once",
    "unreadable",
    "memory",
    "threads",
    "kill",
    "vanish",
]
# prlimit's options, and the values to try.
LIMITS = {
    "fsize": [0, *(int(1.4**n) for n in range(10, 48))],
    "nofile": list(range(4, 40)),
    "as": [int((16 << 20) * 1.08**n) for n in range(42)],
    "data": [int((1 << 20) * 1.12**n) for n in range(44)],
}
# A sanitizer maps terabytes, and must have them.
NEED_NO_SANITIZER = {"memory", "as", "data"} if b"__asan_init" in WEFT.read_bytes() else set()
FAULTS = [fault for fault in (*CALL_FAULTS, *LIMITS) if fault not in NEED_NO_SANITIZER]
# These may leave no way to clear up, until the next time.
LEAVE_LITTER = {"read-only", "descriptors", "descriptors-once", "unreadable", "memory", "as", "data", "kill"}


def count_packets(data):
    at = count = 0
    while at < len(data):
        assert data[at] == 0x0A
        size = shift = 0
        while data[at := at + 1] & 0x80:
            size |= (data[at] & 0x7F) << shift
            shift += 7
        at += 1 + (size | data[at] << shift)
        count += 1
    assert at == len(data)
    return count


def count_rows(path):
    with closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as db:
        assert db.execute("PRAGMA quick_check").fetchall() == [("ok",)]
        tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name").fetchall()
        # How many samples of the clock there are depends on how long the run took.
        return [db.execute(f'SELECT count(*) FROM "{name}"').fetchone()[0] for (name,) in tables if "clock" not in name]


def shape(path):
    """What stays the same from run to run, and would not if the file were cut short or anything left out."""
    if path.suffix == ".db":
        return count_rows(path)
    if path.suffix == ".otf2":
        return run("otf2-print", "-Werror", path).stdout.count("\nLEAVE")
    data = path.read_bytes()
    if path.suffix == ".json":
        json.loads(data)
        return data.count(b'"thread_id"'), data.count(b'"node_id"')
    if path.suffix == ".pftrace":
        return count_packets(data)
    return data.count(b"\n"), data[-1:]


def plain_name(path):
    return re.sub(r"_\d{3,}_", "_PID_", path.name)


def outputs():
    """The shapes of the files under final names. An OTF2 archive is known by its anchor."""
    paths = [path for path in OUT.rglob("[!.]*") if "/." not in str(path) and path.is_file()]
    return {plain_name(path): shape(path) for path in paths if path.suffix not in (".def", ".evt")}


def without_otf2s_leak(errors):
    """Its library loses a writer that it fails to flush. A file of suppressions could itself meet the fault."""
    before, _, report = errors.partition("\n" + "=" * 65)
    callers = re.findall(r"^Direct leak.*\n.*\n(.*)", report, re.MULTILINE)
    after = "".join(re.findall("^weft: .*\n", report, re.MULTILINE))
    return before + after if callers and all("libopen-trace-format2" in line for line in callers) else errors


def litter():
    return [*OUT.rglob(".*"), *Path("node").glob("*"), *Path("scratch").glob("*")]


def age_empty_spools():
    """A spool into which nothing has been written may be that of a run just starting, so it is left for ten minutes."""
    for spool in OUT.rglob(".weft-spool-*"):
        if not any(path.stat().st_size for path in spool.iterdir()):
            os.utime(spool, (1, 1))


@dataclass
class Story:
    """A command that writes into ./out."""

    command: tuple[object, ...]
    prepare: Callable[[], object] = lambda: None  # before each attempt
    remedies: tuple[tuple[object, ...], ...] | None = None  # what finishes the job; by default the command itself
    status: int = 0
    says: str = ""  # on stdout, if it traces a program
    env: dict[str, str] | None = None
    may_give_up: bool = False  # before it has anything to keep, as a snapshot may
    expected: dict[str, object] | None = None

    def environment(self):
        return {"TMPDIR": "scratch", "LSAN_OPTIONS": "exitcode=0"} | (self.env or {})

    def attempt(self, fault, point):
        for folder in (OUT, "node", "scratch"):
            shutil.rmtree(folder, ignore_errors=True)
        Path("scratch").mkdir()
        self.prepare()
        how = ("threads", 0, shutil.which("prlimit"), f"--{fault}={point}") if fault in LIMITS else (fault, point)
        return run(build("saboteur.c"), *how, WEFT, *self.command, status=None, env=self.environment(), timeout=60)

    def rehearse(self, fault):
        """Runs it unharmed, and returns the points at which the fault can strike."""
        done = self.attempt(fault if fault in CALL_FAULTS else "threads", 0)
        assert (done.returncode, litter()) == (self.status, []), done.stderr
        self.expected = self.expected or outputs()
        first = 3 if fault == "memory" else 1  # the dynamic loader crashes without the first two
        return LIMITS.get(fault) or list(range(first, int(done.stdout.split()[-1]) + 1))

    def check(self, fault, point):
        done = self.attempt(fault, point)
        if done.returncode == 127 and "error while loading shared libraries" in done.stderr:
            return
        try:
            self.judge(fault, done)
        except Exception as error:
            raise AssertionError(f"{fault} {point}: status {done.returncode}\n{done.stdout}{done.stderr}") from error

    def judge(self, fault, done):
        complaints = re.findall("^weft: error: .*", done.stderr, re.MULTILINE)
        has_run = self.says in done.stdout
        if done.returncode != KILLED or fault != "kill":
            assert not re.search("^(?!weft: )(?!$)", without_otf2s_leak(done.stderr), re.MULTILINE), "a foreign message"
            assert len(complaints) <= 1, "more than one error"
            if self.says and has_run:
                assert done.returncode == self.status, "the program was harmed"
            else:
                assert done.returncode in ((1, 126) if complaints else (self.status,)), "status and message disagree"
        # A limit binds the program's own recording too, and that is said.
        is_whole = has_run and not (fault in LIMITS and re.search("were lost|not traced", done.stderr))
        is_whole &= fault != "vanish" or self.remedies is None  # else the recording went with the folder
        found = outputs()
        if is_whole:
            assert all(self.expected.get(n) == s for n, s in found.items()), f"a wrong file: {found}"
            if not complaints and done.returncode != KILLED and fault != "vanish":
                assert found == self.expected, "files are missing, and nothing was said"
        if fault not in LEAVE_LITTER and "weft recover" not in done.stderr and self.command[0] != "recover":
            assert not litter(), f"litter: {litter()}"
        if found == self.expected and not litter():
            return

        OUT.mkdir(exist_ok=True)
        age_empty_spools()
        for remedy in self.remedies or (self.command,):
            weft(*remedy, env=self.environment())
        assert not litter(), f"litter after the remedy: {litter()}"
        found = outputs()
        assert not is_whole or found == self.expected or (self.may_give_up and not found), f"unfinished: {found}"
