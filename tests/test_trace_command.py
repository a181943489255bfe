"""The options of `weft [options] -- program`, the names of its files, and what it says."""

import json
import os
import shlex
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest

from support import query, trace, weft
from support.jobs import files, job, names, puppet


def shell(template, *steps):
    """A shell command in which each {} runs the puppet."""
    return ["sh", "-c", template.format(*(shlex.join(map(str, puppet(each))) for each in steps))]


def rank(number, size=2):
    return {"PMI_RANK": number, "PMI_SIZE": size}


def contents():
    return {path: names(path) for path in files()}


def test_without_options_weft_traces_and_summarises():
    done = weft("--", *puppet("range work pids"))
    assert contents() == {f"{socket.gethostname()}/{done.stdout.split()[0]}_results.db": ["work"]}
    assert "SUMMARY" in done.stderr
    assert "work" in done.stderr


def test_a_child_adds_its_pid():
    child = trace(*puppet("range parent fork range child pids end reap")).stdout.split()[0]
    assert contents() == {"out_results.db": ["parent"], f"out_{child}_results.db": ["child"]}


def test_the_real_program_behind_a_wrapper_gets_the_plain_name():
    trace(*shell("/bin/true; {}; /bin/true", "range work"))
    assert contents() == {"out_results.db": ["work"]}


def test_of_several_programs_in_a_script_the_first_gets_the_plain_name():
    second = trace(*shell("{}; {}; true", "range first", "range second pids")).stdout.split()[0]
    assert contents() == {"out_results.db": ["first"], f"out_{second}_results.db": ["second"]}


def test_running_again_replaces_the_files():
    trace(*puppet("range old"))
    trace(*puppet("range new"))
    assert contents() == {"out_results.db": ["new"]}


def test_runs_at_the_same_time_keep_each_others_files():
    with ExitStack() as stack:
        jobs = [stack.enter_context(job(puppet(f"range run{number} say ready echo"))) for number in range(4)]
        assert [each.line() for each in jobs] == ["ready"] * 4
        for each in jobs:
            each.stdin.write(b"go\n")
        assert [each.finish()[0] for each in jobs] == [0] * 4
    assert sorted(contents().values()) == [[f"run{number}"] for number in range(4)]


@pytest.mark.parametrize(
    ("options", "pattern"),
    [
        (["-o", "out"], "out_{}_results.db"),
        (["-o", "r%rank%of%size%"], "r{}of2_results.db"),
        (["-o", "r%q{PMI_RANK}"], "r{}_results.db"),
        (["-d", "r{rank}", "-o", "out"], "r{}/out_results.db"),
    ],
)
def test_ranks_under_separate_launchers_do_not_collide(options, pattern):
    for number in range(2):
        weft("--marker-trace", *options, "--", *puppet(f"range rank{number}"), env=rank(number))
    assert contents() == {pattern.format(number): [f"rank{number}"] for number in range(2)}


def test_ranks_under_one_launcher_and_their_children():
    template = "export PMI_SIZE=2; PMI_RANK=1 {}; PMI_RANK=0 {}; true"
    child = trace(*shell(template, "range one", "range zero fork range child pids end reap")).stdout.split()[0]
    assert contents() == {
        "out_0_results.db": ["zero"],
        "out_1_results.db": ["one"],
        f"out_0_{child}_results.db": ["child"],
    }


def test_a_job_of_one_rank_adds_nothing():
    trace(*puppet("range work"), env=rank(0, 1))
    assert files() == ["out_results.db"]


def test_mpis_rank_comes_before_slurms():
    trace(*puppet("range work"), env=rank(1) | {"SLURM_PROCID": 0, "SLURM_NTASKS": 4})
    assert files() == ["out_1_results.db"]


def test_placeholders_are_expanded_for_the_traced_process():
    command = shell("cd /; STAGE=two {}; true", "range work pids")
    pid = weft("--marker-trace", "-d", "runs/%tag%", "-o", "%env{STAGE}%-%p", "--", *command).stdout.split()[0]
    database = f"runs/puppet/two-{pid}_results.db"
    assert (files(), os.listdir("runs")) == ([database], ["puppet"])
    environment, config = map(
        json.loads, query("SELECT environment, extdata FROM rocpd_info_process", database=database)[0]
    )
    assert "STAGE" not in environment
    assert (config["raw_output_file"], config["output_file"]) == ("%env{STAGE}%-%p", f"two-{pid}")


def test_many_processes_each_get_their_files_and_share_one_summary():
    done = trace(*puppet("fork ranges 10 end " * 40 + "reap"), options=["--marker-trace", "-S"])
    assert [len(ranges) for ranges in contents().values()] == [10] * 40
    (row,) = (line for line in done.stderr.splitlines() if "one of many" in line)
    assert row.split("|")[3].strip() == "400"


def test_by_default_only_rank_0_prints_and_names_the_command_for_the_job():
    zero, one = (weft("-d", "my run", "--", *puppet("range work"), env=rank(number)).stderr for number in range(2))
    assert "SUMMARY" in zero
    assert "SUMMARY" not in one
    command = shlex.split(zero.partition("run: weft ")[2])
    assert " 2 " in next(line for line in weft(*command).stdout.splitlines() if "work" in line)
    assert "SUMMARY" in weft("--marker-trace", "-S", "--", *puppet("range work"), env=rank(1)).stderr


def test_where_the_summary_goes():
    done = trace(*puppet("range work say mine"), options=["-S", "--summary-output-file", "stdout", "-u", "msec"])
    assert done.stdout.startswith("mine\n")
    assert "(msec)" in done.stdout
    done = trace(*puppet("range work"), options=["--marker-trace", "-D", "--summary-output-file", "tables"])
    assert "MARKER_API SUMMARY" in Path("out_tables.txt").read_text()
    assert "SUMMARY" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("options", "recorded"),
    [
        ("--sys-trace", True),
        ("-r", True),
        ("--sys-trace --marker-trace=no", False),
        ("--marker-trace off --runtime-trace", False),
        ("--marker-trace --sys-trace=no", True),
        ("--kernel-trace", False),
        ("--kernel-trace --kernel-rename", False),
        ("--ompt-trace=no", True),
        ("--runtime-trace=no", False),
    ],
)
def test_aggregates_and_explicit_negatives(options, recorded):
    done = trace(*puppet("range work"), options=options.split())
    assert files() == ["out_results.db"] * recorded
    assert ("the trace is empty" in done.stderr) != recorded


@pytest.mark.parametrize(
    ("option", "expected"), [("--selected-regions", ["b"]), ("--selected-regions-ref-count", ["b", "c"])]
)
def test_selected_regions(option, expected):
    trace(*puppet("range a resume resume range b pause range c pause range d"), options=["--marker-trace", option])
    assert names() == expected


def test_several_formats_at_once_and_no_database_unasked():
    trace(*puppet("range work"), options=["--sys-trace", "-f", "CSV", "json", "pftrace"])
    assert files() == ["out_agent_info.csv", "out_marker_api_trace.csv", "out_results.json", "out_results.pftrace"]


def test_log_levels():
    assert trace(*puppet("range work"), options=["--marker-trace", "--log-level", "error"]).stderr == ""
    assert "weft: LD_PRELOAD=" in trace("true", options=["--log-level", "env"]).stderr
    assert "weft: option output-file=out" in trace("true", options=["--log-level", "config"]).stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--marker-trac"], "did you mean --marker-trace"),
        (["--ompt-trace", "parallel,task"], "not commas"),
        (["--ompt-trace", "loops"], "'loops' is not one of"),
        (["-f", "xml"], "--output-format"),
        (["--summary-groups", "HIP("], "'HIP(' is not a regular expression"),
        (["--runtime-trace=no", "--stats"], "every trace option is off"),
        (["-o", "folder/"], "--output-file"),
        (["-o", ""], "--output-file"),
        (["--summary-output-file", "../tables"], "--summary-output-file"),
        (["--preload", "./absent.so"], "absent.so: No such file"),
    ],
)
def test_a_usage_error_is_one_line_and_runs_nothing(options, cause):
    (line,) = weft(*options, "--", "touch", "ran", status=2).stderr.splitlines()
    assert cause in line
    assert not os.listdir()


def test_options_without_a_program():
    assert "no program" in weft("--marker-trace", status=2).stderr


@pytest.mark.parametrize(
    ("options", "environment", "cause"),
    [
        (["-d", "file/results"], {}, "file: Not a directory"),
        (["-o", "file/out"], {}, "file: Not a directory"),
        (["-d", "/proc/results"], {}, "/proc"),
        (["-o", "x" * 300], {}, "too long"),
        ([], {"ROCPROF_TMPDIR": "file"}, "file: Not a directory"),
    ],
)
def test_outputs_that_could_not_be_written_are_refused_before_the_start(options, environment, cause):
    Path("file").touch()
    (line,) = weft(*options, "--", "touch", "ran", env=environment, status=1).stderr.splitlines()
    assert cause in line
    assert os.listdir() == ["file"]


def test_processes_that_could_not_be_traced_are_counted():
    done = trace(*shell("ulimit -f 0; {}; true", "range work"))
    assert "not traced" in done.stderr
