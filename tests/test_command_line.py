"""Options, help, the names that weft answers to, and where convert and merge put their files."""

import os
import socket
from pathlib import Path

import pytest

from support import COMPAT, limit, query, run, weft
from support.commands import converted, refusal, snapshot
from support.databases import make_database


@pytest.fixture(autouse=True)
def database(own_folder):
    make_database("in.db", kernels=[("gemm", 120, 150, "work"), ("axpy", 210, 220, "")])


def test_help_lists_the_commands_and_their_options():
    overview = weft().stdout
    assert "--marker-trace" in overview
    for name in ("convert", "summary", "query", "merge", "package"):
        assert f"\n  {name} " in overview
        text = weft(name, "--help").stdout
        assert text.startswith(f"usage: weft {name} ")
        assert "-i, --input" in text
        assert max(map(len, text.splitlines())) <= 100


def test_version_has_rocprofv3s_form():
    lines = run(COMPAT / "rocprofv3", "--version").stdout.splitlines()
    assert lines[0].startswith(" " * 13 + "version: ")
    assert {line.index(":") for line in lines} == {20}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("conevrt in.db", "did you mean convert?"),
        ("help qeury", "did you mean query?"),
        ("convert -f csv,json in.db", "separate them with spaces"),
        ("./app", "put -- before it"),
        ("convert in.db", "say which formats"),
        ("convert -f csv", "no input"),
        ("convert -f cvs in.db", "--output-format: 'cvs' is not one of: csv json pftrace otf2 rocpd"),
        ("convert -f csv --kernel-ren in.db", "unknown option --kernel-ren; did you mean --kernel-rename?"),
        ("convert -f csv -output-path x in.db", "did you mean --output-path?"),
        ("convert -f csv --kernel-rename=no in.db", "--kernel-rename takes no value"),
        ("convert -f csv in.db -o", "--output-file: needs a value"),
        ("convert -f csv --split-size 1G in.db", "only Perfetto"),
        ("convert -f pftrace --split-size 500 in.db", "give a unit"),
        ("convert -f pftrace --split-size 99999999T in.db", "not a size"),
        ("convert -f pftrace --perfetto-backend system in.db", "weft writes the file itself"),
        ("query in.db", "say what to ask"),
        ("query --query x --format pdf in.db", "write html"),
        ("query --query x --email-to a@example.org in.db", "sends no mail"),
        ("query --query x --template-path t.j2 in.db", "Jinja"),
    ],
)
def test_a_usage_error_says_what_to_do(arguments, message):
    assert message in refusal(*arguments.split(), status=2)


@pytest.mark.parametrize(
    "arguments",
    [
        "-f JSON Perfetto -d here -o x -i in.db",
        "in.db --output-path=here --output-file=first -ox --output-format json pftrace",
        "-d here -o=x -f pftrace json in.db --automerge-limit 8 --perfetto-buffer-size 10 --perfetto-backend inprocess",
    ],
)
def test_the_ways_to_write_options_mean_the_same(arguments):
    weft("convert", *arguments.split())
    assert sorted(os.listdir("here")) == ["x_results.json", "x_results.pftrace"]


def test_output_names_come_from_options_then_variables_and_hold_placeholders():
    variables = {"ROCPD_OUTPUT_PATH": "%hostname%/%env{CASE}%", "ROCPD_OUTPUT_NAME": "{job}", "CASE": "/a b"}
    weft("merge", "in.db", env=variables | {"SLURM_JOB_ID": 7})
    weft("merge", "in.db", "-o", "given.db", env=variables)
    assert sorted(os.listdir(f"{socket.gethostname()}/a_b")) == ["7.db", "given.db"]
    assert "never stop" in refusal("merge", "in.db", "-o", "$env{A}", env={"A": "x$env{A}"}, status=1)
    assert "names no file" in refusal("merge", "in.db", "-o", "folder/", status=1)


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("rocpd convert -f json", "out_results.json"),
        ("rocpd2csv", "out_kernel_trace.csv"),
        ("rocpd2otf2", "out_results.otf2"),
        ("rocpd2pftrace", "out_results.pftrace"),
        ("rocpd2summary -f csv", "out_kernels_summary.csv"),
    ],
)
def test_weft_answers_to_rocpds_names(command, file):
    name, *arguments = command.split()
    run(COMPAT / name, *arguments, "-i", "in.db")
    assert Path("rocpd-output-data", file).stat().st_size
    assert run(COMPAT / name, "-h").stdout.startswith(f"usage: {name} ")


def test_kernels_are_renamed_and_agents_numbered_on_request():
    def kernels(*options):
        return [(row["Kernel_Name"], row["Agent_Id"]) for row in converted("in.db", *options, table="kernel")]

    assert kernels() == [("gemm", "Agent 2"), ("axpy", "Agent 2")]
    assert kernels("--kernel-rename", "--agent-index-value", "absolute") == [("work", "Agent 4"), ("axpy", "Agent 4")]
    assert kernels("--agent-index-value", "type-relative")[0] == ("gemm", "GPU 0")


def test_an_input_is_never_an_output():
    make_database("out_results.db", 2)
    assert "is an input" in refusal("merge", "-d", ".", "-o", "in", "in.db", "out_results.db", status=1)
    assert "is an input" in refusal("convert", "-f", "csv", "rocpd", "-d", ".", "out_results.db", status=1)


def test_merged_files_merge_again():
    make_database("b.db", 2)
    make_database("c.db", 3)
    weft("merge", "-d", ".", "-o", "two", "in.db", "b.db")
    weft("merge", "-d", ".", "-o", "three", "c.db", "two.db")
    assert query("SELECT pid FROM regions ORDER BY 1", database="three.db") == [(1001,), (1002,), (1003,)]
    assert query("SELECT name FROM kernels ORDER BY start", database="three.db") == [("gemm",), ("axpy",)]


@pytest.mark.parametrize("command", ["convert -f csv", "convert -f rocpd pftrace", "merge", "package --copy"])
def test_a_failed_write_leaves_the_earlier_output(command):
    make_database("large.db", 2, ranges=[(f"step {i}", i, i + 1) for i in range(2000)])
    weft(*command.split(), "-d", "out", "in.db")
    before = snapshot()
    done = weft(*command.split(), "-d", "out", "large.db", status=1, **limit("FSIZE", 20_000))
    assert snapshot() == before
    assert len(done.stderr.splitlines()) == 1
