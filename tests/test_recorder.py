"""The recorder keeps every event, and leaves the program alone, whatever the program does."""

import itertools
import random
import shutil
import signal
from pathlib import Path

import pytest

from support import ROCTX, WEFT, build, query, run, scalar, trace, weft
from support.damage import survive
from support.spools import chunk_offsets, overwrite


@pytest.fixture
def program():
    return build("recorder.c", *ROCTX)


def counts(**options):
    return dict(query("SELECT name, count(*) FROM regions GROUP BY name", **options))


def unfinished():
    return [name for (name,) in query("SELECT name FROM regions WHERE extdata LIKE '%unfinished%' ORDER BY start")]


def spool_bytes(*command):
    script = '"$@" && du -sk "$WEFT_SPOOL"'
    return 1024 * int(trace("sh", "-c", script, "sh", *command).stdout.split()[0])


def test_ranges_cross_many_chunks_and_errno_is_kept(program):
    trace(program, "plain", 200_000)
    assert counts() == {"outer": 1, "step": 200_000}
    assert query("SELECT DISTINCT parent_stack_id FROM regions WHERE name = 'step'") == [(1,)]
    assert unfinished() == []


def test_a_thousand_threads(program):
    trace(program, "threads", 1000)
    assert counts() == {"thread": 1000, "step": 50_000}
    rows = query("SELECT stack_id, parent_stack_id, tid, start FROM regions ORDER BY stack_id")
    assert [row[0] for row in rows] == list(range(1, 51_001))
    assert [row[3] for row in rows] == sorted(row[3] for row in rows)
    assert all(rows[parent - 1][2] == tid for _, parent, tid, _ in rows if parent)


def test_a_range_left_open_ends_with_its_thread(program):
    trace(program, "thread_exit")
    assert unfinished() == ["left open"]
    assert scalar("SELECT end FROM regions WHERE name = 'left open'") <= scalar(
        "SELECT start FROM regions WHERE name = 'afterwards'"
    )


def test_threads_that_come_and_go_keep_their_own_ranges_and_take_little_room(program):
    assert spool_bytes(program, "visitors", 2000) < 2000 * 400
    (database,) = Path().glob("*.db")
    sql = """SELECT count(*), total(inner.name = inner.tid AND outer.tid = inner.tid
                                    AND outer.extdata LIKE '%unfinished%')
             FROM regions AS inner JOIN regions AS outer ON outer.stack_id = inner.parent_stack_id"""
    assert query(sql, database=database) == [(2000, 2000)]


def test_started_ranges_that_overlap_keep_their_own_ends(program):
    trace(program, "overlaps", 30_000)
    names, starts, ends = zip(*query("SELECT name, start, end FROM regions ORDER BY stack_id"))
    assert names == tuple(str(i % 5000) for i in range(30_000))
    assert all(starts[i + 999] <= ends[i] <= starts[i + 1000] for i in range(29_000))


def test_children_forked_from_a_threaded_program_get_their_own_traces(program):
    trace(program, "forks", 10)
    children = sorted(set(Path().glob("*.db")) - {Path("out_results.db")})
    assert counts() == {"parent": 1, "busy": 100_000}
    assert [counts(database=child) for child in children] == [{"child": 1000}] * 10


def test_exec_continues_the_same_trace(program):
    trace(program, "execs")
    assert counts() == {"before exec": 1, "outer": 1, "step": 3}
    assert unfinished() == ["before exec"]
    assert scalar("SELECT end FROM regions WHERE stack_id = 1") <= scalar(
        "SELECT start FROM regions WHERE stack_id = 2"
    )


def test_signal_handlers_may_push_ranges(program):
    done = trace(program, "handlers", 200)
    steps, handled = map(int, done.stdout.split())
    assert counts() == {"step": steps, "handler": handled, "inside handler": handled}
    handlers = {row[0] for row in query("SELECT stack_id FROM regions WHERE name = 'handler'")}
    assert {row[0] for row in query("SELECT parent_stack_id FROM regions WHERE name = 'inside handler'")} == handlers
    assert "warning" not in done.stderr


def test_handlers_that_jump_out_of_the_recorder_do_not_stop_it(program):
    done = trace(program, "jumps", 100)
    assert counts() == {"afterwards": 1000}
    assert "warning" not in done.stderr


def test_nesting_has_no_limit(program):
    trace(program, "deep", 30_000)
    rows = query("SELECT name, stack_id, parent_stack_id, end FROM regions WHERE name GLOB '[0-9]*' ORDER BY stack_id")
    assert [int(row[0]) for row in rows] == [depth for depth in range(30_000) if depth % 3 != 2]
    assert all(inner[2] == outer[1] and inner[3] <= outer[3] for outer, inner in itertools.pairwise(rows))
    assert unfinished() == []


def test_ranges_that_are_not_recorded_take_no_room_however_deep(program):
    assert spool_bytes(program, "leaks", 200_000) < 200_000
    (database,) = Path().glob("*.db")
    sql = "SELECT name, parent_stack_id > 0, extdata LIKE '%unfinished%' FROM regions WHERE name NOT LIKE 'roctx%'"
    assert sorted(query(sql, database=database)) == [("afterwards", 0, 0), *[("inner", 1, 0)] * 10, ("outer", 0, 0)]


def test_names_are_known_by_content_not_by_address(program):
    trace(program, "names", 20_000)
    assert counts() == {f"layer {i} of the model": 2 for i in range(20_000)}


@pytest.mark.parametrize(("length", "kept"), [(20_000, 20_000), (65_536, 65_536), (3 << 20, (1 << 20) - 1)])
def test_long_names(program, length, kept):
    done = trace(program, "long_name", length)
    assert counts() == {"n" * kept: 1, "step": 100_000}
    assert ("cut" in done.stderr) == (kept < length)


def test_a_program_may_close_descriptors_move_and_drop_privileges(program):
    trace(program, "changes_its_world", 100_000)
    assert counts() == {"before": 1, "after": 100_000}


def test_times_are_those_of_the_boot_clock(program):
    brackets = [map(int, line.split()) for line in trace(program, "times", 300_000).stdout.splitlines()]
    marks = query("SELECT timestamp FROM samples ORDER BY stack_id")
    for (before, after), (mark,) in zip(brackets, marks, strict=True):
        assert before - 5000 <= mark <= after + 5000


def test_a_limit_on_file_size_stops_the_recording_but_not_the_program(program):
    done = trace("sh", "-c", f"ulimit -f 512; exec {program} plain 100000")
    assert done.stdout == "done\n"
    assert "ulimit -f" in done.stderr
    assert 20_000 < counts()["step"] < 100_000
    # Those whose ends were lost are not stretched over the rest of the run.
    (outer_end,) = query("SELECT end FROM regions WHERE name = 'outer'")
    assert query("SELECT max(end) FROM regions WHERE name = 'step'") == [outer_end]


def test_a_limit_on_address_space_leaves_room_for_the_recorder(program):
    trace("sh", "-c", f"ulimit -v 32768; exec {program} plain 100000")
    assert counts() == {"outer": 1, "step": 100_000}


def test_a_full_disk_stops_the_recording_but_not_the_program(program):
    Path("small").mkdir()
    script = f"mount -t tmpfs -o size=600k none small && {WEFT} --marker-trace -o out -- {program} plain 300000"
    done = run("unshare", "--map-root-user", "--mount", "sh", "-c", script, env={"ROCPROF_TMPDIR": "small"})
    assert done.stdout == "done\n"
    assert "the disk was full" in done.stderr
    assert 10_000 < counts()["step"] < 300_000


def dead_spool(program, count):
    """The one process file of a run that was killed whole."""
    trace(program, "all_die", count, status=-signal.SIGKILL, start_new_session=True)
    (path,) = Path().rglob("*.spool")
    return path


def test_a_spool_cut_short_gives_all_before_the_cut(program):
    path = dead_spool(program, 20_000)
    with path.open("r+b") as file:
        file.truncate(list(chunk_offsets(path))[2] + 8000)
    assert "damaged" in weft("recover", ".").stderr
    assert 3000 < counts()["early"] < 4000
    assert unfinished()[:2] == ["outer", "first half"]


def test_chunks_after_a_damaged_one_decode_alone(program):
    path = dead_spool(program, 5000)
    overwrite(path, list(chunk_offsets(path))[2] + 1000, b"\xff" * 100)
    overwrite(path, next(iter(chunk_offsets(path))), b"nonsense")
    assert "damaged" in weft("recover", ".").stderr
    assert counts()["outer"] == 1
    assert query("SELECT DISTINCT parent_stack_id FROM regions WHERE name = 'first half'") == [(1,)]


def test_ranges_that_span_the_damage_stay_whole(program):
    path = dead_spool(program, 8000)
    overwrite(path, list(chunk_offsets(path))[2] + 1000, b"\xff" * 100)
    weft("recover", ".")
    assert unfinished()[:1] == ["first half"]
    assert {name: counts()[name] for name in ("outer", "second half")} == {"outer": 1, "second half": 1}
    assert "outer" not in unfinished()
    assert counts()["late"] > 1000


def test_scrambled_spools_never_crash_the_reader(program):
    path = dead_spool(program, 2000)
    size = list(chunk_offsets(path))[-1]
    with path.open("r+b") as file:
        file.truncate(size)
    spool = path.parent.rename("kept")
    generator = random.Random(1)
    for _ in range(25):
        shutil.copytree(spool, path.parent, dirs_exist_ok=True)
        for _ in range(generator.randint(1, 20)):
            page = generator.randrange(size // 4096) * 4096
            overwrite(path, page + generator.randrange(generator.choice([160, 4096])), generator.randbytes(2))
        survive("recover", path.parent)
