"""Reading OTF2 archives."""

import os
import random
from pathlib import Path

import pytest

from support import archives, limit, perfetto, query, timelines, weft
from support.commands import ask, converted, refusal
from support.damage import survive
from support.databases import make_database


def times_of(kind, events):
    return sorted(event.time for event in events if event.kind == kind)


def test_regions_and_device_work_have_the_times_of_otf2_print():
    archive = archives.generate("job", 3, 4, "device")
    events = archives.events(archive)
    spans = ask("SELECT start, end FROM regions UNION ALL SELECT start, end FROM kernels", archive)
    assert sorted(start for start, _ in spans) == times_of("ENTER", events)
    assert sorted(end for _, end in spans) == times_of("LEAVE", events)
    copies = ask("SELECT start, end, name, size FROM memory_copies ORDER BY 1", archive)
    assert [copy[0] for copy in copies] == times_of("RMA_GET", events)
    assert [copy[1] for copy in copies] == times_of("RMA_OP_COMPLETE_BLOCKING", events)
    assert {copy[2:] for copy in copies} == {("MEMORY_COPY_HOST_TO_DEVICE", 4096)}
    assert ask("SELECT name, stream, count(*) FROM kernels", archive) == [("scale(float*)", "CUDA[0:7]", 12)]
    assert ask("SELECT DISTINCT hostname FROM processes", archive) == [("login1",)]
    assert len(converted("--ranks", "1", archive.parent)) == 9


def test_metrics_reach_perfetto_the_database_and_otf2():
    archive = archives.generate("job", 2, 3)
    times = times_of("METRIC", archives.events(archive))
    expected = sorted(zip(times, [0, 100, 1, 101, 2, 102]))
    weft("convert", "-f", "rocpd", "-d", "first", archive)
    weft("convert", "-f", "otf2", "pftrace", "-d", ".", "first")
    sql = "SELECT timestamp, value FROM weft_counter_value ORDER BY 1, 2"
    assert query(sql, database="first/out_results.db") == ask(sql, "out_results.otf2") == expected
    assert ask(sql, "--start", times[2], "first") == expected[2:]
    rows = perfetto.query("out_results.pftrace", timelines.COUNTERS)
    assert sorted(map(tuple, rows)) == [("power [W] (Master thread)", *value) for value in expected]


def test_what_does_not_balance_or_fit_is_counted():
    archive = archives.generate("job", 2, 1, "unbalanced")
    done = weft("convert", "-f", "rocpd", "-d", ".", archive)
    assert "2 events were lost: weft has no record for OTF2's ThreadFork" in done.stderr
    assert "2 events were lost: they leave a region that was not entered" in done.stderr
    assert "2 events are unfinished" in done.stderr
    ends = dict(query("SELECT name, max(end) FROM regions GROUP BY 1"))
    assert ends["stray"] == ends["main"]


def test_own_archive_gives_back_what_went_in():
    make_database("in/a.db", 1, rank=3, ranges=[("outer", 10, 90), ("across", 50, 120)], kernels=[("k", 20, 30, "")])
    make_database("in/b.db", 2, rank=5)
    weft("convert", "-f", "otf2", "-d", "archive", "in")
    for sql in (
        "SELECT guid, pid, tid, category, extdata ->> 'message', start, end FROM regions ORDER BY 1, start",
        "SELECT guid, name, start, end, agent_type FROM kernels",
    ):
        assert ask(sql, "archive") == ask(sql, "in")
    assert len(converted("--ranks", "5", "archive")) == 1
    assert len(converted("archive", "in")) == 3


def test_many_locations_take_few_descriptors():
    archive = archives.generate("job", 1100, 1)
    assert len(converted(archive, **limit("NOFILE", 24))) == 3300


@pytest.mark.parametrize("name", ["traces.def", "traces/1.evt", "traces/1.def"])
def test_missing_and_cut_files_are_refused(name):
    archive, path = archives.generate(), Path("job") / name
    os.truncate(path, path.stat().st_size - 5)
    assert refusal("convert", "-f", "csv", archive, status=1).endswith(f"{path}: the file is cut short")
    path.unlink()
    assert refusal("summary", archive, status=1).endswith(f"{path}: No such file or directory")


@pytest.mark.parametrize(
    ("quirk", "cause"),
    [("disorder", "job/traces/1.def: its clock offsets are out of order"), ("negative", "took it below zero")],
)
def test_impossible_clock_offsets_are_refused(quirk, cause):
    assert cause in refusal("convert", "-f", "csv", "otf2", archives.generate("job", 2, 2, quirk), status=1)


def test_an_archive_stays_whole():
    archive = archives.generate()
    assert "cannot go into a package" in refusal("package", "--consolidate", "-d", "moved", archive, status=1)


def test_damaged_events_never_crash():
    archive, path = archives.generate("job", 2, 3, "device"), Path("job/traces/1.evt")
    whole, chance = path.read_bytes(), random.Random(6)
    for _ in range(25):
        damaged = bytearray(whole)
        damaged[chance.randrange(len(whole))] = chance.randrange(256)
        path.write_bytes(damaged)
        done = survive("convert", "-f", "rocpd", "otf2", archive)
        assert done.returncode == 0 or str(path) in done.stderr


def test_diff_takes_an_archive_that_lacks_only_details():
    archive = archives.generate("job", 2, 1)
    assert "no record for OTF2's ThreadFork" in weft("diff", "--fail-above", "5%", archive, archive).stderr
    lossy = archives.generate("lossy", 2, 1, "unbalanced")
    assert "a region that was not entered" in refusal("diff", lossy, archive, status=2)


def test_a_region_of_no_known_kind_does_not_come_back_as_pytorchs():
    weft("convert", "-f", "otf2", "-d", ".", archives.generate())
    assert ask("SELECT DISTINCT category FROM regions WHERE name = 'main'", "out_results.otf2") == [("REGION",)]


def test_a_full_disk_is_not_blamed_on_the_archive():
    archive = archives.generate("job", 1, 20000)
    done = weft("convert", "-f", "json", "-d", "new", archive, status=1, **limit("FSIZE", 1 << 18))
    assert "File too large" in done.stderr
