"""JSON and CSV as input: weft's own, and CSV that has been through a spreadsheet."""

import csv
import gzip
import io
import json
import random
import re
from pathlib import Path

import pytest

from support import ROCTX, build, weft
from support.commands import ask, refusal, snapshot
from support.damage import survive
from support.databases import make_database
from support.full_database import change, make_full_database
from support.tables import operation_of, read_processes

NAMES = ["=1+1", "'=quoted", "'tis", 'a "b", c; d', "two\nlines", "café", " spaced "]


def files_of(folder):
    return {Path(path).name: content for path, content in snapshot(folder).items()}


def in_any_order(value):
    if isinstance(value, dict):
        return {key: in_any_order(item) for key, item in value.items()}
    return sorted(map(in_any_order, value), key=json.dumps) if isinstance(value, list) else value


def content_of(path):
    """Operations are numbered as they come, so their names stand in."""
    processes = read_processes(path)
    for process in processes:
        for record in (record for array in process["buffer_records"].values() for record in array):
            record["operation"] = operation_of(process, record)
    return in_any_order(processes)


def make_job():
    ranges = [(name, 100 + i, 900 - i) for i, name in enumerate(NAMES)]
    # JSON cannot tell a range without a name from one that has its operation's.
    change(make_full_database("full.db"), "DELETE FROM @region WHERE name_id = 50")
    return ["full.db", make_database("other.db", 2, ranges=ranges, marks=[("here", 5)], rank=3)]


def test_json_holds_all_that_csv_and_json_show():
    weft("convert", "-f", "csv", "json", "-d", "first", *make_job())
    weft("convert", "-f", "csv", "json", "-d", "second", "first/out_results.json")
    first, second = files_of("first"), files_of("second")
    assert content_of("first/out_results.json") == content_of("second/out_results.json")
    del first["out_results.json"], second["out_results.json"]
    assert first == second
    sql = "SELECT name FROM regions ORDER BY start"
    assert ask(sql, "--ranks", "3", "first/out_results.json") == [(name,) for name in NAMES]


def test_json_whose_arrays_are_all_too_large_for_memory_holds_every_record():
    ranges = [(f"step {i} of a run that is long", 10 * i, 10 * i + 9) for i in range(25_000)]
    kernels = [(f"kernel{i % 3}", 10 * i, 10 * i + 5, "") for i in range(6000)]
    make_database("in.db", ranges=ranges, kernels=kernels)
    weft("convert", "-f", "json", "-d", ".", "in.db")
    (process,) = read_processes()
    messages = {entry["key"]: entry["value"] for entry in process["strings"]["marker_api"]}
    names = {symbol["kernel_id"]: symbol["kernel_name"] for symbol in process["kernel_symbols"]}
    records = process["buffer_records"]
    assert ranges == [
        (messages[record["correlation_id"]["internal"]], record["start_timestamp"], record["end_timestamp"])
        for record in records["marker_api"]
    ]
    assert [(f"{name}.kd", start) for name, start, _, _ in kernels] == [
        (names[record["dispatch_info"]["kernel_id"]], record["start_timestamp"])
        for record in records["kernel_dispatch"]
    ]


def test_messages_find_their_ranges_however_far_apart_their_ids_are():
    weft("convert", "-f", "json", "-d", ".", make_database("in.db", ranges=[(f"r{i}", i, 900) for i in range(300)]))
    scattered = re.sub(
        r'("internal"|"key"):(\d+)',
        lambda match: f"{match[1]}:{int(match[2]) * 7919 % 307 * 9000 + 1}",
        Path("out_results.json").read_text(),
    )
    Path("out_results.json").write_text(scattered)
    assert ask("SELECT count(*) FROM regions WHERE name = 'r' || start", "out_results.json") == [(300,)]


def test_json_reads_the_same_with_its_keys_in_another_order():
    weft("convert", "-f", "json", "-d", ".", *make_job())
    Path("sorted.json").write_text(json.dumps({"rocprofiler-sdk-tool": read_processes()}, sort_keys=True, indent=1))
    for view in ("regions", "kernels", "memory_copies", "memory_allocations"):
        sql = f"SELECT pid, tid, start, end, stack_id, category FROM {view} ORDER BY 1, 3, 4"
        assert ask(sql, "sorted.json") == ask(sql, "full.db", "other.db")


def test_converted_csv_converts_to_itself():
    weft("convert", "-f", "csv", "-d", "first", *make_job())
    weft("convert", "-f", "csv", "-d", "second", "first")
    assert files_of("first") == files_of("second")
    weft("convert", "-f", "csv", "-d", "third", *Path("first").iterdir())
    assert files_of("first") == files_of("third")


def test_a_run_in_several_formats_counts_once():
    program = build("named_ranges.c", *ROCTX)
    weft(
        "--marker-trace",
        "--stats",
        "--output-config",
        "-f",
        "csv",
        "json",
        "rocpd",
        "-d",
        "run",
        "-o",
        "out",
        "--",
        program,
        "3",
        *NAMES,
    )
    sql = "SELECT name, start, end, stack_id, parent_stack_id, tid FROM regions_and_samples ORDER BY stack_id"
    expected = ask(sql, "run/out_results.db")
    assert len(expected) > 1
    for best in ("out_results.db", "out_results.json"):
        assert ask(sql, "run") == expected
        Path("run", best).unlink()
    assert ask(sql, "run") == expected
    assert "holds no events; name the trace" in refusal("summary", "run/out_domain_stats.csv", status=1)


HEADINGS = ["Domain", "Function", "Process_Id", "Thread_Id", "Correlation_Id", "Start_Timestamp", "End_Timestamp"]
START = 2_073_121_808_501_601
ROWS = [
    ["HIP_RUNTIME_API", name, 7, 7, i + 1, START + 11 * i, START + 11 * i + 4] for i, name in enumerate(NAMES[2:-1])
]


def saved(rows=(HEADINGS, *ROWS), **options):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | options).writerows(rows)
    return text.getvalue()


def with_times(spell):
    return saved([HEADINGS, *([*row[:5], spell(row[5]), spell(row[6])] for row in ROWS)])


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("\ufeff" + saved(delimiter=";", lineterminator="\r\n"), id="European Excel"),
        pytest.param(saved(delimiter="\t", quoting=csv.QUOTE_ALL).rstrip("\n"), id="tabs"),
        pytest.param(saved([[*reversed(row), "note"] for row in (HEADINGS, *ROWS)]), id="other columns"),
        pytest.param(saved([["Run of Monday", ""], [], HEADINGS, [""] * 7, *ROWS, [], [""] * 7]), id="title"),
        pytest.param(saved([HEADINGS, *([*row[:2], "7.0", *row[3:]] for row in ROWS)]), id="pandas"),
        pytest.param(with_times("{:,}".format), id="grouped"),
    ],
)
def test_csv_from_a_spreadsheet_reads_the_same(text):
    Path("saved.csv").write_bytes(text.encode())
    sql = "SELECT category, name, pid, tid, stack_id, start, end FROM regions ORDER BY start"
    assert ask(sql, "saved.csv") == [tuple(row) for row in ROWS]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param(with_times("{:.5E}".format).encode(), "row 2: Start_Timestamp '2.07312E+15' was rounded", id="E"),
        pytest.param(with_times(lambda ns: round((ns - START) * 10 + START, -1)).encode(), "rounded to 15", id="15"),
        pytest.param(with_times("{}.5".format).encode(), "is not a plain whole number", id="fraction"),
        pytest.param(saved([HEADINGS, *ROWS, ["Total", "", 7, 7, 9, 5, 8]]).encode(), "names no event", id="totals"),
        pytest.param(saved()[:-5].encode(), "cut short", id="cut number"),
        pytest.param(saved()[:-25].encode(), "cut short", id="cut row"),
        pytest.param(saved([row[:-1] for row in (HEADINGS, *ROWS)]).encode(), "no column End_Timestamp", id="column"),
        pytest.param(saved().encode("utf-16"), "UTF-16", id="UTF-16"),
        pytest.param(gzip.compress(saved().encode())[:-9], "cut short", id="cut gzip"),
    ],
)
def test_csv_that_lost_something_is_refused(content, cause):
    Path("saved.csv").write_bytes(content)
    line = refusal("summary", "saved.csv", status=1)
    assert "saved.csv: " in line and cause in line


def test_processes_whose_rows_were_shuffled_are_told_apart():
    weft("convert", "-f", "csv", "-d", "run", *make_job())
    path = Path("run/out_regions_trace.csv")
    sql = "SELECT guid, name, start FROM regions ORDER BY 1, 3"
    expected = ask(sql, "run")
    headings, *rows = csv.reader(io.StringIO(path.read_text()))
    path.write_text(saved([headings, *sorted(rows, key=lambda row: row[2])], quoting=csv.QUOTE_ALL))
    assert ask(sql, "run") == expected


def test_a_thousand_processes_that_take_turns_in_a_large_csv_give_what_the_sorted_file_does():
    headings = ["Guid", "Domain", "Function", "Process_Id", "Thread_Id", "Start_Timestamp", "End_Timestamp"]
    guids = [f"{number * 7 % 1000:08x}-0000-7000-8000-000000000000" for number in range(1000)]
    rows = [[guids[n % 1000], "HIP_RUNTIME_API", f'call "{n % 13}"', 5, 5, 9, 10 + n] for n in range(90_000)]
    for name, order in (("mixed", rows), ("sorted", sorted(rows, key=lambda row: row[0]))):
        Path(f"{name}.csv").write_text(saved([headings, *order]))
        weft("convert", "-f", "csv", "-d", name, "-o", "out", f"{name}.csv")
    assert files_of("mixed") == files_of("sorted")
    assert Path("mixed/out_regions_trace.csv").read_text().count("\n") == 1 + len(rows)

    rows[4321][-1] = "soon"
    Path("mixed.csv").write_text(saved([headings, *rows]))
    assert "mixed.csv: row 4323: End_Timestamp 'soon'" in refusal("summary", "mixed.csv", status=1)


@pytest.mark.parametrize("file_count", [2, 11])
def test_files_whose_processes_take_turns_give_what_one_file_does(file_count):
    headings = ["Guid", "Domain", "Function", "Process_Id", "Thread_Id", "Start_Timestamp", "End_Timestamp"]
    guids = [f"{number:08x}-0000-7000-8000-000000000000" for number in range(44)]
    rows = [[guids[n % 44], "HIP_RUNTIME_API", f"call{n % 13}", 5 + n % 44, 5, 9, 10 + n] for n in range(440)]
    Path("whole.csv").write_text(saved([headings, *rows]))
    Path("mixed").mkdir()
    for number in range(file_count):
        Path(f"mixed/{number}.csv").write_text(saved([headings, *rows[number::file_count]]))
        for kind in ("csv", "json"):
            weft("convert", "-f", kind, "-d", kind, "-o", f"node{number}", f"mixed/{number}.csv")
    sql = "SELECT guid, name, start, end FROM regions ORDER BY guid, end"
    expected = ask(sql, "whole.csv")
    assert len(expected) == len(rows)
    for folder in ("mixed", "csv", "json"):
        assert ask(sql, folder) == expected


@pytest.mark.parametrize("name", ["out_results.json", "out_kernel_trace.csv", "out_agent_info.csv"])
def test_damage_anywhere_is_survived(name):
    weft("convert", "-f", name.rpartition(".")[2], "-d", "run", *make_job())
    path, generator = Path("run", name), random.Random(name)
    whole = path.read_bytes()
    for _ in range(25):
        content = bytearray(whole)
        for _ in range(3):
            content[generator.randrange(len(content))] = generator.choice(b'0123456789999",{[\0\xff')
        path.write_bytes(content)
        done = survive("convert", "-f", "csv", "json", "pftrace", "otf2", "rocpd", "-d", "out", "run")
        assert done.stderr.count("weft: error: ") == done.returncode
