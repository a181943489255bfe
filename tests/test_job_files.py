"""-i: job files as people type them, and the passes that they make."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from support import WEFT, run, weft
from support.commands import refusal
from support.jobs import files, job, names, puppet

CLEAN = "jobs:\n  - output_file: out\n    output_format: [csv]\n    marker_trace: true\n"
AS_JSON = {"jobs": [{"output_file": "out", "output_format": ["csv"], "marker_trace": True}]}
TWO_JOBS = "jobs:\n  - marker_trace: true\n  - sys_trace: true\n    output_format: json\n"


def write(text, name="job.yaml"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def options_of_passes(*options, **run_options):
    """What --log-level config shows of each pass."""
    lines = weft(*options, "--echo", "--log-level", "config", "--", "app", **run_options).stderr.splitlines()
    passes = [{}]
    for line in lines:
        name, _, word = line.removeprefix("weft: option ").partition("=")
        if name == "collection-period-unit":  # the first that is always shown
            passes.append({})
        passes[-1][name] = word
    return passes[1:]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("job.yaml", CLEAN),
        ("JOB.YML", CLEAN.replace("true", "Yes").replace("_", "-")),
        ("job.yaml", CLEAN.replace("true", '"True"').replace("[csv]", "CSV")),
        ("job.yaml", "\ufeff# mine\n---\n" + CLEAN.replace("\n", "  # why\r\n") + "---\n"),
        ("job.yaml", CLEAN.encode("utf-16")),
        ("job.yaml", CLEAN.replace("  - ", "    ") + "    pmc:\n    summary: ~\n    preload: []\n    spm: ''\n"),
        ("job.yaml", "base: &base {output_file: other, marker_trace: on}\njobs:\n- <<: *base\n  output_file: out\n"
                     "  output_format:\n  - csv\n"),
        ("job.json", json.dumps(AS_JSON, separators=",:")),
        ("job.json", "\ufeff" + json.dumps(AS_JSON, indent="\t").replace("\n", "\r\n")),
    ],
)  # fmt: skip
def test_a_job_as_people_type_it(name, text):
    weft("-i", write(text, name), "-d", "%argt%", "--", *puppet("range work"))
    assert files("puppetrange_work") == ["out_agent_info.csv", "out_marker_api_trace.csv"]


def test_json_may_escape_any_character():
    name = "\U0001f680 \\ud83d\\ude80 \xe9"
    (options,) = options_of_passes("-i", write(json.dumps({"jobs": [{"output_file": name}]}), "job.json"))
    assert options["output-file"] == name


def test_each_job_is_a_pass_with_a_folder_and_the_callers_descriptors():
    script = 'read line; echo "$line"; echo "$line" >&7; exec "$@"'
    command = [
        WEFT,
        "-i",
        write(TWO_JOBS),
        "-d",
        "run",
        "-o",
        "out",
        "--",
        "sh",
        "-c",
        script,
        "sh",
        *puppet("range a"),
    ]
    assert run("sh", "-c", '"$@" 7>seven', "sh", *command, input="one\ntwo\n").stdout == "one\ntwo\n"
    assert Path("seven").read_text() == "one\ntwo\n"
    assert files("run") == ["pass_1/out_results.db", "pass_2/out_results.json"]


def test_every_pass_gets_the_same_signal_state_and_descriptors():
    script = "grep -E 'SigBlk|SigIgn' /proc/self/status; ls /proc/self/fd"
    assert weft("-i", write(TWO_JOBS), "--", "sh", "-c", script).stdout == 2 * run("sh", "-c", script).stdout


def test_passes_keep_apart_under_an_absolute_prefix():
    weft("-i", write(TWO_JOBS), "-o", Path("run/out").resolve(), "--", *puppet("range a"))
    assert files("run") == ["pass_1/out_results.db", "pass_2/out_results.json"]


def test_a_failing_pass_ends_the_series_and_keeps_its_trace():
    done = weft("-i", write(TWO_JOBS), "-d", "run", "-o", "out", "--", *puppet("range a exit 7"), status=1)
    assert "pass 1 of 2 ended with status 7" in done.stderr
    assert files("run") == ["pass_1/out_results.db"]
    assert names("run/pass_1/out_results.db") == ["a"]


def test_a_request_to_stop_ends_the_series_even_if_the_program_takes_it_well():
    script = "trap 'exit 0' TERM; echo ready; while :; do sleep 0.01; done"
    with job(["sh", "-c", script], options=["-i", write(TWO_JOBS)], stdin=subprocess.DEVNULL) as started:
        assert started.line() == "ready"
        started.terminate()
        assert started.line() == ""
        assert started.finish()[0] == -signal.SIGTERM


def test_a_rank_that_is_left_out_runs_every_pass():
    rank = {"PMI_RANK": 1, "PMI_SIZE": 2}
    done = weft("-i", write(TWO_JOBS), "--profile-mpi-ranks", "0", "--", *puppet("range a say ran"), env=rank)
    assert (done.stdout, done.stderr, os.listdir()) == ("ran\nran\n", "", ["job.yaml"])


@pytest.mark.parametrize(
    ("options", "name", "text", "expected"),
    [
        ("--pmc A B", None, None, [("A B", None)]),
        ("--pmc A --pmc B", None, None, [("A", "pass_1"), ("B", "pass_2")]),
        ("--pmc A", "job.yaml", CLEAN, [("A", None)]),
        ("", "job.yaml", "jobs: [{pmc: [A, B]}]", [("A B", "pass_1")]),
        (
            "--pmc A -d D",
            "job.yaml",
            "jobs: [pmc: B, stats: on]",
            [("A", "D/pass_1"), ("B", "D/pass_2"), (None, "D/pass_3")],
        ),
        ("", "in.txt", "\ufeffpmc: A B # C\r\n# pmc: D\r\nrange: 1\r\npmc : E", [("A B", "pmc_1"), ("E", "pmc_2")]),
    ],
)
def test_how_counters_and_jobs_make_passes(options, name, text, expected):
    passes = options_of_passes(*options.split(), *(["-i", write(text, name)] if name else []))
    assert [(each.get("pmc"), each.get("output-directory")) for each in passes] == expected


def test_the_command_line_and_a_job_may_agree_and_a_job_may_change_a_default():
    text = CLEAN.replace("[csv]", "json, csv") + "    ompt_trace: True\n    collection_period_unit: min\n"
    (options,) = options_of_passes(
        "-i", write(text), "--marker-trace", "--ompt-trace", "-f", "csv", "json", "-o", "out"
    )
    assert options["collection-period-unit"] == "min"


@pytest.mark.parametrize(
    ("options", "environment", "cause"),
    [
        ("-o other", {}, "line 2: output_file: 'out' conflicts with 'other' from --output-file"),
        ("-f json", {}, "line 3: output_format: 'csv' conflicts with 'json'"),
        ("--marker-trace=0", {}, "line 4: marker_trace: 'yes' conflicts with 'no'"),
        ("", {"ROCPROF_OUTPUT_FILE_NAME": "other"}, "from ROCPROF_OUTPUT_FILE_NAME"),
    ],
)
def test_two_values_for_one_option_are_refused(options, environment, cause):
    assert cause in refusal("-i", write(CLEAN), *options.split(), "--", "touch", "ran", env=environment, status=1)


def laughs():
    levels = [f"  l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]\n" for n in range(1, 20)]
    return "x:\n  l0: &l0 ha\n" + "".join(levels) + "jobs: [summary_groups: *l19]"


BAD_FILES = [
    (CLEAN + "    kernal_trace: true\n", "line 5: kernal_trace: unknown key; did you mean kernel_trace?"),
    (CLEAN + "  - --hip-trace: true\n", "line 5: --hip-trace: unknown key; did you mean hip_trace?"),
    (CLEAN + "  - stats: maybe\n", "line 5: stats: 'maybe' is neither true nor false"),
    (CLEAN + "  - collection_period: [1:1]\n", "line 5: collection_period: '1:1' is not"),
    (CLEAN + "  - profile_mpi_ranks: 3-1\n", "line 5: profile_mpi_ranks: the range 3-1 runs backwards"),
    (CLEAN + "  - summary_groups: (\n", "line 5: summary_groups: '(' is not a regular expression"),
    (CLEAN + "  - ompt_trace_operations: task,loops\n", "line 5: ompt_trace_operations: 'loops' is not one of"),
    (CLEAN + "  - output_file: [a, b]\n", "line 5: output_file: takes one value"),
    (CLEAN + "  - output_file: {pid}\n", "line 5: output_file: takes a value or a list, not a mapping"),
    (CLEAN + "  - output_file: %pid%\n", "quote a value that starts with %"),
    (CLEAN + '  - output_file: "a\\0b"\n', "line 5: text cannot hold a NUL"),
    (CLEAN + "  - {selected_regions: on, collection_period: '1:1:1'}\n", "the job on line 5: --selected-regions and"),
    (CLEAN + "  - stats:true\n", "line 5: a job is made of pairs"),
    (CLEAN + "    marker-trace: false\n", "line 5: marker-trace: already given on line 4"),
    (CLEAN + "    input: job.yaml\n", "line 5: input: a job file cannot name another"),
    (CLEAN + "stats: true\n", "line 5: stats: options go in the list"),
    (CLEAN + "---\n" + CLEAN, "line 6: a second document"),
    (CLEAN.replace("    ", "\t"), "; indent with spaces"),
    (
        CLEAN.replace("file: ", "file:\xa0"),
        "line 3: mapping values are not allowed in this context; replace the no-break",
    ),
    ('{\n  // mine\n  "jobs": []}', "a comment starts with #"),
    ('// mine\n{\n  "jobs": []}', "line 3: mapping values are not allowed in this context; a comment starts with #"),
    (f"```yaml\n{CLEAN}```", "remove the ``` lines"),
    (CLEAN.replace("out\n", "caf\xe9\n").encode("latin-1"), "line 2: "),
    ("", "no key 'jobs'"),
    ("jobs: []", "at least one job"),
    ("[" * 500_000, "more than 32 levels deep"),
    ("jobs: [&self {<<: *self}]", "more than 32 levels deep"),
    ("[" + "".join(f"&a{n} x," for n in range(90_000)) + "]", "more than 256 anchors"),
    (laughs(), "its aliases expand"),
]


@pytest.mark.parametrize(("text", "cause"), BAD_FILES, ids=[cause for _, cause in BAD_FILES])
def test_a_bad_job_is_refused_before_any_pass_runs(text, cause):
    done = weft("-i", write(text), "--", "touch", "ran", status=None)
    (line,) = done.stderr.splitlines()
    assert done.returncode in (1, 2)
    assert line.startswith("weft: error: job.yaml: ")
    assert cause in line
    assert os.listdir() == ["job.yaml"]


def test_files_that_are_no_job_files():
    assert "absent.yaml: cannot read it: No such file" in refusal("-i", "absent.yaml", "--", "true", status=1)
    assert "job.xml: a job file's name ends in" in refusal("-i", write(CLEAN, "job.xml"), "--", "true", status=1)
    assert "job.txt: it has no line such as" in refusal("-i", write(CLEAN, "job.txt"), "--", "true", status=1)


def test_a_tilde_is_the_home_folder():
    path = write("jobs:\n  - output_directory: ~/traces\n    output_file: out\n    marker_trace: true\n")
    weft("-i", path, "--", *puppet("range work"), env={"HOME": Path("home").absolute()})
    assert files() == ["home/traces/out_results.db", "job.yaml"]
