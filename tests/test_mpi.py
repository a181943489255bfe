"""--mpi-trace, under Open MPI and MPICH."""

import csv
import json
import re
from collections import Counter
from pathlib import Path

import pytest

from support import ROCTX, WEFT, build, perfetto, query, run, scalar, trace, weft
from support.launchers import LAUNCHERS, launch, melt
from support.tables import read_processes

each_mpi = pytest.mark.parametrize("mpi", LAUNCHERS)
TRACER = (WEFT, "--mpi-trace", "--marker-trace", "-d", "job", "-o", "out", "--")
MERGED = {"database": "all/out_results.db"}
SIZES_DIFFER = """SELECT count(*) FROM weft_message S JOIN weft_message R USING (message_id)
                  WHERE S.step < 2 AND R.step > 3 AND S.size != R.size"""
LIBRARY = ("-shared", "-fPIC")


def stories(mpi):
    return build("mpi_stories.c", *ROCTX, compiler=(f"mpicc.{mpi}", "-O1", "-w", "-pthread"))


def merge():
    """Merges the job's databases, and returns what weft says when it reads the result."""
    weft("merge", "job", "-d", "all", "-o", "out_results")
    (merged,) = Path("all").glob("*.db")
    merged.rename(MERGED["database"])
    return weft("summary", MERGED["database"], "-d", "summary").stderr


def tell(mpi, story, **options):
    launch(mpi, 2, *TRACER, stories(mpi), story, **options)
    return merge()


def matched():
    rows = query("SELECT sender, receiver, size, receive_time >= send_time FROM messages", **MERGED)
    assert all(is_forward for *_, is_forward in rows)
    assert scalar(SIZES_DIFFER, **MERGED) == 0
    return sorted(row[:3] for row in rows)


def mpi_events(archive):
    printed = run("otf2-print", "-Werror", archive)
    assert not printed.stderr
    assert "INVALID" not in printed.stdout
    return Counter(re.findall(r"^((?:MPI|NON_BLOCKING)_\w+)", printed.stdout, re.M))


@each_mpi
def test_every_kind_of_message_meets_its_other_side_in_every_format(mpi):
    assert "match" not in tell(mpi, "messages")
    one_way = [1, 2, 3, 8, 12, 20, 20, 30, 31, 32, *range(100, 400)]
    both_ways = [(rank, 1 - rank, size) for rank in (0, 1) for size in (40, 41, 42)]
    assert matched() == sorted([(0, 1, size) for size in one_way] + both_ways)
    sql = "SELECT operation, rank, communicator, root, sent_size, received_size FROM collectives ORDER BY 1, 2"
    assert query(sql, **MERGED) == [
        *(("ALLREDUCE", rank, "1,0", None, 12, 12) for rank in (0, 1)),
        *(("ALLTOALL", rank, "it's a copy", None, 16, 16) for rank in (0, 1)),
        *(("BARRIER", rank, "MPI_COMM_WORLD", None, 0, 0) for rank in (0, 1)),
        ("BCAST", 0, "MPI_COMM_WORLD", 1, 0, 20),
        ("BCAST", 1, "MPI_COMM_WORLD", 1, 20, 0),
        ("GATHERV", 0, "MPI_COMM_WORLD", 0, 4, 12),
        ("GATHERV", 1, "MPI_COMM_WORLD", 0, 8, 0),
    ]
    assert scalar("SELECT count(DISTINCT collective_id) FROM collectives", **MERGED) == 5

    weft("convert", "job", "-f", "otf2", "pftrace", "csv", "-d", "shown", "-o", "out")
    events = mpi_events("shown/out_results.otf2")
    assert events == {
        "MPI_SEND": 14,
        "MPI_ISEND": 302,
        "MPI_ISEND_COMPLETE": 302,
        "MPI_RECV": 10,
        "MPI_IRECV": 306,
        "MPI_IRECV_REQUEST": 307,
        "MPI_REQUEST_CANCELLED": 1,
        "MPI_COLLECTIVE_BEGIN": 8,
        "MPI_COLLECTIVE_END": 8,
        "NON_BLOCKING_COLLECTIVE_REQUEST": 2,
        "NON_BLOCKING_COLLECTIVE_COMPLETE": 2,
    }
    assert "match" not in weft("convert", "shown/out_results.otf2", "-f", "otf2", "-d", "again", "-o", "out").stderr
    assert mpi_events("again/out_results.otf2") == events
    flows = perfetto.query(
        "shown/out_results.pftrace",
        """SELECT S.name, R.name, extract_arg(S.arg_set_id, 'debug.bytes') = extract_arg(R.arg_set_id, 'debug.bytes'),
           count(*) FROM flow JOIN slice S ON S.id = slice_out JOIN slice R ON R.id = slice_in GROUP BY 1, 2, 3""",
    )
    assert flows == [("send", "receive", 1, 316)]
    assert Path("shown/out_regions_trace.csv").read_text().count("MPI_Isend") == 300


@each_mpi
def test_converting_ranks_write_the_same_messages_and_communicators_as_one_process(mpi):
    launch(mpi, 2, *TRACER, stories(mpi), "messages")
    command = ("convert", "job", "-f", "otf2", "-o", "out", "-d")
    weft(*command, "alone")
    assert "match" not in launch(mpi, 3, WEFT, *command, "together").stderr

    def content(folder):
        printed = run("otf2-print", "-Werror", "-G", f"{folder}/out_results.otf2").stdout
        return re.findall(r"^(?:\w*COMM|GROUP) .*", printed, re.M), run(
            "otf2-print", f"{folder}/out_results.otf2"
        ).stdout

    assert content("together") == content("alone")
    assert len(content("alone")[0]) > 8


def test_a_window_keeps_a_message_with_its_call_and_cuts_none_off_from_its_other_side():
    tell("openmpi", "messages")
    sends = query("SELECT send_time FROM messages WHERE size IN (150, 200) ORDER BY size", **MERGED)
    window = ("--start", sends[0][0], "--end", sends[1][0] - 1)
    done = weft("convert", "job", "-f", "otf2", "rocpd", "pftrace", *window, "-d", "cut", "-o", "out")
    assert "match" not in done.stderr
    assert mpi_events("cut/out_results.otf2")["MPI_ISEND"] == 50
    (database,) = Path("cut").glob("*.db")
    kept = query("SELECT size FROM messages WHERE send_call = 'MPI_Isend' ORDER BY size", database=database)
    assert kept == [(size,) for size in range(150, 200)]


def test_calls_that_come_again_keep_their_own_arguments():
    launch("openmpi", 1, *TRACER, stories("openmpi"), "loop")
    (database,) = Path("job").rglob("*.db")
    expected = [(i % 7, 8 if i % 2 else i % 600) for i in range(20000)]
    for step in (0, 5):
        assert (
            query(f"SELECT tag, size FROM weft_message WHERE step = {step} ORDER BY start", database=database)
            == expected
        )


def mpi_version_4():
    return build("mpi_version_4.c", compiler=("mpicc.mpich", "-O1", "-w"))


def test_large_counts_and_persistent_collectives():
    launch("mpich", 2, *TRACER, mpi_version_4())
    assert "match" not in merge()
    assert matched() == [(0, 1, 12), (0, 1, 16), (0, 1, 20), (0, 1, 24), (1, 0, 20), (1, 0, 24)]
    sql = "SELECT operation, rank, root, sent_size, received_size, count(*) FROM collectives GROUP BY 1, 2, 3, 4, 5"
    assert query(sql, **MERGED) == [
        ("ALLGATHERV", 0, None, 4, 12, 1),
        ("ALLGATHERV", 1, None, 8, 12, 1),
        *(("ALLREDUCE", rank, None, 8, 8, 3) for rank in (0, 1)),
        ("BCAST", 0, 1, 0, 28, 3),
        ("BCAST", 1, 1, 28, 0, 3),
    ]
    assert query("SELECT count(*) FROM collectives GROUP BY collective_id", **MERGED) == [(2,)] * 7


def test_what_otf2_cannot_hold_is_counted():
    launch("mpich", 2, *TRACER, mpi_version_4(), "sessions")
    command = (WEFT, "convert", "job", "-f", "otf2", "-d", "shown", "-o", "out")
    for done in (run(*command), launch("mpich", 2, *command)):
        assert done.stderr.count("beyond MPI_COMM_WORLD: 6;") == 1
    assert not mpi_events("shown/out_results.otf2")
    assert re.search(
        r"OMITTED_MPI_EVENTS\s+Property value\s+6", run("otf2-print", "-I", "shown/out_results.otf2").stdout
    )


@each_mpi
def test_threads_keep_their_messages_apart(mpi):
    tell(mpi, "threads")
    assert matched() == [(0, 1, 100 * thread + i) for thread in range(3) for i in range(20)]


def test_a_message_sent_during_a_pause_does_not_shift_the_later_ones():
    tell("openmpi", "paused")
    sql = "SELECT size, send_call, receive_call FROM messages ORDER BY size"
    assert query(sql, **MERGED) == [(1, None, "MPI_Recv"), (2, "MPI_Send", "MPI_Recv")]


def test_a_rank_that_died_leaves_counted_messages_and_an_unfinished_call():
    launch("openmpi", 2, *TRACER, stories("openmpi"), "death", status=None)
    weft("recover", "job")
    assert "2 of 3 messages are unmatched: 2 without a receive" in merge()
    weft("convert", "job", "-f", "otf2", "-d", "shown", "-o", "out")
    assert mpi_events("shown/out_results.otf2") == {"MPI_SEND": 3, "MPI_RECV": 1}
    for command in (("convert", "-f", "otf2", "-d", "together"), ("summary",)):
        assert "2 of 3 messages are unmatched: 2 without a receive" in launch("mpich", 3, WEFT, *command, "job").stderr
    ((name, extdata),) = query("SELECT name, extdata FROM regions WHERE extdata LIKE '%unfinished%'", **MERGED)
    assert (name, json.loads(extdata)["source"]) == ("MPI_Recv", 1)


def test_polls_fold_but_never_across_another_event_and_a_bare_command_traces_them():
    bare = (WEFT, "-o", "out", "-f", "rocpd", "csv", "json", "--", stories("mpich"), "polls")
    done = launch("mpich", 1, *bare)
    assert "MPI_Iprobe" in done.stderr
    runs = query("SELECT start, end, json_extract(extdata, '$.polls') FROM regions WHERE name = 'MPI_Iprobe'")
    mark = scalar("SELECT start FROM regions_and_samples WHERE name = 'halfway' OR extdata LIKE '%halfway%'")
    assert sum(count for _, end, count in runs if end <= mark) == 50001
    assert sum(count for start, _, count in runs if start >= mark) == 49999
    assert len(runs) < 10000
    calls = list(csv.DictReader(Path("out_mpi_api_trace.csv").read_text().splitlines()))
    (process,) = read_processes()
    assert len(calls) == len(process["buffer_records"]["mpi_api"]) == len(runs) + 4


def test_a_process_without_a_launcher_has_mpis_own_rank():
    trace(stories("mpich"), "nothing", options=["--mpi-trace"], env={"UCX_TLS": "self"})
    assert scalar("SELECT rank FROM weft_process") == 0


@each_mpi
@pytest.mark.parametrize("binding", [77, 90, 2008])
def test_fortran(mpi, binding):
    compiler = (f"mpif90.{mpi}", "-w", "-fallow-argument-mismatch", f"-DBINDING={binding}")
    launch(mpi, 2, *TRACER, build("mpi_bindings.F90", compiler=compiler))
    merge()
    assert matched() == [(0, 1, 12), (1, 0, 12)]
    calls = Counter(name for (name,) in query("SELECT name FROM regions", **MERGED))
    assert [calls[f"MPI_{name}"] for name in ("Init", "Irecv", "Send", "Waitall", "Allreduce", "Finalize")] == [2] * 6


def test_mpi4py():
    script = "from mpi4py.MPI import COMM_WORLD as w; assert w.sendrecv(w.rank, 1 - w.rank) == 1 - w.rank"
    launch("openmpi", 2, *TRACER, "/usr/bin/python3", "-c", script)
    merge()
    assert [row[:2] for row in matched()] == [(0, 1), (1, 0)]


@pytest.mark.parametrize("place", ["before", "after"])
def test_another_tool_keeps_working_and_each_call_counts_once(place):
    tool = build("mpi_others.c", "-DTOOL", *LIBRARY, compiler=("mpicc.openmpi", "-O2"), name="libtool.so")
    load = (
        ("--preload", tool, "--")
        if place == "before"
        else ("--", "sh", "-c", f'LD_PRELOAD=$LD_PRELOAD:{tool} exec "$@"', "-")
    )
    done = launch("openmpi", 2, *TRACER[:-1], *load, stories("openmpi"), "messages")
    assert done.stdout.count("the tool saw a barrier") == 2
    merge()
    assert scalar("SELECT count(*) FROM regions WHERE name = 'MPI_Barrier'", **MERGED) == 2


def test_an_unknown_mpi_is_left_alone_and_an_absent_one_is_not_invented():
    library = build("mpi_others.c", "-DSTAND_IN", *LIBRARY, name="libmpi.so.40")
    done = trace(build("mpi_others.c", "-DUSER", library), options=["--mpi-trace"], status=42)
    assert done.stdout == "1 2 3 4 5 6 7 8 9 10 11 12\n"
    assert "neither Open MPI's nor MPICH's ABI" in done.stderr
    trace(build("mpi_others.c"), options=["--mpi-trace"])


def test_lammps_gives_its_usual_result_with_all_ranks_traced_or_only_one():
    lammps = melt(side=6, steps=20)

    def energy(ranks, *command):
        return re.findall(r"^energy .*", launch("openmpi", ranks, *command, env={"OMP_NUM_THREADS": 1}).stdout, re.M)

    usual = energy(4, *lammps)
    assert usual
    assert energy(4, *TRACER, *lammps) == usual
    assert "match" not in merge()
    messages = matched()
    assert len(messages) > 500

    assert energy(3, *lammps, ":", "-n", 1, WEFT, "--mpi-trace", "-f", "otf2", "-d", "one", "--", *lammps) == usual
    (archive,) = Path("one").rglob("*.otf2")
    events = mpi_events(archive)
    assert events["MPI_SEND"] + events["MPI_ISEND"] == sum(sender == 3 for sender, *_ in messages)
    assert events["MPI_RECV"] + events["MPI_IRECV"] == sum(receiver == 3 for _, receiver, _ in messages)
    assert len(list(archive.parent.rglob("*.evt"))) == 2  # the three other ranks share one
    weft("convert", archive, "-f", "rocpd", "-d", "back", "-o", "out")
    peers = query("SELECT DISTINCT peer_rank FROM weft_message WHERE step < 2", database="back/out_results.db")
    assert {peer for (peer,) in peers} == {receiver for sender, receiver, _ in messages if sender == 3}
