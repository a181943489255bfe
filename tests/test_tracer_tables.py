"""The CSV files, statistics, JSON and summaries that the tracer writes."""

import re
import statistics
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from support import ROCTX, amd, build, query, trace, weft
from support.openmp import CLANG
from support.tables import (
    as_map,
    operation_of,
    read_csv,
    read_json,
    read_processes,
    read_summary_tables,
)
from support.terminal import on_terminal, width

TEMPLATE = "void run<" + "ns::Pair<int, " * 4500 + "char" + ">" * 4501 + "(int)"
HOSTILE = ['say "hi", twice', "two\nlines\r", "%s%n", "a|b\\", "<b>&amp;", "\x1b[2J", "漢字 é", TEMPLATE]
FORMULAS = ["=1+1", "-2", "@SUM(A1)", "'=quoted"]


def ranges(*names, repeats=1):
    return build("named_ranges.c", *ROCTX), str(repeats), *names


def trace_ranges(*names, options, repeats=1, **run_options):
    return trace(*ranges(*names, repeats=repeats), options=("--marker-trace", *options), **run_options)


def test_csv_json_and_statistics_agree_with_the_database():
    trace_ranges("load", "solve", repeats=20_000, options=("--stats", "-f", "csv", "json", "rocpd"))
    expected = query("SELECT extdata ->> 'message', tid, stack_id, start, end FROM regions_and_samples")
    assert len(expected) == 80_000

    rows = read_csv("out_marker_api_trace.csv")
    assert " ".join(rows[0]) == "Domain Function Process_Id Thread_Id Correlation_Id Start_Timestamp End_Timestamp"
    assert sorted((row["Function"], *map(int, list(row.values())[3:])) for row in rows) == sorted(expected)

    (process,) = read_processes()
    messages = as_map(process["strings"]["marker_api"])
    records = process["buffer_records"]["marker_api"]
    found = [
        (messages[id_], record["thread_id"], id_, record["start_timestamp"], record["end_timestamp"])
        for record in records
        for id_ in [record["correlation_id"]["internal"]]
    ]
    assert sorted(found) == sorted(expected)
    assert Counter(operation_of(process, r) for r in records) == {"roctxMarkA": 40_000, "roctxThreadRangeA": 40_000}

    durations = defaultdict(list)
    for name, _, _, start, end in expected:
        durations[name].append(end - start)
    (domain,) = process["summary"]
    in_csv = {row["Name"]: row for row in read_csv("out_marker_api_stats.csv")}
    assert in_csv.keys() == as_map(domain["stats"]["operations"]).keys() == durations.keys()
    for name, in_json in as_map(domain["stats"]["operations"]).items():
        own = durations[name]
        exact = [len(own), sum(own), min(own), max(own)]
        assert [in_json[key] for key in ("count", "sum", "min", "max", "sqr")] == [*exact, sum(d * d for d in own)]
        assert [int(in_csv[name][key]) for key in ("Calls", "TotalDurationNs", "MinNs", "MaxNs")] == exact
        assert float(in_csv[name]["StdDev"]) == pytest.approx(statistics.stdev(own), abs=1e-6)
    assert list(in_csv["mark"].values())[3:] == ["0.00000000e+00", "0.000e+00", "0", "0", "0.00000000e+00"]
    (whole,) = read_csv("out_domain_stats.csv")
    assert (whole["Name"], whole["Calls"], whole["Percentage"]) == ("MARKER_API", "80000", "100.00")

    lifetime = process["metadata"]["init_time"], process["metadata"]["fini_time"]
    assert [lifetime] == query("SELECT init, fini FROM processes")

    agents = read_csv("out_agent_info.csv")
    assert [int(row["Cpu_Cores_Count"]) for row in agents] == [agent["cpu_cores_count"] for agent in process["agents"]]
    assert len(agents[0]) == 53


@pytest.mark.hip
def test_renamed_kernels_in_csv_json_and_statistics():
    options = ("--kernel-trace", "--marker-trace", "--kernel-rename", "--stats", "-f", "csv", "json", "rocpd")
    amd.trace_on_gpus(amd.gpu_work(), "launches", 2, 6, 1, options=options)
    kernels = query("SELECT dispatch_id, iif(region = '', name, region), start, end, lds_size FROM kernels ORDER BY 1")
    assert Counter(name for _, name, *_ in kernels).items() >= {("thread 1", 6), ("thread 2", 6)}

    rows = sorted(read_csv("out_kernel_trace.csv"), key=lambda row: int(row["Dispatch_Id"]))
    assert [
        [row[c] for c in ("Kernel_Name", "Start_Timestamp", "End_Timestamp", "LDS_Block_Size")] for row in rows
    ] == [[name, str(start), str(end), "512" if lds else "0"] for _, name, start, end, lds in kernels]
    calls = {row["Name"]: int(row["Calls"]) for row in read_csv("out_kernel_stats.csv")}
    assert calls == Counter(row["Kernel_Name"] for row in rows)

    (process,) = read_processes()
    renames = as_map(process["strings"]["correlation_id"]["external"])
    externals = [kernel["correlation_id"]["external"] for kernel in process["buffer_records"]["kernel_dispatch"]]
    assert Counter(renames[external] for external in externals if external) == {"thread 1": 6, "thread 2": 6}


def test_any_name_stays_text():
    done = trace_ranges(*HOSTILE, *FORMULAS, b"bad\xff", options=("--stats", "-S", "-f", "csv", "json"))
    plain = {*HOSTILE, "bad\\xff", "mark"}
    in_cells = plain | {"'" + formula for formula in FORMULAS}
    assert {row["Function"] for row in read_csv("out_marker_api_trace.csv")} == in_cells
    assert {row["Name"] for row in read_csv("out_marker_api_stats.csv")} == in_cells
    (process,) = read_processes()
    assert set(as_map(process["strings"]["marker_api"]).values()) == plain | set(FORMULAS)

    (rows,) = read_summary_tables(done.stderr).values()
    assert len(rows) == len(in_cells)
    assert {"two\\nlines\\r", "\\x1b[2J", "a\\|b\\", TEMPLATE} <= {row["NAME"] for row in rows}
    assert len(done.stderr) < 2 * len(TEMPLATE)


def test_json_says_where_a_killed_program_was():
    trace_ranges("done", "die", options=("-f", "json"), status=-9)
    (process,) = read_processes()
    messages = as_map(process["strings"]["marker_api"])
    open_ranges = [record for record in process["buffer_records"]["marker_api"] if record.get("unfinished")]
    assert [messages[record["correlation_id"]["internal"]] for record in open_ranges] == ["die"]


def test_summaries_have_rocprofv3s_layout_away_from_a_terminal():
    options = ("-S", "-D", "--summary-groups", "MARKER.*|HIP_API", "MARKER", "-u", "usec")
    done = trace_ranges("step", repeats=3, options=options)
    titles = re.findall(r"^    (ROCPROFV3.*)$", done.stderr, re.MULTILINE)
    assert titles == ["ROCPROFV3 MARKER_API SUMMARY:"] * 2 + ["ROCPROFV3 SUMMARY:"]
    assert (
        "\n    |                   NAME                   |    DOMAIN    |      CALLS      | DURATION (usec) "
        "| AVERAGE (usec)  | PERCENT (INC) |   MIN (usec)    |   MAX (usec)    |     STDDEV      |\n    |---"
    ) in done.stderr
    assert len({len(line) for line in done.stderr.splitlines() if line.startswith("    |")}) == 1

    step = read_summary_tables(done.stderr)["ROCPROFV3 SUMMARY:"][0]
    ((total, longest),) = query("SELECT sum(duration), max(duration) FROM regions")
    assert (step["NAME"], step["CALLS"], step["PERCENT (INC)"]) == ("step", "3", "100.000000")
    assert (float(step["DURATION (usec)"]), float(step["MAX (usec)"])) == (total / 1000, longest / 1000)


def test_one_summary_covers_all_processes():
    done = trace_ranges("before", "fork", "after", options=("-S", "--summary-output-file", "stdout"))
    (rows,) = read_summary_tables(done.stdout).values()
    assert {row["NAME"]: row["CALLS"] for row in rows} == {"before": "1", "fork": "2", "after": "2", "mark": "5"}


def test_a_summary_file_is_not_indented():
    trace_ranges("step", options=("-S", "--summary-output-file", "times"))
    assert Path("out_times.txt").read_text().startswith("\nROCPROFV3 SUMMARY:\n\n| ")


@pytest.mark.parametrize("columns", [30, 80, 200])
def test_the_summary_fits_the_terminal(columns):
    names = [*HOSTILE, "漢字" * 100]
    lines = on_terminal("--marker-trace", "-S", "-D", "--", *ranges(*names), columns=columns)
    assert max(map(width, lines)) <= columns
    assert not any("\x1b[2J" in line for line in lines)
    if columns >= 80:
        assert any("void run<Pair<" in line and ">(int)" in line for line in lines)
        ends = {width(line[: line.index("% ") + 1]) for line in lines[lines.index("SUMMARY:") :] if "% " in line}
        assert len(ends) == 1


def test_a_terminal_gets_the_largest_of_many_names_and_a_sum_of_the_rest():
    names = [f"phase {i}" for i in range(300)]
    lines = on_terminal("--marker-trace", "-S", "--", *ranges(*names), columns=100)
    shown = sum(line.startswith("  phase") for line in lines)
    assert len(lines) < 50
    assert any(line.startswith(f"  and {301 - shown} more") for line in lines)
    assert (
        sum("phase" in line for line in on_terminal("--marker-trace", "-D", "--", *ranges(*names), columns=100)) == 300
    )


def test_openmp_regions_are_told_apart_by_their_place():
    program = build("openmp_names.cpp", compiler=("clang++-19", *CLANG[1:]))
    options = ("--ompt-trace", "-S", "-o", "out", "-f", "csv", "json")
    shown = "\n".join(on_terminal(*options, "--", program, columns=120))
    assert re.search(
        r"^OpenMP parallel regions.*\n(  .*\n)*  .*relax.*\(openmp_names.cpp:\d+\) +2 ", shown, re.MULTILINE
    )

    (process,) = read_processes()
    records = process["buffer_records"]["ompt_api"]
    assert len(records) == len(read_csv("out_ompt_api_trace.csv"))
    tasks = [record for record in records if operation_of(process, record) == "omp_implicit_task" and "site" in record]
    sites = [process["sites"][record["site"]] for record in tasks]
    expected = Counter(f"omp_implicit_task in {s['function']} (openmp_names.cpp:{s['line']})" for s in sites)
    assert len(expected) >= 3
    weft("summary", "-f", "json", "-d", ".", "out_results.db")
    assert expected.items() <= {row["Name"]: row["Calls"] for row in read_json("out_ompt_summary.json")}.items()
