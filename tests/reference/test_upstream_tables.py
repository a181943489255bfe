"""CSV, JSON and summaries against what rocprofv3 and rocpd wrote, and against SQL on databases from real GPUs."""

import csv
import tarfile
from pathlib import Path

import pytest

from support import ROOT, amd, weft
from support.tables import (
    as_map,
    check_csv_against_sql,
    check_json_against_sql,
    check_summary_against_sql,
    operation_of,
    read_csv,
    read_processes,
)

DATA = ROOT.parent / "shared/data"
REFERENCE = DATA / "rocprofv3-reference"

# Each folder of rocpd's output, and the database that it was made from.
CONVERTED = {REFERENCE / run / "converted": REFERENCE / run / "direct/out_results.db" for run in ("hip", "markers")} | {
    folder: DATA / f"public/rocm-learning/{folder.name}.db" for folder in sorted(REFERENCE.glob("converted/*"))
}
each_conversion = pytest.mark.parametrize("folder", CONVERTED, ids=lambda path: str(path.relative_to(REFERENCE)))


def read_upstream_csv(path):
    """That version leaves the quotes of one name undoubled, and gives a free a lone quote as its agent."""
    text = path.read_text().replace('"say "hi", twice"', '"say ""hi"", twice"').replace(',"""",', ',"",')
    return [{heading.title(): value for heading, value in row.items()} for row in csv.DictReader(text.splitlines())]


def check_against_sql(database):
    check_csv_against_sql(database)
    check_json_against_sql(database)
    check_summary_against_sql(database)


@pytest.mark.parametrize("database", sorted(DATA.rglob("*.db")), ids=lambda path: str(path.relative_to(DATA)))
def test_every_table_holds_what_sql_finds(database):
    check_against_sql(database)


def test_so_do_those_of_the_packed_databases():
    with tarfile.open(DATA / "public/aster/ten_more.tar.xz") as archive:
        members = [member for member in archive if member.name.endswith(".db")]
        assert members
        for member in members:
            Path("packed.db").write_bytes(archive.extractfile(member).read())
            check_against_sql("packed.db")


@each_conversion
def test_converted_csv_has_upstreams_values(folder):
    weft("convert", "-f", "csv", "-d", ".", CONVERTED[folder])
    expected = {}
    for path in folder.glob("out_*.csv"):
        # That version wrote a file for each API, marks included.
        name = "out_regions_trace.csv" if "_api_" in path.name else path.name
        rows = read_upstream_csv(path)
        expected.setdefault(name, []).extend(
            row for row in rows if "Function" not in row or row["Start_Timestamp"] != row["End_Timestamp"]
        )
    assert sorted(expected) == sorted(path.name for path in Path().glob("*.csv"))

    for name, rows in expected.items():
        found = read_csv(name)
        # Later versions split the capabilities, and leave LDS unrounded.
        columns = [column for column in rows[0] if column not in ("Capability", "Lds_Block_Size")]

        def values(table, columns=columns):
            return sorted([row[c].lower() if c == "Address" else row[c] for c in columns] for row in table)

        assert values(found) == values(rows)


@each_conversion
def test_summaries_have_upstreams_values(folder):
    weft("summary", "-f", "csv", "--domain-summary", "-d", ".", CONVERTED[folder])
    paths = sorted(folder.glob("*_summary.csv"))
    assert [f"out_{path.name}" for path in paths] == sorted(path.name for path in Path().glob("*.csv"))
    for path in paths:
        found = {row["Name"]: row for row in read_csv(f"out_{path.name}")}
        expected = {row["Name"]: row for row in read_upstream_csv(path)}
        assert found.keys() == expected.keys()
        # Upstream's domain table adds up averages and deviations.
        wrong = {"Average (Nsec)", "Std_Dev"} if path.name == "domain_summary.csv" else set()
        for name, row in expected.items():
            assert list(found[name]) == list(row)
            for column in row.keys() - wrong - {"Name"}:
                assert float(found[name][column] or "-1") == pytest.approx(float(row[column] or "-1"), rel=1e-9)


def described(process, array):
    """The records with names for their numbers, and without what a database does not hold."""
    records = []
    for record in process["buffer_records"][array]:
        kept = {key: record[key] for key in record.keys() - {"size", "retval", "graph_exec_id", "graph_node_id"}}
        if array == "hip_api":
            kept |= {"stream_id": None, "args": [(argument["name"], argument["value"]) for argument in record["args"]]}
        records.append(kept | {"operation": operation_of(process, record)})
    return sorted(records, key=lambda record: (record["start_timestamp"], record["end_timestamp"]))


@pytest.mark.parametrize("run", ["hip", "markers"])
def test_json_made_from_the_database_matches_the_tracers_own(run):
    weft("convert", "-f", "json", "-d", ".", REFERENCE / run / "direct/out_results.db")
    (found,) = read_processes()
    (expected,) = read_processes(REFERENCE / run / "direct/out_results.json")

    assert found.keys() >= expected.keys()
    for key in ("strings", "buffer_records", "callback_records"):
        assert found[key].keys() >= expected[key].keys()
    for key in ("metadata", "agents", "code_objects"):
        assert found[key] == expected[key]
    assert found["kernel_symbols"][1:] == expected["kernel_symbols"][1:]
    assert as_map(found["strings"]["marker_api"]) == as_map(expected["strings"]["marker_api"])
    kinds = [[kind["kind"] for kind in process["strings"]["buffer_records"]] for process in (found, expected)]
    assert kinds[0] == kinds[1]
    for array in expected["buffer_records"]:
        assert described(found, array) == described(expected, array)


def headings_in(folder):
    return {path.name: path.read_text().splitlines()[0] for path in folder.glob("*.csv")}


@pytest.mark.hip
def test_the_tracers_csv_files_have_upstreams_names_and_headings():
    program = amd.gpu_work()
    domains = (
        "--hip-runtime-trace",
        "--marker-trace",
        "--kernel-trace",
        "--memory-copy-trace",
        "--memory-allocation-trace",
    )
    found = {}
    for scene in (("launches", 1, 2, 1), ("copies", 1)):
        amd.trace_on_gpus(program, *scene, options=(*domains, "--stats", "-f", "csv"))
        found |= headings_in(Path())
    assert found == headings_in(REFERENCE / "hip/direct")
