"""Traces of a chosen shape and size, in every format that weft reads.

`python3 -m bench.shapes SHAPE RECORDS FOLDER FORMAT...` leaves them in FOLDER/FORMAT, for profiling.
"""

import shutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from bench import foreign
from bench.harness import ROCTX, WEFT, Bench
from bench.process import Run
from tests.support import nvidia
from tests.support.archives import otf2_program

# What programs/shapes.c does.
TRACED = {
    "usual": "one thread and two streams; ranges two deep around each launch; 128 names",
    "distinct": "every range and kernel has a name of its own",
    "deep": "ranges nest 4,000 deep",
    "threads": "1,000 threads",
    "processes": "1,000 processes, or one for each hundred records",
    "overlap": "4,096 ranges are open at once, none inside another",
    "streams": "4,096 streams, with long kernels",
    "long": "names of 2 KB, and a twentieth of the records",
}

# What other tools' files may hold: the usual shape, with each table of records rewritten as (start, end, order).
EDITED = {
    "shuffled": ("start", "end", "id * 2654435761 % 4294967291"),
    "ties": ("start / 1000000 * 1000000", "end / 1000000 * 1000000 + 1", "id"),
    "piled": ("start", "end + 4000000 * {on_device}", "id"),  # thousands of kernels at once on one stream
}

# What matters to analyses alone: the usual shape, with the device's work moved as (delay in ns, devices).
RESCHEDULED = {
    "starved": (20, 1),  # each piece runs just after its launch, so there is a gap to explain before each
    "devices": (20, 64),  # the same, with one thread that feeds 64 devices in turn
    "queued": (60_000_000_000, 1),  # all is launched a minute before it runs
}

# And MPI jobs, as (ranks, quirk) of tests/programs/otf2_job.c.
JOBS = {
    "ring": (64, ""),
    "late": (1000, "late"),
    "unmatched": (64, "unmatched"),
}

SHAPES = (*TRACED, *EDITED)
SHAPES_FOR_ANALYSES = (*RESCHEDULED, *JOBS)
OWN_FORMATS = ("rocpd", "csv", "json", "otf2")
FORMATS = (*OWN_FORMATS, *foreign.WRITERS)

# The program and its keeper are alone in their process group.
KILLED_AT_THE_END = ("sh", "-c", '"$@" && kill -KILL 0', "sh")


@contextmanager
def editing(database: Path) -> Iterator[tuple[sqlite3.Connection, str]]:
    """The connection, and the suffix of the tables' names."""
    with closing(sqlite3.connect(database, isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -200000")
        yield db, db.execute("SELECT value FROM rocpd_metadata WHERE tag = 'uuid'").fetchone()[0]


def rewrite_records(database: Path, start: str, end: str, order: str) -> None:
    with editing(database) as (db, suffix):
        for name in ("region", "kernel_dispatch", "memory_copy"):
            table = f"rocpd_{name}{suffix}"
            changed = {"id": "NULL", "start": start, "end": end.format(on_device=int(name != "region"))}
            values = ", ".join(changed.get(row[1], row[1]) for row in db.execute(f"PRAGMA table_info({table})"))
            db.executescript(
                f"CREATE TEMP TABLE rewritten AS SELECT {values} FROM {table} ORDER BY {order};"
                f"DELETE FROM {table}; DELETE FROM sqlite_sequence WHERE name = '{table}';"
                f"INSERT INTO {table} SELECT * FROM rewritten; DROP TABLE rewritten"
            )


def reschedule(database: Path, delay_ns: int, devices: int) -> None:
    with editing(database) as (db, suffix):
        for index in range(3, devices + 1):
            db.execute(
                f"INSERT INTO rocpd_info_agent{suffix} (id, nid, pid, type, absolute_index, logical_index, type_index) "
                f"SELECT :i, nid, pid, type, :i, :i, :i - 1 FROM rocpd_info_agent{suffix} WHERE id = 1",
                {"i": index},
            )
        db.executescript(
            "CREATE TEMP TABLE returns (call INTEGER PRIMARY KEY, ns);"
            f"INSERT INTO returns SELECT stack_id, end FROM rocpd_region{suffix} R JOIN rocpd_event{suffix} E "
            "ON E.id = R.event_id"
        )
        for table, agent in (("kernel_dispatch", "agent_id"), ("memory_copy", "dst_agent_id")):
            db.execute(
                f"UPDATE rocpd_{table}{suffix} SET {agent} = 1 + id % {devices}, (start, end) = "
                f"(SELECT ns + {delay_ns}, ns + {delay_ns} + 50 FROM rocpd_event{suffix} E "
                "JOIN returns ON call = stack_id WHERE E.id = event_id)"
            )


class Shape:
    """About `size` records of one shape. Each format is a folder, made when it is first asked for."""

    def __init__(self, bench: Bench, name: str, size: int, folder: Path | None = None) -> None:
        self.bench = bench
        self.name = name
        self.size = size // 20 if name == "long" else size
        self.folder = folder or bench.fresh_folder(f"{name}-{size}")
        self.records = 0  # exactly, once anything has been made
        self.names_mb = 0.0  # likewise, of the distinct names

    def _run(self, tracer: tuple[object, ...], wrapper: tuple[object, ...] = ()) -> Run:
        gpu = nvidia.StandIn()
        program = self.bench.build("shapes.c", *nvidia.headers(), gpu.driver(), *ROCTX)
        shape = self.name if self.name in TRACED else "usual"
        run = self.bench.run(*tracer, "--", *wrapper, program, shape, self.size, env=gpu.environment())
        self.records = int(run.figure("records"))
        self.names_mb = run.figure("name_bytes") / 2**20
        return run

    def trace(self, kind: str, out: Path) -> Run:
        """Of a shape in TRACED."""
        return self._run((WEFT, "--runtime-trace", "-f", kind, "-d", out))

    def leave_spool(self, kinds: tuple[str, ...], out: Path) -> None:
        """Of a shape in TRACED, for `weft recover` to turn into those formats."""
        unfailing = ("sh", "-c", '"$@" || true', "sh", "setsid", "--wait")
        self._run((*unfailing, WEFT, "--runtime-trace", "-f", *kinds, "-d", out), KILLED_AT_THE_END)

    def _databases(self) -> list[Path]:
        return sorted(self.path("rocpd").rglob("*.db"))

    def _write_job(self, out: Path) -> None:
        ranks, quirk = JOBS[self.name]
        ranks = max(min(ranks, self.size // 100), 2)
        rounds = self.size // 2 // ranks
        self.bench.run(otf2_program("otf2_job.c"), out, ranks, rounds, quirk)
        self.records = ranks * (2 * rounds + 1)

    def _make(self, kind: str, out: Path) -> None:
        if self.name in JOBS and kind == "otf2":
            self._write_job(out)
        elif kind in foreign.WRITERS:
            foreign.WRITERS[kind](self.bench, self._databases(), out)
        elif self.name in TRACED:
            self.trace(kind, out)
        elif kind == "rocpd" and self.name in EDITED:
            self.trace(kind, out)
            rewrite_records(self._databases()[0], *EDITED[self.name])
        elif kind == "rocpd" and self.name in RESCHEDULED:
            self.trace(kind, out)
            reschedule(self._databases()[0], *RESCHEDULED[self.name])
        else:
            self.bench.run(WEFT, "convert", "-f", kind, "-d", out, self.path("otf2" if self.name in JOBS else "rocpd"))

    def path(self, kind: str) -> Path:
        """A folder to name as weft's input, with `records` spans in one of FORMATS."""
        if not (self.folder / kind).exists():
            self._make(kind, self.fresh(kind))
        return self.folder / kind

    def fresh(self, kind: str) -> Path:
        """The format's folder, empty, for the caller to fill."""
        self.remove(kind)
        (self.folder / kind).mkdir(parents=True)
        return self.folder / kind

    def remove(self, kind: str = "") -> None:
        """One format's files, or all."""
        shutil.rmtree(self.folder / kind, ignore_errors=True)


def bytes_in(folder: Path) -> int:
    """On the disk: a spool is sparse, and each of an archive's thousands of small files takes a block."""
    return sum(path.stat().st_blocks * 512 for path in folder.rglob("*"))


if __name__ == "__main__":
    shape_name, records, destination, *formats = sys.argv[1:]
    where = Path(destination).resolve()
    where.mkdir(parents=True, exist_ok=True)
    made = Shape(Bench(where, trial=False), shape_name, int(records), where)
    for wanted in formats:
        print(made.path(wanted))
