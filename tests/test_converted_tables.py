"""weft summary, and the CSV and JSON of weft convert."""

import random
import re
import sqlite3
import statistics
from contextlib import closing
from html.parser import HTMLParser
from pathlib import Path

import pytest

from support import limit, weft
from support.commands import ask
from support.databases import guid_of, make_database
from support.tables import (
    as_map,
    check_csv_against_sql,
    check_json_against_sql,
    check_summary_against_sql,
    operation_of,
    read_csv,
    read_json,
    read_processes,
)
from support.terminal import on_terminal, width

KERNELS = [("void ns::fill<int>(int*)", 10, 40, "setup"), ("void ns::fill<char>(char*)", 50, 60, "")]
HOSTILE = ['a "b", c', "two\nlines", "<script>&lt;", "a|b", "*[x](y)*", "\x1b[2J", "漢字" * 60, "x" * 65536]


def add_one_of_everything(db):
    (suffix,) = db.execute("SELECT substr(name, 13) FROM sqlite_master WHERE name GLOB 'rocpd_region_0*'").fetchone()
    nid, pid, tid, gpu, queue, stream, first_kernel = db.execute(
        "SELECT nid, pid, tid, agent_id, queue_id, stream_id, event_id FROM rocpd_kernel_dispatch ORDER BY start"
    ).fetchone()

    def add(table, **values):
        holes = ", ".join("?" for _ in values)
        sql = f"INSERT INTO rocpd_{table}{suffix} ({', '.join(values)}) VALUES ({holes})"
        return db.execute(sql, list(values.values())).lastrowid

    def string(text):
        known = db.execute("SELECT id FROM rocpd_string WHERE string = ?", (text,)).fetchone()
        return known[0] if known else add("string", string=text)

    def record(table, category, start, **values):
        event = add("event", category_id=string(category), stack_id=start, parent_stack_id=0, correlation_id=0)
        add(table, nid=nid, pid=pid, tid=tid, start=start, end=start + 5, event_id=event, **values)
        return event

    cpu = add("info_agent", nid=nid, pid=pid, type="CPU", absolute_index=0, logical_index=0, type_index=0, name="cpu")
    call = record("region", "HIP_RUNTIME_API_EXT", 300, name_id=string("hipMalloc"))
    add("arg", event_id=call, position=0, type="size_t", name="size", value="4096")
    record("region", "HSA_CORE_API", 310, name_id=string("hsa_init"))
    record("region", "../Odd/Tool", 320, name_id=string("odd"))
    record("memory_copy", "rocm_memory_copy", 330, name_id=string("MEMORY_COPY_HOST_TO_DEVICE"), size=64,
           src_agent_id=cpu, dst_agent_id=gpu, stream_id=stream)  # fmt: skip
    memory = {"agent_id": gpu, "address": 0xABC0, "queue_id": queue}
    record("memory_allocate", "MEMORY_ALLOCATION", 340, type="ALLOC", level="REAL", size=4096, **memory)
    record("memory_allocate", "MEMORY_ALLOCATION", 350, type="FREE", level="REAL", size=0, **memory)
    record("memory_allocate", "SCRATCH_MEMORY", 360, type="ALLOC", level="SCRATCH", size=9, **memory)
    record("graph_launch", "HIP_GRAPH", 370, agent_id=gpu, queue_id=queue, graph_exec_id=7, kernel_dispatch_count=2)
    db.execute(f"INSERT INTO weft_loss{suffix} (cause, count) VALUES ('the disk was full', 12)")
    for name, values in {"SQ_WAVES": (1, 2.5), "GRBM_COUNT": (8,)}.items():
        counter = add("info_pmc", nid=nid, pid=pid, agent_id=gpu, name=name, symbol=name)
        for value in values:
            add("pmc_event", event_id=first_kernel, pmc_id=counter, value=value)


@pytest.fixture
def everything():
    """A database with records of every kind."""
    weft("convert", "-f", "rocpd", "-d", "in", make_database("in/plain.db", kernels=KERNELS, marks=[("here", 150)]))
    with closing(sqlite3.connect("in/out_results.db")) as db, db:
        add_one_of_everything(db)
    return "in/out_results.db"


def summarise(*arguments):
    """The JSON tables, by name."""
    weft("summary", "-f", "json", "-d", "tables", *arguments)
    paths = sorted(Path("tables").iterdir())
    tables = {path.stem.removeprefix("out_").replace("_summary", ""): read_json(path) for path in paths}
    for path in paths:
        path.unlink()
    return tables


def calls(rows):
    return {row["Name"]: row["Calls"] for row in rows}


def cells(name, *columns):
    return [[row[column] for column in columns] for row in read_csv(f"out_{name}.csv")]


def test_every_table_holds_what_sql_finds(everything):
    check_csv_against_sql(everything)
    check_json_against_sql(everything)
    check_summary_against_sql(everything)


def test_csv_describes_device_work(everything):
    weft("convert", "-f", "csv", "-d", ".", "--kernel-rename", "--agent-index-value", "type-relative", everything)
    assert cells("kernel_trace", "Kernel_Name", "Agent_Id", "Duration", "Grid_Size_X", "Vgpr_Count") == [
        ["setup", "GPU 0", "30", "256", "0"],
        [KERNELS[1][0], "GPU 0", "10", "256", "0"],
    ]
    assert cells("memory_copy_trace", "Source_Agent_Id", "Destination_Agent_Id") == [["CPU 0", "GPU 0"]]
    assert cells("memory_allocation_trace", "Operation", "Agent_Id", "Allocation_Size", "Address") == [
        ["MEMORY_ALLOCATION_ALLOCATE", "GPU 0", "4096", "0x000000000000ABC0"],
        ["MEMORY_ALLOCATION_FREE", "", "0", "0x000000000000ABC0"],
        ["SCRATCH_MEMORY_ALLOCATE", "GPU 0", "9", "0x000000000000ABC0"],
    ]
    assert cells("scratch_memory_trace", "Operation") == [["SCRATCH_MEMORY_ALLOC"]]
    assert cells("graph_launch_trace", "Kind", "Graph_Exec_Id", "Kernel_Dispatch_Count") == [["Graph Launch", "7", "2"]]
    assert cells("counter_collection_trace", "Counter_Name", "Counter_Value", "Workgroup_Size") == [
        ["SQ_WAVES", "3.5", "64"],
        ["GRBM_COUNT", "8.0", "64"],
    ]
    assert cells("agent_info", "Node_Id", "Agent_Type", "Cap_Hotpluggable") == [["0", "CPU", "0"], ["4", "GPU", "0"]]


def test_json_records_lead_to_their_definitions(everything):
    weft("convert", "-f", "json", "-d", ".", everything)
    (process,) = read_processes()
    assert process["losses"] == [{"count": 12, "cause": "the disk was full"}]
    records = process["buffer_records"]
    agents = {agent["id"]["handle"]: agent["type"] for agent in process["agents"]}
    infos = [kernel["dispatch_info"] for kernel in records["kernel_dispatch"]]
    assert [process["kernel_symbols"][info["kernel_id"]]["formatted_kernel_name"] for info in infos] == [
        name for name, *_ in KERNELS
    ]
    (copy,) = records["memory_copy"]
    assert [agents[copy[end]["handle"]] for end in ("src_agent_id", "dst_agent_id")] == [1, 2]
    assert (operation_of(process, copy), copy["bytes"]) == ("MEMORY_COPY_HOST_TO_DEVICE", 64)
    assert [(r["kind"], r["operation"]) for r in records["memory_allocation"]] == [(16, 1), (16, 3)]
    (call,) = records["hip_api"]
    assert operation_of(process, call) == "hipMalloc"
    assert call["args"] == [{"type": "size_t", "name": "size", "value": "4096"}]

    counters = {counter["id"]["handle"]: counter["name"] for counter in process["counters"]}
    (dispatch,) = process["callback_records"]["counter_collection"]
    values = [(counters[value["counter_id"]["handle"]], value["value"]) for value in dispatch["records"]]
    assert values == [("SQ_WAVES", 1), ("SQ_WAVES", 2.5), ("GRBM_COUNT", 8)]


def test_large_processes_keep_their_own_rows_in_order():
    count = 8000
    ranges = [(f"step {i}", 10 * i, 10 * i + 5) for i in reversed(range(count))]
    kernels = [("k", 10 * i, 10 * i + 7, "") for i in range(count)]
    make_database("a.db", 2, ranges=ranges, kernels=kernels)
    make_database("b.db", 1, ranges=ranges[:10], kernels=kernels)
    weft("convert", "-f", "csv", "json", "-d", "out", "a.db", "b.db")

    rows = [(row["Guid"], int(row["Start_Timestamp"])) for row in read_csv("out/out_regions_trace.csv")]
    assert rows == sorted((guid_of(n), start) for n, own in ((1, ranges[:10]), (2, ranges)) for _, start, _ in own)
    for process, own in zip(read_processes("out/out_results.json"), (ranges[:10], ranges), strict=True):
        messages = as_map(process["strings"]["marker_api"])
        found = process["buffer_records"]["marker_api"]
        assert [(messages[r["correlation_id"]["internal"]], r["start_timestamp"]) for r in found] == [
            r[:2] for r in own
        ]
        assert len(process["buffer_records"]["kernel_dispatch"]) == count


@pytest.mark.parametrize("kind", ["csv", "json"])
def test_a_write_that_fails_leaves_nothing(kind):
    make_database("a.db", ranges=[("step", i, i + 1) for i in range(20_000)])
    done = weft("convert", "-f", kind, "-d", "out", "a.db", status=1, **limit("FSIZE", 600 * 512))
    assert re.fullmatch(rf"weft: error: .*\.{kind}: File too large\n", done.stderr)
    assert not list(Path().glob("out/*"))


@pytest.mark.parametrize(
    ("words", "tables"),
    [
        ((), "___odd_tool graph_launches hip hsa kernels markers memory_allocations memory_copies scratch_memory"),
        (("NONE",), "graph_launches kernels memory_allocations memory_copies scratch_memory"),
        (("kernel", "HIP", "hip"), "hip kernels"),
        (("MEMORY,MARKERS",), "markers memory_allocations memory_copies"),
        (("HSA_CORE", "SCRATCH", "GRAPH", "RCCL"), "graph_launches hsa_core scratch_memory"),
    ],
)
def test_region_categories_choose_the_tables(everything, words, tables):
    options = ("--region-categories", *words) if words else ()
    assert sorted(summarise(everything, *options)) == tables.split()


def test_kernels_can_be_grouped_by_other_names(everything):
    def kernels(*options):
        return calls(summarise(everything, *options)["kernels"])

    assert kernels("--truncate-kernels") == {"fill": 2}
    assert kernels("--truncate-kernels", "--mangled-kernels") == {f"{name}.kd": 1 for name, *_ in KERNELS}
    assert kernels("--kernel-rename", "--truncate-kernels") == {"setup": 1, "fill": 1}


def test_summaries_by_rank_and_by_domain():
    make_database("a.db", 2, ranges=[("io", 0, 10), ("solve", 10, 40)], kernels=[("k", 0, 60, "")])
    make_database("b.db", 1, ranges=[("solve", 0, 50)])
    tables = summarise("--summary-by-rank", "--domain-summary", "a.db", "b.db")

    def rows(table, *columns):
        return [[row[column] for column in columns] for row in tables[table]]

    assert rows("markers", "Name", "Calls", "DURATION (nsec)") == [["solve", 2, 80], ["io", 1, 10]]
    assert rows("markers_by_rank", "ProcessID", "Hostname", "Name", "PERCENT (INC)") == [
        [1001, "host", "solve", 100],
        [1002, "host", "solve", 75],
        [1002, "host", "io", 25],
    ]
    assert rows("domain", "Name", "AVERAGE (nsec)", "STD_DEV") == [["MARKERS", 30, 20], ["KERNELS", 60, None]]
    assert rows("domain_by_rank", "ProcessID", "Name", "PERCENT (INC)") == [
        [1001, "MARKERS", 100],
        [1002, "KERNELS", 60],
        [1002, "MARKERS", 40],
    ]
    assert calls(summarise("--start", "5", "a.db", "b.db")["markers"]) == {"solve": 1}


def test_statistics_are_exact_at_any_size():
    """Sums of squares in 64 bits overflow on these, and in doubles they cancel to noise."""
    generator = random.Random(1)
    sets = {
        f"{bits} {spread}": [(1 << bits) + generator.randrange(spread) for _ in range(40)]
        for bits in (0, 33, 53, 62)
        for spread in (1, 3, 1 << 30, 1 << 61)
    }
    make_database("a.db", ranges=[(name, 0, end) for name, ends in sets.items() for end in ends])
    rows = summarise("a.db")["markers"]
    assert len(rows) == len(sets)
    for row in rows:
        assert row["DURATION (nsec)"] == sum(sets[row["Name"]])
        assert row["STD_DEV"] == pytest.approx(statistics.stdev(sets[row["Name"]]), rel=1e-15, abs=0)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = set(), set()
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.add(data)


def test_any_name_stays_text_in_every_kind_of_summary():
    make_database("a.db", ranges=[(name, 0, 1 + i) for i, name in enumerate([*HOSTILE, "=cmd()"])])
    for kind in ("csv", "json", "md", "html"):
        weft("summary", "-f", kind, "-d", ".", "a.db")
    rows = read_csv("out_markers_summary.csv")
    assert ",".join(rows[0]) == "Name,Calls,Duration (Nsec),Average (Nsec),Percent (Inc),Min (Nsec),Max (Nsec),Std_Dev"
    assert {row["Name"] for row in rows} == {*HOSTILE, "'=cmd()"}
    assert {row["Name"] for row in read_json("out_markers_summary.json")} == {*HOSTILE, "=cmd()"}

    page = Page(Path("out_markers_summary.html").read_text())
    assert page.tags == {"meta", "table", "thead", "tbody", "tr", "th", "td"}
    assert page.texts >= set(HOSTILE)

    markdown = Path("out_markers_summary.md").read_text()
    unescaped = re.sub(r"\\.", "", markdown)
    assert [line.count("|") for line in unescaped.splitlines()] == [9] * (2 + len(rows))
    assert not set(unescaped) & set("<*[\x1b")

    console = weft("summary", "a.db").stdout
    assert len(console.splitlines()) == 3 + len(rows)
    assert "\x1b" not in console
    assert all(name in console for name in HOSTILE[-2:])


@pytest.mark.parametrize("columns", [24, 60, 80, 150])
def test_the_console_table_fits_the_terminal(columns):
    many = [(f"step {i}", 0, 1) for i in range(1500)]
    make_database("a.db", ranges=[*((name, 0, 10**9) for name in HOSTILE), *many, ("z" * 300, 0, 0)])
    lines = on_terminal("summary", "--summary-by-rank", "a.db", columns=columns)
    assert max(map(width, lines)) <= columns
    assert sum("step 1499" in line for line in lines) == 2


def test_a_long_kernel_name_keeps_what_tells_it_apart():
    name = "void at::native::kernel<4, at::native::Functor_{}<float>, at::detail::Array<char*, 3> >(int, char const*)"
    make_database("a.db", kernels=[(name.format(operation), 0, 1, "") for operation in ("add", "mul")])
    shown = "\n".join(on_terminal("summary", "a.db", columns=120))
    for operation in ("add", "mul"):
        assert f"void at::native::kernel<4, Functor_{operation}<float>, Array<char*, 3> >(...)" in shown


def test_a_long_method_keeps_its_name_before_its_scopes_and_its_place():
    names = [
        "(anonymous namespace)::physics::Grid<double, 3>::relax(int, double) (grid.cpp:10)",
        "ContrastStretchImageChannel (libMagickCore-6.Q16.so.6.0.0+0xeb90b)",
    ]
    make_database("a.db", ranges=[(name, 0, 1) for name in names])
    shown = "\n".join(on_terminal("summary", "a.db", columns=80))
    assert "\nrelax(...) (grid.cpp:10) " in shown
    assert re.search(r"\nContrastStretchImageChannel \(libM.*0xeb90b\) ", shown)


def test_pdf_is_refused_with_advice():
    assert "html" in weft("summary", "-f", "pdf", make_database("a.db"), status=2).stderr


def test_markers_without_ids_keep_their_own_names_through_json():
    Path("marker_api_trace.csv").write_text(
        "Domain,Function,Start_Timestamp,End_Timestamp\n"
        "MARKER_CORE_RANGE_API,alpha,10,20\nMARKER_CORE_RANGE_API,beta,30,50\n"
    )
    weft("convert", "-f", "json", "-d", "json", "marker_api_trace.csv")
    messages = ask("SELECT name, json_extract(extdata, '$.message') FROM regions", "json/out_results.json")
    assert messages == [("alpha", "alpha"), ("beta", "beta")]
