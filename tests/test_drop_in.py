"""What scripts written for rocprofv3 count on: variables, ranks, placeholders and every option in the manual."""

import csv
import json
import os
import re
import socket
import time
from pathlib import Path

import pytest

from support import COMPAT, ROOT, WEFT, amd, build, openmp, query, run, trace, weft
from support.commands import refusal
from support.jobs import files, names, puppet

MANUAL = (ROOT / "docs/reference/from-rocprofv3.md").read_text()
NO_ROCM = {"PATH": "/nowhere", "ROCM_PATH": "/nowhere"}


def rank(number, size=4):
    return {"OMPI_COMM_WORLD_RANK": number, "OMPI_COMM_WORLD_SIZE": size}


def metadata():
    return json.loads(Path("out_config.json").read_text())["rocprofiler-sdk-tool"][0]["metadata"]


def script(path, text):
    path = Path(path).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def amds_tool(folder="rocm"):
    """Stands in for AMD's rocprofv3; returns its folder."""
    return script(f"{folder}/bin/rocprofv3", f'printf "[%s]" {folder} "$@"; exit 42').parent


def manual_rows():
    """(spellings, words for a value, variable, state) for each option of the manual's table."""
    table = MANUAL.partition("\n## Options\n")[2].partition("\n## ")[0]
    for spellings, value, variable, state in re.findall(r"^\| (`-.*?) \|(.*?)\|(.*?)\| (.*?)[.:|]", table, re.M):
        words = value.strip(" `").split()
        yield re.findall(r"`(-[\w-]+)`", spellings), words, variable.strip(" `"), state.strip()


def test_the_manual_is_right_about_every_option():
    Path("job.yaml").write_text("jobs: [{}]")
    partners = {
        "--mpi-world-rank-variable": "ROCPROF_MPI_SIZE_VAR",
        "--mpi-world-size-variable": "ROCPROF_MPI_RANK_VAR",
    }
    check = ("--echo", "--log-level", "config")
    plain, helped = weft(*check).stderr, weft("--help").stdout
    rows = [row for row in manual_rows() if row[0][0] not in ("-h", "-v")]
    assert {state for *_, state in rows} == {"Works", "No effect", "Handed over"}
    for spellings, words, variable, state in rows:
        env = {partners[spellings[0]]: "OTHER"} if spellings[0] in partners else {}
        for spelling in spellings:
            said = weft(spelling, *words, *check, env=env).stderr
            assert ("not built into weft yet" in said) == (state == "Handed over"), spelling
        if state == "Works":
            assert f"option {spellings[-1][2:]}" in said, spelling
            assert spellings[-1] in helped
        elif state == "No effect":
            assert said == plain, spelling
        if variable and spelling != "--log-level":
            said = weft(
                *check, env=env | {f"ROCPROF_{variable}": " ".join(words) or str(int("DEMANGLE" not in variable))}
            ).stderr
            assert said != plain, variable


def test_the_manual_lists_all_that_weft_ignores_or_hands_over():
    source = (ROOT / "src/cli/trace/trace_options_idle.c").read_text()
    listed = {spelling for spellings, *_ in manual_rows() for spelling in spellings}
    assert set() < {f"--{name}" for name in re.findall(r'(?:IDLE|UNBUILT)\("([\w-]+)"', source)} <= listed


def test_options_without_effect_leave_the_trace_as_it_is():
    idle = [
        word for spellings, words, _, state in manual_rows() if state == "No effect" for word in (spellings[0], *words)
    ]
    trace(*puppet("range work"), options=["--marker-trace", "--kfd-trace=no", *idle], env=NO_ROCM)
    assert (files(), names()) == (["out_results.db"], ["work"])


def test_what_is_not_built_goes_to_amds_tool_and_never_back_to_weft():
    wrapper = script("wrapper/rocprofv3", f'exec {WEFT} --log-level warning "$@"').parent
    path = f"{COMPAT}:{wrapper}:{amds_tool()}"
    done = weft("--att", "-d", "a b", "--", "app", "", env=NO_ROCM | {"PATH": path}, status=42)
    assert done.stdout == "[rocm][--log-level][warning][--att][-d][a b][--][app][]"
    assert "--advanced-thread-trace is not built into weft yet" in done.stderr
    done = weft("--att", "--", "app", env=NO_ROCM | {"PATH": path.rpartition(":")[0]}, status=1)
    assert "was not found" in done.stderr


def test_where_amds_tool_is_looked_for():
    env = {"PATH": amds_tool("path"), "ROCM_PATH": amds_tool("variable").parent}
    assert weft("--att", "--rocm-root", amds_tool().parent, env=env, status=42).stdout.startswith("[rocm]")
    assert weft("--att", env=env, status=42).stdout.startswith("[path]")
    assert weft("--att", env=env | {"PATH": "/nowhere"}, status=42).stdout.startswith("[variable]")


def test_without_amds_tool_what_is_not_built_is_refused():
    Path("job.yaml").write_text("jobs: [marker_trace: true, rocjpeg_trace: true]")
    command = ("--", "/bin/touch", "ran")
    assert "--rocjpeg-trace is not built" in refusal("-i", "job.yaml", *command, env=NO_ROCM, status=1)
    env = NO_ROCM | {"ROCPROF_KFD_QUEUE_TRACE": 1}
    assert "ROCPROF_KFD_QUEUE_TRACE is not built" in refusal(*command, env=env, status=1)


def test_echo_prints_the_command_and_runs_nothing():
    command = ["touch", "a b", "it's", "\"'\\", "", "line\nbreak"]
    assert weft("--echo", "-d", "run", "--", *command).stdout == f"command: {command}\n"
    assert not os.listdir()


def test_variables_stand_in_for_options():
    variables = {
        "MARKER_API_TRACE": "enabled",
        "OUTPUT_PATH": "run",
        "OUTPUT_FILE_NAME": "mine",
        "OUTPUT_FORMAT": "JSON; pftrace",
        "STATS_SUMMARY_GROUPS": "MARKER_API|#@##@@##KERNEL.{1,9}",
        "STATS_SUMMARY_OUTPUT": "stdout",
        "STATS_SUMMARY_UNITS": "usec",
    }
    done = weft("--", *puppet("range work"), env={f"ROCPROF_{name}": value for name, value in variables.items()})
    assert files() == [f"run/mine_results.{ending}" for ending in ("db", "json", "pftrace")]
    assert "(usec)" in done.stdout
    config = json.loads(query("SELECT extdata FROM rocpd_info_process", database="run/mine_results.db")[0][0])
    assert config["summary_groups"] == ["MARKER_API|#@", "KERNEL.{1,9}"]


def test_options_come_before_variables():
    env = {"ROCPROF_OUTPUT_FILE_NAME": "other", "ROCPROF_KERNEL_TRACE": 1, "ROCPROF_DEMANGLE_KERNELS": 0}
    env |= {"ROCPROF_MARKER_API_TRACE": "off", "ROCPROF_OMPT_TRACE": "off"}
    trace("true", options=["--runtime-trace", "--kernel-trace=no", "--output-config"], env=env)
    config = metadata()["config"]
    assert [config[key] for key in ("kernel_trace", "marker_api_trace", "ompt_trace", "demangle")] == [0, 1, 1, 0]


def test_openmp_categories_from_variables():
    program = build("openmp_constructs.c", compiler=openmp.CLANG)
    trace(
        program,
        options=[],
        env=openmp.ENVIRONMENT | {"ROCPROF_OMPT_TRACE": "on", "ROCPROF_OMPT_TRACE_OPERATIONS": "device, error"},
    )
    assert {event.name for event in openmp.events()} == {"omp_error"}


@pytest.mark.hip
@pytest.mark.parametrize(
    ("index", "host", "device"),
    [("absolute", "Agent 0", "Agent 1"), ("relative", "Agent 0", "Agent 1"), ("type-relative", "CPU 0", "GPU 0")],
)
def test_a_job_file_traces_a_gpu_with_the_agent_index_it_names(index, host, device):
    Path("job.yaml").write_text(f"jobs:\n- sys_trace: True\n  agent_index: {index}\n  output_format: [csv]\n")
    amd.trace_on_gpus(amd.gpu_work(), "copies", 1, options=["-i", "job.yaml", "-d", "%argt%"])

    def rows(kind):
        return csv.DictReader(Path(f"gpu_workcopies_1/out_{kind}_trace.csv").read_text().splitlines())

    assert {row["Agent_Id"] for row in rows("kernel")} == {device}
    assert {(row["Direction"], row["Source_Agent_Id"], row["Destination_Agent_Id"]) for row in rows("memory_copy")} == {
        ("MEMORY_COPY_HOST_TO_DEVICE", host, device),
        ("MEMORY_COPY_DEVICE_TO_HOST", device, host),
    }


def test_a_bad_variable_is_named():
    assert "ROCPROF_AGENT_INDEX: 'odd'" in refusal("--", "true", env={"ROCPROF_AGENT_INDEX": "odd"}, status=2)


def test_a_runs_options_do_not_reach_a_run_inside_it():
    outer = ["--marker-trace", "--selected-regions", "-f", "json", "-d", "outer", "--output-config=no"]
    assert "ROCPROF_" not in trace("env", options=outer).stdout
    trace(WEFT, "--marker-trace", "-o", "inner", "--", *puppet("range work"), options=outer)
    assert (files(), names("inner_results.db")) == (["inner_results.db"], ["work"])


def test_output_config():
    trace(*puppet("range work"), "say", 'a "b", {c}', options=["--hip-trace", "--marker-trace", "--output-config"])
    found = metadata()
    assert files() == ["out_config.json", "out_results.db"]
    assert [(found["pid"],)] == query("SELECT pid FROM rocpd_info_process")
    assert found["command"][-1] == 'a "b", {c}'
    assert found["init_time"] < found["fini_time"]
    assert f"version: {found['build_spec']['version']}\n" in weft("--version").stdout
    assert {key for key, value in found["config"].items() if key.endswith("_trace") and value} == {
        f"{name}_trace" for name in ("marker_api", "hip_runtime_api", "hip_compiler_api", "hip_graph")
    }


def test_a_program_that_records_nothing_gets_only_its_config_without_secrets():
    done = trace(
        "sh", "-c", "/bin/true; sleep 0.3", "--token=hunter2", options=["--output-config"], env={"KEY": "hunter2"}
    )
    assert "the trace is empty" in done.stderr
    assert files() == ["out_config.json"]
    assert metadata()["command"][0] == "sh"
    assert "hunter2" not in Path("out_config.json").read_text()


def test_minimum_output_data_leaves_small_processes_out_and_says_so():
    options = ["--marker-trace", "--minimum-output-data", "16"]
    done = trace(*puppet("range small"), options=options)
    assert files() == []
    assert done.stderr == "weft: 1 process recorded less than --minimum-output-data, and got no trace\n"
    trace(*puppet("range small fork ranges 1000 end reap"), options=options)
    assert (files(), len(names())) == (["out_results.db"], 1000)


def test_only_the_listed_ranks_are_traced_and_the_first_of_them_prints():
    for number in range(4):
        done = trace(*puppet("range work exit 3"), options=["--profile-mpi-ranks", "1,2-2"], env=rank(number), status=3)
        assert ("SUMMARY" in done.stderr) == (number == 1)
    assert files() == ["out_1_results.db", "out_2_results.db"]


def test_a_rank_that_is_left_out_runs_as_if_alone():
    env = rank(3) | {"ROCPROF_MPI_RANKS": "0"}
    done = trace("env", options=["-d", "run"], env=env)
    assert (done.stdout, done.stderr, os.listdir()) == (run("env", env=env).stdout, "", [])
    assert "command not found" in trace("absent", env=env, status=127).stderr


def test_of_ranks_under_one_weft_only_the_listed_get_files():
    ranks = 'for n in 0 1 2; do PMI_RANK=$n PMI_SIZE=3 "$@"; done'
    trace("sh", "-c", ranks, "sh", *puppet("range work"), options=["--marker-trace", "--profile-mpi-ranks", "1"])
    assert files() == ["out_1_results.db"]


def test_a_process_without_a_rank_is_traced():
    trace(*puppet("range work"), options=["--profile-mpi-ranks", "5"])
    assert names() == ["work"]


@pytest.mark.parametrize("prefix", ["out", "out_%rank%", "out_%q{TASK}"])
def test_ranks_from_variables_that_the_user_names(prefix):
    options = ["--mpi-world-rank-variable", "TASK", "--mpi-world-size-variable", "TASKS", "--profile-mpi-ranks", "6-7"]
    for task in (5, 6):
        weft(*options, "-o", prefix, "--", *puppet("range work"), env=rank(0) | {"TASK": task, "TASKS": 8})
    assert files() == ["out_6_results.db"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--profile-mpi-ranks 0,,1", "not a list of ranks"),
        ("--profile-mpi-ranks 2-1", "runs backwards"),
        ("--profile-mpi-ranks 0,2-9", "a job of 4 ranks has no rank 4"),
        ("--mpi-world-rank-variable TASK", "give both or neither"),
        ("--kernel-include-regex [", "--kernel-include-regex: '[' is not a regular expression"),
        ("--kernel-iteration-range first", "not a list of launches"),
        ("--perfetto-backend system", "system is not supported"),
        ("--pmc", "needs at least one value"),
    ],
)
def test_refusals(options, cause):
    assert cause in refusal(*options.split(), "--", "touch", "ran", env=rank(1), status=2)


def test_every_placeholder_in_a_real_run():
    env = rank(2) | {"SLURM_JOB_ID": 77, "WHO": "/a b/c", "ROCPROF_TIME_FORMAT": "at%Y", "ROCPROF_DATE_FORMAT": "%Y"}
    folders = (
        "%hostname%+%h/%pid%+{pid}+%p/%ppid%/%pgid%+%psid%+%psize%/%job%+%j/%rank%+%r+%nid%+%size%+%s/%tag%/%args%/"
        "%argt%/%arg2%+%arg9%-_x/%env{WHO}%+$ENV{WHO}+%q{WHO}/%launch_date%+%launch_time%/%argv%"
    )
    program = Path("bin/app")
    program.parent.mkdir()
    program.symlink_to(puppet()[0])
    years = {time.strftime("%Y")}
    done = weft("-d", f"%cwd%/run/{folders}", "-o", "out", "--", f"./{program}", "range", "../x/y", "pids", env=env)
    years.add(time.strftime("%Y"))
    (pid, parent), host = done.stdout.split(), socket.gethostname()
    assert files("run") in (
        [
            f"{host}+{host}/{pid}+{pid}+{pid}/{parent}/{os.getpgrp()}+{os.getsid(0)}+1/77+77/2+2+2+4+4/app/"
            f"range_x_y_pids/apprange_x_y_pids/x_y+x/a_b_c+a_b_c+a_b_c/{year}+at{year}/bin_app_range_x_y_pids/"
            "out_results.db"
        ]
        for year in years
    )
