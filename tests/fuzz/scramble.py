"""Cuts and scrambles the files that a library parses for weft, and gives them to the real command.

Raw damage tests the library's way of failing. Edits that keep the structure get past it, to weft's own reader.
"""

import os
import random
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

from support import weft
from support.archives import generate
from support.databases import make_database
from support.full_database import make_full_database
from support.other_tools import NSYS, RPD, write_sqlite

KINDS = ["rocpd", "nsys", "rpd", "otf2"]
GIVEN, WRITTEN = Path("given"), Path("written")
COMMANDS = [
    "convert -f csv json pftrace otf2 --annotate-args --annotate-pmc -d written",
    "convert -f csv json pftrace otf2 rocpd --kernel-rename -d written",
    "convert -f pftrace --group-by-queue --split-size 4K -d written",
    "summary --domain-summary --summary-by-rank",
    "analyze --threshold 0",
    "report -d written",
    "report -d written",
    "merge -d written",
    "diff --all --allow-incomplete given",
]
PATIENCE_S = 30
# The libraries ask for as much memory as a damaged count says, and cope with a refusal. Using that much is a finding.
SANITIZER = "allocator_may_return_null=1:max_allocation_size_mb=512:hard_rss_limit_mb=1500"
LEAKS = {"LSAN_OPTIONS": f"print_suppressions=0:suppressions={Path(__file__).with_name('leaks.supp')}"}

EDGES = [
    0,
    1,
    2,
    3,
    5,
    127,
    255,
    65535,
    1 << 24,
    2**31 - 1,
    2**31,
    2**32 - 2,
    2**32 - 1,
    2**32,
    2**53,
    2**62,
    2**63 - 1,
]
TEXTS = ["", "x", "a\0b", "%s%n", "'\"", "../x", "x" * 70_000, "{", "[[[", "[" * 5000, "null", "{}", "[]", '{"":']
CELLS = [*EDGES, -1, -2, -(2**63), None, 0.5, -1e308, float("inf"), b"\xff\xfe\0", *TEXTS]


def cut_or_scramble(chance, path):
    content = bytearray(path.read_bytes())
    used = [offset for offset, byte in enumerate(content) if byte] or [0]
    if chance.random() < 0.2:
        del content[chance.choice(used) :]
        content += chance.choice([b"", b"\2\1"])  # how OTF2's files end
    elif chance.random() < 0.1:  # blocks that never reached the disk
        start, size = chance.choice(used), chance.choice([512, 4096, len(content)])
        content[start:-2] = (bytes(size) + content[start + size :])[: len(content[start:-2])]
    else:
        for near in chance.choices(used, k=chance.choice([1, 1, 3, 20])):
            offset = max(near + chance.randrange(-2, 3), 0)
            patch = chance.choice([chance.randbytes(1), chance.randbytes(1), b"\0", b"\xff" * 4, b"\xff\xff\xff\x7f"])
            content[offset : offset + len(patch)] = patch
    path.write_bytes(content)


def hostile_cell(chance, old, others):
    """Ids that other rows have make cycles and repeats. JSON keeps its shape."""
    if isinstance(old, str) and (values := list(re.finditer(r'(?<=[:,\[]) ?(-?\d+|"[^"]*"(?!:)|true|false)', old))):
        value, new = chance.choice(values), chance.choice([*EDGES, -1, 2**64, "1e999", "null", '"x"', "[{}]", "{}"])
        if chance.random() < 0.8:
            return f"{old[: value.start()]}{new}{old[value.end() :]}"
    nearby = [old + 1, old - 1, -old] if isinstance(old, int) and abs(old) < 2**62 else others
    return chance.choice(chance.choice([CELLS, EDGES, others, nearby]))


def edit_table(chance, db, table):
    column = chance.choice([name for _, name, *_ in db.execute(f'PRAGMA table_info("{table}")')])
    cells = db.execute(f'SELECT rowid, "{column}" FROM "{table}"').fetchall()
    row, old = chance.choice(cells)
    new = hostile_cell(chance, old, [value for _, value in cells])
    update = f'UPDATE OR REPLACE "{table}" SET "{column}" = :new'
    statements = {
        f"{update} WHERE rowid = :row": 70,
        update: 10,
        f'DELETE FROM "{table}" WHERE rowid = :row': 8,
        f'INSERT INTO "{table}" SELECT * FROM "{table}"': 4,
        f'DELETE FROM "{table}"': 3,
        f'DROP TABLE "{table}"': 2,
        f'ALTER TABLE "{table}" RENAME "{column}" TO other': 3,
    }
    db.execute(*chance.choices(list(statements), list(statements.values())), {"new": new, "row": row})


def edit_rows(chance, path):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.text_factory = lambda text: text.decode(errors="replace")
        db.executescript(
            "PRAGMA synchronous = OFF; PRAGMA ignore_check_constraints = ON; PRAGMA legacy_alter_table = ON"
        )
        tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        tables = [name for name in tables if db.execute(f'SELECT 1 FROM "{name}"').fetchone()]
        for table in chance.choices(tables, k=chance.choice([1, 2, 4, 8, 16])):
            with suppress(sqlite3.Error, IndexError):
                edit_table(chance, db, table)


# An OTF2 chunk has a header, then records: a type, a length and fields. A number is its count of bytes, then those.
OTF2_HEADER_SIZE, OTF2_TIME = 18, 5
OTF2_EVENTS_OF_ONE_NUMBER = {12, 13, 16, 17, 20, 21, 24, 28, 29, 30}  # which have no length


def otf2_number_size(content, offset):
    return 1 + (content[offset] if content[offset] <= 8 else 0)


def otf2_records(content, are_events):
    offset = OTF2_HEADER_SIZE
    while offset < len(content) - 2:
        if are_events and content[offset] == OTF2_TIME:
            size = 9
        elif are_events and content[offset] in OTF2_EVENTS_OF_ONE_NUMBER:
            size = 1 + otf2_number_size(content, offset + 1)
        else:
            size = 2 + content[offset + 1]
        yield content[offset : offset + size]
        offset += size


def hostile_record(chance, record, are_events):
    value = chance.choice([*EDGES, 2**63, 2**64 - 2, *range(12)])
    if are_events and record[0] == OTF2_TIME:
        earlier = max(int.from_bytes(record[1:], "little") - chance.choice(EDGES[:8]), 0)
        return record[:1] + chance.choice([value, earlier]).to_bytes(8, "little")
    size = (value.bit_length() + 7) // 8
    number = chance.choice([b"\xff", *[bytes([size]) + value.to_bytes(size, "little")] * 5])
    if are_events and record[0] in OTF2_EVENTS_OF_ONE_NUMBER:
        return record[:1] + number
    starts = [offset for offset in range(2, len(record)) if record[offset] <= 8 or record[offset] == 255] or [1]
    start = chance.choice(starts)
    if chance.random() < 0.3:  # a field of one byte, such as a type or a paradigm
        return record[:start] + bytes([chance.randrange(12)]) + record[start + 1 :]
    fields = (record[2:start] + number + record[start + otf2_number_size(record, start) :])[:254]
    return bytes([record[0], len(fields)]) + fields


def edit_records(chance, path):
    """Keeps their number, which the archive states elsewhere."""
    content, are_events = path.read_bytes(), path.suffix == ".evt"
    records = list(otf2_records(content, are_events))
    for _ in range(chance.choice([1, 2, 4]) if records else 0):
        one, other, way = chance.randrange(len(records)), chance.randrange(len(records)), chance.random()
        if way < 0.7:
            records[one] = hostile_record(chance, records[one], are_events)
        elif way < 0.85:
            records[one] = records[other]
        else:
            records.insert(other, records.pop(one))
    path.write_bytes(content[:OTF2_HEADER_SIZE] + b"".join(records) + content[-2:])


def damage(chance, folder):
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    path, way = chance.choice(paths), chance.random()
    if way < 0.25 or path.suffix == ".otf2":
        cut_or_scramble(chance, path)
    elif path.suffix not in (".evt", ".def"):
        edit_rows(chance, path)
    elif way < 0.28:
        path.unlink()
    else:
        edit_records(chance, next(folder.glob("*.def")) if way < 0.55 else path)


def originals(kind, recordings=()):
    """Folders of sound files. `recordings` have more, from traced programs."""
    home = Path(kind).resolve()
    (first := home / "first").mkdir(parents=True)
    if kind == "rocpd":
        make_full_database(first / "full.db")
        make_database(home / "second/bare.db", kernels=[("k", 150, 300, "work")], marks=[("here", 120)], rank=1)
        weft("merge", generate("job", 3, 2, "device"), "-d", home / "merged")
    elif kind == "otf2":
        generate(first, 3, 2, "device", "unbalanced")
        weft("convert", "-f", "otf2", "-d", home / "second", make_full_database("other.db", 2))
    else:
        write_sqlite(first / {"nsys": "a.sqlite", "rpd": "a.rpd"}[kind], {"nsys": NSYS, "rpd": RPD}[kind])
    for folder in recordings if kind in ("rocpd", "otf2") else ():
        weft("convert", "-f", kind, "-d", home / folder.name, *folder.glob("*.db"))
    return sorted(home.iterdir())


def broken_promise(program, words):
    """What is wrong with the command's answer to the files in ./given, if anything."""
    shutil.rmtree(WRITTEN, ignore_errors=True)
    environment = os.environ | LEAKS | {"ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:{SANITIZER}"}
    try:
        done = subprocess.run(
            [program, *words.split(), GIVEN], env=environment, capture_output=True, timeout=PATIENCE_S, check=False
        )
    except subprocess.TimeoutExpired:
        return "it hangs"
    lines = [line for line in done.stderr.decode(errors="replace").splitlines() if "failed to allocate" not in line]
    errors = [line for line in lines if line.startswith("weft: error: ")]
    left = list(WRITTEN.glob("*"))
    if any(not line.startswith("weft: ") for line in lines) or done.returncode not in (0, 1, 2):
        return f"it ends with status {done.returncode}:\n" + "\n".join(lines[:40])
    if done.returncode and (len(errors) != 1 or str(GIVEN) not in errors[0] or left):
        return f"it fails with {lines}, and leaves {left}"
    return None


def attempt(program, folders, seed):
    """Damages a copy of one of the folders, which stays as ./given. Returns the finding, if any."""
    chance = random.Random(seed)
    shutil.rmtree(GIVEN, ignore_errors=True)
    shutil.copytree(chance.choice(folders[-3:] if chance.random() < 0.4 else folders), GIVEN)
    damage(chance, GIVEN)
    words = chance.choice(COMMANDS)
    fault = broken_promise(program, words)
    return fault and f"weft {words} {GIVEN}: {fault}"
