"""Strict readers of weft's tables, and the check that they hold what SQL finds in a database."""

import csv
import json
import re
import statistics
from collections import defaultdict
from pathlib import Path

import pytest

from . import query, weft

csv.field_size_limit(1 << 24)

DEVICE_VIEWS = {"kernels": "kernel", "memory_copies": "memory_copy", "memory_allocations": "memory_allocation"}


def read_csv(path):
    """The rows as dicts. Text must be quoted, and numbers bare."""
    with open(path, newline="", encoding="utf-8") as file:
        list(csv.reader(file, strict=True, quoting=csv.QUOTE_NONNUMERIC))
        file.seek(0)
        headings, *rows = csv.reader(file, strict=True)
    return [dict(zip(headings, row, strict=True)) for row in rows]


def read_json(path):
    def without_repeats(pairs):
        assert len(dict(pairs)) == len(pairs)
        return dict(pairs)

    return json.loads(Path(path).read_bytes().decode(), object_pairs_hook=without_repeats, parse_constant=pytest.fail)


def read_processes(path="out_results.json"):
    return read_json(path)["rocprofiler-sdk-tool"]


def operation_of(process, record):
    return process["strings"]["buffer_records"][record["kind"]]["operations"][record["operation"]]


def as_map(pairs):
    return {pair["key"]: pair["value"] for pair in pairs}


def read_summary_tables(text):
    """The tracer's summaries, as {title: rows}."""
    tables = {}
    for title, body in re.findall(r"(ROCPROFV3 .*SUMMARY:)\n\n((?: *\|.*\n)+)", text):
        lines = [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in body.split("\n")[:-1]]
        tables[title] = [dict(zip(lines[0], line, strict=True)) for line in lines[2:]]
    return tables


def check_csv_against_sql(database):
    weft("convert", "-f", "csv", "-d", "csv", database)
    for view, stem in (DEVICE_VIEWS | {"regions": "regions"}).items():
        expected = query(f"SELECT guid, start, -end, stack_id FROM {view}", database=database)
        path = Path(f"csv/out_{stem}_trace.csv")
        assert path.exists() == bool(expected)
        found = [
            (row["Guid"], int(row["Start_Timestamp"]), -int(row["End_Timestamp"]), int(row["Correlation_Id"]))
            for row in (read_csv(path) if expected else [])
        ]
        assert sorted(found) == sorted(expected)
        assert [row[:3] for row in found] == sorted(row[:3] for row in found)


def check_json_against_sql(database):
    weft("convert", "-f", "json", "-d", "json", database)
    found = [
        (
            process["strings"]["buffer_records"][record["kind"]]["kind"],
            record["thread_id"],
            record["start_timestamp"],
            record["end_timestamp"],
            record["correlation_id"]["internal"],
        )
        for process in read_processes("json/out_results.json")
        for array in process["buffer_records"].values()
        for record in array
    ]
    views = [*DEVICE_VIEWS, "regions_and_samples"]
    views += [
        name for (name,) in query("SELECT name FROM sqlite_master", database=database) if name == "graph_launches"
    ]
    category = defaultdict(lambda: "category", graph_launches="'HIP_GRAPH'")
    union = " UNION ALL ".join(f"SELECT {category[view]}, tid, start, end, stack_id FROM {view}" for view in views)
    assert sorted(found) == sorted(query(union, database=database))


def check_summary_against_sql(database):
    weft("summary", "-f", "json", "-d", "summary", database)
    tables = defaultdict(lambda: defaultdict(list))
    for table, name, duration in query(
        """SELECT 'kernels', name, duration FROM kernels
           UNION ALL SELECT 'memory_copies', name, duration FROM memory_copies
           UNION ALL SELECT 'memory_allocations', type, duration FROM memory_allocations
           UNION ALL SELECT 'markers', extdata ->> 'message', duration FROM regions_and_samples
               WHERE category LIKE 'MARKER%' AND extdata ->> 'message' IS NOT NULL
           UNION ALL SELECT lower(substr(category, 1, 3)), name, duration FROM regions_and_samples
               WHERE category LIKE 'HIP%' OR category LIKE 'HSA%'""",
        database=database,
    ):
        tables[table][name].append(duration)
    assert bool(tables) == any(Path().glob("summary/*"))
    for table, names in tables.items():
        rows = read_json(f"summary/out_{table}_summary.json")
        whole = sum(map(sum, names.values()))
        assert [row["DURATION (nsec)"] for row in rows] == sorted(map(sum, names.values()), reverse=True)
        for row in rows:
            durations = names[row["Name"]]
            assert list(row.values())[1:] == [
                len(durations),
                sum(durations),
                pytest.approx(statistics.mean(durations), rel=1e-14),
                pytest.approx(100 * sum(durations) / whole if whole else 0, rel=1e-14),
                min(durations),
                max(durations),
                pytest.approx(statistics.stdev(durations), rel=1e-14) if len(durations) > 1 else None,
            ]
