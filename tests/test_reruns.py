"""A command that is run again leaves its own result, and nothing of the last one's."""

import os
from pathlib import Path

import pytest

from support import ROCTX, build, weft
from support.commands import refusal
from support.databases import make_database


@pytest.fixture(autouse=True)
def database(own_folder):
    make_database("t.db", ranges=[("step", i, i + 1) for i in range(100, 600)], kernels=[("gemm", 700, 800, "")])


@pytest.mark.parametrize(
    ("command", "narrowing"),
    [
        (("convert", "-f", "csv"), ("--end", "600")),
        (("convert", "-f", "pftrace", "--split-size", "8K"), ("--end", "200")),
        (("convert", "-f", "pftrace"), ("--start", "650", "--end", "660")),
        (("convert", "-f", "otf2"), ("--start", "650", "--end", "660")),
        (("summary", "-f", "csv", "--summary-by-rank", "--domain-summary"), ("--start", "650")),
        (("query", "--format", "csv", "--query", "SELECT * FROM kernels"), ("--end", "600")),
    ],
    ids=["csv", "pieces", "empty", "archive", "summary", "query"],
)
def test_files_that_have_nothing_to_hold_any_more_go(command, narrowing):
    weft(*command, "-d", "again", "t.db")
    assert "removed again/out" in weft(*command, *narrowing, "-d", "again", "t.db").stderr
    Path("fresh").mkdir()
    weft(*command, *narrowing, "-d", "fresh", "t.db")
    assert sorted(os.listdir("again")) == sorted(os.listdir("fresh"))


def test_files_of_other_prefixes_and_other_questions_stay():
    weft("convert", "-f", "csv", "-d", "out", "-o", "a_1", "t.db")
    weft("convert", "-f", "pftrace", "-d", "out", "-o", "a", "t.db")
    weft("summary", "-f", "csv", "--region-categories", "KERNEL", "-d", "out", "-o", "a", "t.db")
    before = set(os.listdir("out"))
    weft("convert", "-f", "csv", "pftrace", "--split-size", "8K", "--end", "600", "-d", "out", "-o", "a", "t.db")
    weft("summary", "-f", "csv", "--region-categories", "MARKER", "-d", "out", "-o", "a", "t.db")
    assert before < set(os.listdir("out"))


def test_an_input_is_never_taken_for_a_stale_file():
    weft("convert", "-f", "csv", "-d", "out", "t.db")
    make_database("other.db", 2)
    Path("out/out_agent_info.csv").unlink()
    weft("convert", "-f", "csv", "--end", "600", "-d", "out", "out/out_kernel_trace.csv", "other.db")
    assert Path("out/out_kernel_trace.csv").exists()


def test_an_archive_does_not_replace_a_folder_of_the_users():
    weft("convert", "-f", "otf2", "-d", ".", "t.db")
    weft("convert", "-f", "otf2", "-d", ".", "t.db")
    Path("out_results/thesis.tex").write_text("mine")
    assert "holds thesis.tex" in refusal("convert", "-f", "otf2", "-d", ".", "t.db", status=1)
    weft("convert", "-f", "otf2", "--start", "650", "--end", "660", "-d", ".", "t.db")
    assert Path("out_results/thesis.tex").exists()


def test_the_tracer_removes_the_tables_of_what_it_was_asked_for_and_did_not_find():
    Path("run").mkdir()
    for name in ("kernel_trace", "kernel_stats", "memory_copy_trace"):
        Path(f"run/out_{name}.csv").touch()
    options = ("--marker-trace", "--kernel-trace", "--stats", "-f", "csv", "-d", "run", "-o", "out")
    weft(*options, "--", build("named_ranges.c", *ROCTX), "1", "step")
    assert not list(Path("run").glob("*kernel*"))
    assert Path("run/out_memory_copy_trace.csv").exists()
