"""What fuzzing has found: small files that asked for endless time or memory, or broke a reader. And a little of it."""

import resource
import struct
from pathlib import Path

import pytest

from fuzz import scramble
from support import WEFT, archives, query, weft
from support.commands import ask, refusal
from support.full_database import change, make_full_database
from support.other_tools import RPD, kineto, launch, write_json, write_sqlite
from support.spools import overwrite

QUICKLY = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_CPU, (5, 5))}


@pytest.mark.parametrize("kind", scramble.KINDS)
def test_cut_and_scrambled_files_give_a_result_or_one_line(kind):
    folders = scramble.originals(kind)
    for seed in range(30):
        assert not scramble.attempt(WEFT, folders, seed), seed


def references(count):
    """How a mangled name refers to its second, third... type."""
    return [f"S{high}{low}_" for high in ("", "1") for low in "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"][:count]


@pytest.mark.parametrize(
    "name",
    [
        pytest.param("_Z1f1AIiiE" + "".join(f"S_I{last}{last}E" for last in references(50)), id="parameters"),
        pytest.param("_Z1fDp1AI" + "S_I" * 50 + "iiE" + "".join(f"{last}E" for last in references(50)), id="pack"),
    ],
)
def test_a_symbol_whose_types_double_fifty_times_stays_mangled(name):
    tame = "_Z1fIJiiEEvDpT_1AIiiE" + "S3_" * 30
    write_json("a.json", kineto([*launch(1, 10, name), *launch(2, 20, tame)]))
    assert ask("SELECT name FROM kernels ORDER BY start", "a.json", **QUICKLY) == [
        (name,),
        (f"void f<int, int>(int, int{', A<int, int>' * 31})",),
    ]


def test_an_endless_view_in_place_of_a_table_is_not_run():
    endless = "WITH RECURSIVE R (id, string) AS (SELECT 1, '' UNION ALL SELECT id + 1, '' FROM R) SELECT * FROM R"
    write_sqlite("a.rpd", f"{RPD} DROP TABLE rocpd_string; CREATE VIEW rocpd_string AS {endless}")
    assert "a.rpd: " in refusal("summary", "a.rpd", status=1, **QUICKLY)


@pytest.mark.parametrize("command", [["summary"], ["merge", "-d", "all"], ["query", "-q", "SELECT 1"]])
def test_a_column_that_computes_gigabytes_is_refused(command):
    huge = "ALTER TABLE @string ADD string/**/aS(printf('%.*c', 900000000 + id, 'x'))"
    change(
        make_full_database("a.db"), f"PRAGMA legacy_alter_table = ON; ALTER TABLE @string RENAME string TO old; {huge}"
    )
    assert "a.db: the column 'string' of rocpd_string_" in refusal(*command, "a.db", status=1, **QUICKLY)


def test_a_communicator_of_millions_gets_no_file_for_each():
    weft("convert", "-f", "rocpd", "-d", ".", archives.generate())
    ((table,),) = query("SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB 'weft_communicator*'")
    write_sqlite("out_results.db", f"UPDATE {table} SET members = '0-4000000'")
    done = weft("convert", "-f", "otf2", "-d", "written", "out_results.db", status=1, **QUICKLY)
    assert "out_results.otf2: a communicator names rank 4000000, but" in done.stderr
    assert not any(Path("written").glob("*"))


@pytest.mark.parametrize(
    ("offset", "number", "cause"),
    [
        pytest.param(49, 0x7FFF0000, "job/traces.otf2: the file is damaged", id="properties"),
        pytest.param(
            38, 0x7FFF0000, "job/traces.def: it is too small for the 2147418112 definitions", id="definitions"
        ),
    ],
)
def test_huge_counts_in_an_anchor_are_refused(offset, number, cause):
    overwrite(anchor := archives.generate(), offset, struct.pack("<I", number))
    assert cause in refusal("summary", anchor, status=1, **QUICKLY)


@pytest.mark.parametrize(
    ("name", "records", "cause"),
    [
        ("traces.def", b"", "its last chunk is empty"),
        ("traces/1.def", b"", "its last chunk is empty"),
        ("traces/1.def", b"\xc8\0", "it has no end"),
        ("traces/1.evt", b"", "its last chunk is empty"),
        ("traces/1.evt", b"\5" + bytes(8) + b"\6\1\0", "its last chunk is empty"),
    ],
)
def test_zeroed_chunks_do_not_send_libotf2_round_in_circles(name, records, cause):
    anchor, path = archives.generate(), Path("job", name)
    chunk = (path.read_bytes()[: scramble.OTF2_HEADER_SIZE] + records).ljust(256 << 10, b"\0")
    path.write_bytes(chunk + chunk[:100] + b"\2\1")
    assert refusal("summary", anchor, status=1, **QUICKLY).endswith(f"{path}: the file is damaged: {cause}")
