"""Keeps every thread of the recorder and the command busy at once. `make test-threads` runs this under TSan."""

from pathlib import Path

import pytest

from support import ROCTX, build, scalar, trace, weft
from support.databases import make_database
from support.jobs import job, puppet

FORMATS = ("-f", "rocpd", "csv", "json", "pftrace", "otf2")


def test_the_processes_of_a_run_are_written_side_by_side():
    child = "fork ranges 8000 end"
    done = trace(*puppet(f"{child} {child} ranges 8000 reap"), options=("--marker-trace", "-S", "--stats", *FORMATS))
    assert [scalar("SELECT count(*) FROM regions", database=path) for path in Path().glob("*.db")] == [8000] * 3
    assert " 24000 |" in done.stderr


@pytest.mark.parametrize("mode", ["steady", "churn"])
def test_threads_turn_a_ring_while_it_is_copied(mode):
    options = ("--marker-trace", "--keep-last", "1M", "-f", "csv", "-o", "out")
    with job([build("flight.c", *ROCTX), 200_000 if mode == "steady" else 20_000, 4, mode], options) as server:
        server.line()
        weft("snapshot", server.pid, "-d", "got")
        assert server.finish()[0] == 0
    assert "step 96" in Path("out_marker_api_trace.csv").read_text()


def test_threads_hand_started_ranges_to_each_other():
    trace(build("sanitized.c", *ROCTX), options=("--marker-trace", "--keep-last", "16M"))
    assert scalar("SELECT count(*) FROM regions WHERE name = 'handed over'") == 12


def test_every_reader_and_analysis_takes_several_processes():
    count = 6000
    for number in (1, 2, 3):
        ranges = [(f"step {i % 50}", 10 * i, 10 * i + 5) for i in range(1, count + 1)]
        make_database(f"in/{number}.db", number, ranges=ranges, kernels=[("gemm", 700, 800, "")], rank=number)
    weft("convert", *FORMATS, "-d", "all", "in")
    weft("merge", "-d", "merged", "in")
    for source in ("in", "merged", "all/out_results.json", "all/out_results.otf2", "all/out_regions_trace.csv"):
        assert f" {3 * count // 50} " in weft("summary", source).stdout
    weft("analyze", "in")
    weft("report", "-d", "page", "in")
    weft("diff", "in", "merged")
