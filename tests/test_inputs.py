"""How the commands that read traces find, order and filter them, and what they say of bad ones."""

import gzip
import os
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from support import limit, query, weft
from support.commands import ask, converted, refusal
from support.databases import guid_of, make_database
from support.jobs import puppet

READERS = [
    ("convert", "-f", "csv", "json", "pftrace", "otf2", "rocpd"),
    ("summary",),
    ("query", "--query", "SELECT 1"),
    ("merge",),
    ("package", "--consolidate", "-d", "pack"),
]


def guids(*arguments, **options):
    return [row["Guid"] for row in converted(*arguments, **options)]


def test_processes_come_in_order_of_guid_whatever_file_holds_them():
    for name, number in (("a", 4), ("b", 1), ("c", 3), ("d", 2)):
        make_database(f"{name}.db", number)
    weft("merge", "-d", ".", "-o", "odd", "c.db", "b.db")
    assert guids("a.db", "odd.db", "-i", "d.db") == [guid_of(number) for number in (1, 2, 3, 4)]


def test_an_older_database_does_not_silently_hide_a_later_run_in_another_format():
    weft("--marker-trace", "-f", "rocpd", "csv", "-o", "out", "--", *puppet("range first"))
    assert "warning" not in weft("summary", ".").stderr
    os.utime("out_results.db", (0, 0))
    weft("--marker-trace", "-f", "csv", "-o", "out", "--", *puppet("range second"))
    (warning,) = weft("summary", ".").stderr.splitlines()
    assert "is skipped in favour of ./out_results.db, which is older" in warning


def test_a_folder_stands_for_the_first_level_that_has_databases():
    make_database("run/node1/10_results.db", 1)
    make_database("run/node2/11_results.db", 2)
    make_database("run/node2/older/12_results.db", 3)
    make_database("run/.out.partial0/out_results.db", 4)
    Path("run/node1/._10_results.db").write_text("what macOS adds to an archive")
    Path("run/notes.txt").write_text("no trace")
    assert guids("run/") == [guid_of(1), guid_of(2)]


def test_a_recording_that_was_not_written_out_is_not_passed_over():
    Path("run/.weft-spool-node-1").mkdir(parents=True)
    Path("run/.weft-spool-node-1/settings").touch()
    assert "weft recover run" in refusal("summary", "run", status=2)
    make_database("run/rank0.db")
    assert "weft recover run" in weft("summary", "run").stderr


def test_a_traced_job_is_read_from_its_default_folders():
    for rank in range(3):
        job = {"OMPI_COMM_WORLD_RANK": rank, "OMPI_COMM_WORLD_SIZE": 3}
        weft("--marker-trace", "-d", "run", "--", *puppet("range work"), env=job)
    assert ask("SELECT rank FROM weft_process ORDER BY 1", "run", "--ranks", "1-2") == [(1,), (2,)]


def test_a_pattern_is_expanded_unless_a_file_has_that_very_name():
    make_database("rank1.db", 1)
    make_database("rank2.db", 2)
    assert guids("-i", "rank[12].db") == [guid_of(1), guid_of(2)]
    make_database("rank[12].db", 3)
    assert guids("-i", "rank[12].db") == [guid_of(3)]


@pytest.mark.parametrize("name", ["trace", "a b?#%41.sqlite", "-dash.db", "file:x.db", "caf\udce9.db"])
def test_a_database_may_have_any_name(name):
    make_database("plain.db").rename(name)
    assert guids("--", name) == [guid_of(1)]
    assert ask("SELECT count(*) FROM regions", "--", name) == [(1,)]


def test_a_process_counts_once_and_comes_from_its_fuller_copy():
    make_database("whole.db", ranges=[(f"step {i}", 10 * i, 10 * i + 5) for i in range(100)])
    make_database("part.db", ranges=[("step 0", 0, 5)])
    os.symlink("whole.db", "link.db")
    assert len(guids("whole.db", "link.db", "./whole.db")) == 100
    assert ask("SELECT count(*) FROM regions", "part.db", "whole.db") == [(100,)]
    assert "whole.db and part.db hold the same process" in weft("merge", "part.db", "whole.db").stderr


@pytest.mark.parametrize(
    "text",
    [
        "rocprofiler-sdk:\n  rocpd:\n    path: ../data\n    files: [a.db, b.db]\n",
        "\ufeffrocprofiler-sdk:\r\n  rocpd:\r\n    path: ../data\r\n    files: '*.db' # all\r\n",
        '{"rocprofiler-sdk": {"rocpd": {"files": ["../data/a.db", "../data/?.db"]}}}',
    ],
)
def test_an_index_lists_files_and_patterns(text):
    make_database("data/a.db", 1)
    make_database("data/b.db", 2)
    Path("list [1]").mkdir()
    Path("list [1]/mine.yaml").write_bytes(text.encode())
    assert guids("list [1]/mine.yaml") == [guid_of(1), guid_of(2)]


@pytest.mark.parametrize(
    ("text", "status", "cause"),
    [
        ("jobs: []", 1, "no key rocprofiler-sdk.rocpd.files"),
        ("a: [\nb", 1, "line 3"),
        ("[" * 100_000, 1, "levels deep"),
        ("rocprofiler-sdk: {rocpd: {files: []}}", 1, "lists no files"),
        ("rocprofiler-sdk: {rocpd: {files: [[a.db]]}}", 1, "must be a file name"),
        ("rocprofiler-sdk: {rocpd: {files: index.yaml}}", 1, "not another index"),
        ("rocprofiler-sdk: {rocpd: {files: gone.db}}", 2, "gone.db: No such file"),
    ],
    ids=range(7),
)
def test_a_bad_index_is_named(text, status, cause):
    Path("index.yaml").write_text(text)
    line = refusal("merge", "index.yaml", status=status)
    assert "index.yaml" in line
    assert cause in line


@pytest.mark.parametrize("command", READERS, ids=lambda command: command[0])
def test_bad_input_gets_one_line_and_no_output(command):
    good = make_database("good.db").read_bytes()
    Path("short.db").write_bytes(good[: len(good) // 2])
    Path("empty.db").touch()
    Path("text.db").write_text("hello\n")
    Path("packed.db").write_bytes(gzip.compress(good)[:-30])
    Path("report.nsys-rep").write_text("NVIDIA Tegra Profiler Report")
    Path("hollow").mkdir()
    os.mkfifo("pipe.db")
    make_database("future.db", 2, version="4.0.0")
    with closing(sqlite3.connect("other.db")) as db:
        db.execute("CREATE TABLE t (x)")
    for name, status, cause in [
        ("missing.db", 2, "No such file"),
        ("none*.db", 2, "no file matches"),
        ("hollow", 2, "holds no"),
        ("short.db", 1, "cut short"),
        ("empty.db", 1, "empty"),
        ("text.db", 1, "not a trace"),
        ("packed.db", 1, "cut short"),
        ("report.nsys-rep", 1, "nsys export"),
        ("pipe.db", 1, "not a regular file"),
        ("future.db", 1, "version 4"),
        ("other.db", 1, "not a rocpd"),
    ]:
        line = refusal(*command, "good.db", name, status=status)
        assert f"error: {name}: " in line
        assert cause in line


def test_compressed_databases_read_as_the_plain_ones():
    Path("packed").mkdir()
    Path("scratch").mkdir()
    for number in (1, 2):
        plain = make_database(
            f"plain/{number}.db", number, ranges=[(f"step {number}", i, i + 1) for i in range(20_000)]
        )
        Path(f"packed/{number}.db.gz").write_bytes(gzip.compress(plain.read_bytes(), 1))
    scratch = {"env": {"TMPDIR": "scratch"}}
    assert weft("summary", "packed", **scratch).stdout == weft("summary", "plain").stdout
    sql = "SELECT pid, count(*) FROM regions GROUP BY 1"
    assert ask(sql, "packed/2.db.gz", **scratch) == [(1002, 20_000)]
    weft("merge", "-d", "all", "packed", **scratch)
    assert os.listdir("all") == ["merged.db"]
    assert ask(sql, "all") == ask(sql, "packed", **scratch) == [(1001, 20_000), (1002, 20_000)]
    assert not os.listdir("scratch")


@pytest.mark.parametrize("command", READERS[:4], ids=lambda command: command[0])
def test_a_trace_with_no_events_is_said_to_be_so(command):
    make_database("idle.db", ranges=[])
    assert "idle.db holds no events" in weft(*command, "idle.db").stderr


@pytest.mark.parametrize("command", READERS[:4], ids=lambda command: command[0])
def test_stored_losses_are_repeated_once_for_each_cause(command):
    for number in (1, 2):
        with closing(sqlite3.connect(make_database(f"{number}.db", number))) as db, db:
            table = "weft_loss_" + guid_of(number).replace("-", "_")
            db.execute(
                f"CREATE TABLE {table} AS SELECT 1 id, ? guid, 'the disk was full' cause, 21 count", [guid_of(number)]
            )
    (line,) = [line for line in weft(*command, "1.db", "2.db").stderr.splitlines() if "warning" in line]
    assert line.endswith("42 events were lost: the disk was full")


def test_ranks_are_chosen_from_separate_and_merged_files():
    for rank in range(6):
        make_database(f"run/{rank}.db", rank + 1, rank=rank)
    weft("merge", "-d", ".", "run")
    for source in ("run", "merged.db"):
        wanted = [guid_of(number) for number in (1, 2, 5)]
        assert guids(source, "--ranks", "4, 0-1") == wanted
        assert ask("SELECT guid FROM regions ORDER BY 1", source, "--ranks=0-1,4") == [(guid,) for guid in wanted]
    assert "one of these ranks" in refusal("merge", "--ranks", "9", "run", status=1)
    assert "backwards" in refusal("merge", "--ranks", "3-1", "run", status=2)
    assert "such as 0-3,8" in refusal("merge", "--ranks", "1;2", "run", status=2)


def kept_by_each_command(*options):
    """The starts of the events that remain, which convert, query and merge must agree on."""
    sql = "SELECT start FROM regions_and_samples ORDER BY 1"
    weft("convert", "-f", "rocpd", "-d", ".", "in.db", *options)
    weft("merge", "-d", ".", "in.db", *options)
    rows = ask(sql, "in.db", *options)
    assert query(sql) == query(sql, database="merged.db") == rows
    return [start for (start,) in rows]


def test_windows_are_exact_where_a_double_is_not():
    chance, base = random.Random(3), 2**62 + 1
    spans = [(start, start + chance.randint(1, 9)) for start in range(base, base + 40)]
    make_database("in.db", ranges=[("r", *span) for span in spans])
    for _ in range(6):
        first, last = sorted(chance.choices(range(base, base + 40), k=2))
        window = "--start", first, "--end", last
        assert kept_by_each_command(*window) == [start for start, end in spans if start >= first and end <= last]
        overlapping = [start for start, end in spans if start <= last and end >= first]
        assert kept_by_each_command(*window, "--inclusive", "False") == overlapping


def test_percentages_and_markers_place_the_window():
    base = 2**60 + 1
    marks = [(f"mark {i}", base + i) for i in (124, 125, 500, 501)]
    make_database("in.db", ranges=[("all", base, base + 1000), ("solve", base + 300, base + 500)], marks=marks)

    def kept(*options):
        return [start - base for start in kept_by_each_command(*options)]

    assert kept("--start", "12.5%", "--end", "50%") == [125, 300, 500]
    assert kept("--start", "0%", "--end", "100%") == [0, 124, 125, 300, 500, 501]
    assert kept("--start-marker", "solve", "--end-marker", "solve") == [300, 500]
    assert kept("--end-marker", "mark 125") == [124, 125]
    assert kept("--start-marker", "mark 500", "--end", base + 500, "--inclusive", "no") == [0, 300, 500]


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (("--start", "5s"), 2, "neither a timestamp"),
        (("--start", "1.5"), 2, "neither a timestamp"),
        (("--start", "-1"), 2, "neither a timestamp"),
        (("--start", 2**64), 2, "neither a timestamp"),
        (("--end", "100.1%"), 2, "more than 100%"),
        (("--start", "60%", "--end", "40%"), 2, "before --start"),
        (("--start", "1", "--start-marker", "a"), 2, "not both"),
        (("--inclusive", "ture"), 2, "neither true nor false"),
        (("--start-marker", "c"), 1, "no mark or range has the message 'c'"),
        (("--end-marker", "a"), 1, "2 marks or ranges"),
        (("--start-marker", "b", "--end", "120"), 1, "before it starts"),
        (("--start", "1", "--end", "50"), 1, "outside the trace, which spans 100 to 600"),
    ],
)
def test_a_bad_window_is_refused(options, status, cause):
    make_database("in.db", ranges=[("a", 100, 200), ("a", 300, 400), ("b", 500, 600)])
    for command in (READERS[0], READERS[2]):
        assert cause in refusal(*command, *options, "in.db", status=status)


def test_more_databases_than_descriptors():
    count, template = 1024, make_database("template.db", 0).read_bytes()
    Path("run").mkdir()
    for number in range(count):
        Path(f"run/{number}.db").write_bytes(template.replace(b"00000000-0000-7", b"%08x-0000-7" % number))
    few = limit("NOFILE", 256)
    assert guids("run", "-f", "csv", "pftrace", "otf2", **few) == [guid_of(number) for number in range(count)]
    assert ask("SELECT count(*), count(DISTINCT guid) FROM regions", "run", **few) == [(count, count)]
    shutil.rmtree("run")
