"""The rocpd database: its tables and views, and that nothing changes on the way through weft."""

import json
import os
import random
import re
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from support import ROOT, limit, perfetto, query, scalar, weft
from support.commands import ask, converted, refusal, snapshot
from support.databases import guid_of, make_database
from support.full_database import change, make_full_database
from support.tables import read_processes
from support.views import ROW_IDS, column_names, view_names, view_rows

IDS = "stack_id parent_stack_id corr_id"
AGENT = "agent_abs_index agent_log_index agent_type_index agent_type"
HOST = "nid machine_id system_name hostname system_release system_version guid ppid pid"
REGION = f"id guid category name nid pid tid start end duration event_id {IDS} extdata call_stack line_info"
COUNTER = (
    f"id guid dispatch_id kernel_id event_id correlation_id stack_id parent_stack_id pid tid agent_id {AGENT} queue_id "
    "grid_size_x grid_size_y grid_size_z grid_size kernel_name kernel_region workgroup_size_x workgroup_size_y "
    "workgroup_size_z workgroup_size lds_block_size scratch_size vgpr_count accum_vgpr_count sgpr_count counter_name "
    "counter_symbol component description block expression value_type counter_id"
)
TOP = "name total_calls total_duration average percentage"
VIEWS = {
    "processes": f"{HOST} init start end fini command",
    "threads": f"{HOST} tid start end name",
    "code_objects": "id guid nid pid agent_abs_index uri load_base load_size load_delta storage_type_str "
    "code_object_size storage_type memory_base memory_size",
    "kernel_symbols": "id guid nid pid code_object_id kernel_name display_name kernel_object kernarg_segment_size "
    "kernarg_segment_alignment group_segment_size private_segment_size sgpr_count arch_vgpr_count accum_vgpr_count "
    "kernel_symbol_size kernel_id kernel_code_entry_byte_offset formatted_kernel_name demangled_kernel_name "
    "truncated_kernel_name kernel_address",
    "regions": REGION,
    "samples": REGION.replace("start end duration", "timestamp"),
    "sample_regions": REGION,
    "regions_and_samples": REGION,
    "region_args": "id guid nid pid type name value",
    "events_args": "event_id category stack_id parent_stack_id correlation_id arg_position arg_type arg_name "
    "arg_value call_stack line_info extdata",
    "stream_args": "argument_id event_id arg_position arg_type arg_value stream_id nid pid stream_name extdata",
    "kernels": f"id guid tid category region name nid pid {AGENT} code_object_id kernel_id dispatch_id stream_id "
    "queue_id graph_exec_id graph_node_id queue stream start end duration grid_x grid_y grid_z workgroup_x workgroup_y "
    "workgroup_z lds_size scratch_size vgpr_count accum_vgpr_count sgpr_count static_lds_size static_scratch_size "
    f"event_id {IDS}",
    "memory_copies": "id guid category nid pid tid start end duration name region_name stream_id queue_id "
    f"graph_exec_id graph_node_id stream_name queue_name size dst_device {AGENT.replace('agent', 'dst_agent')} "
    f"dst_address src_device {AGENT.replace('agent', 'src_agent')} src_address {IDS}",
    "memory_allocations": f"id guid category nid pid tid start end duration type level agent_name {AGENT} address size "
    f"queue_id queue_name stream_id stream_name {IDS}",
    "scratch_memory": f"id guid nid pid operation agent_name {AGENT} queue_id tid alloc_flags start end duration size "
    f"address correlation_id {IDS} category event_extdata",
    "graph_launches": f"id guid nid pid tid agent_id {AGENT} queue_id queue name start end duration graph_exec_id "
    f"kernel_dispatch_count event_id {IDS}",
    "pmc_info": "id guid nid pid agent_abs_index is_constant is_derived name description block expression",
    "pmc_events": "id guid pmc_id event_id category name nid pid dispatch_id start end duration counter_name "
    "counter_value",
    "counters_collection": f"{COUNTER} value start end is_constant is_derived duration category nid extdata "
    "code_object_id",
    "spm_counters": f"{COUNTER} xcc shader_engine instance value timestamp is_constant is_derived category nid extdata "
    "code_object_id",
    "top_kernels": TOP,
    "top": TOP,
    "busy": "agent_id type gputime walltime busy",
}
PER_ROW_VIEWS = [view for view in VIEWS if view not in {"top_kernels", "top", "busy"}]
STREAMED_VALUE = "INSERT INTO @pmc_event (event_id, sample_id, pmc_id, value, xcc) VALUES (14, 1, 77, 8, 3)"


@pytest.fixture
def full():
    return make_full_database("full.db")


def rewrite(*inputs):
    """Takes the inputs through the reader and the writer, into out_results.db; returns what weft said."""
    said = weft("convert", "-f", "rocpd", "-d", ".", *inputs).stderr
    assert query("PRAGMA integrity_check") == [("ok",)]
    assert query("PRAGMA foreign_key_check") == []
    return said


def assert_same_views(result, *sources, without=ROW_IDS):
    for view in PER_ROW_VIEWS:
        expected = sum((view_rows(source, view, without=without) for source in sources), Counter())
        assert view_rows(result, view, without=without) == expected, view


def test_the_views_have_the_columns_of_schema_3_0_3(full):
    own = ("messages", "collectives")
    assert {view: " ".join(column_names(full, view)) for view in view_names(full) if view not in own} == VIEWS
    metadata = dict(query("SELECT tag, value FROM rocpd_metadata", database=full))
    assert (metadata["schema_version"], metadata["guid"]) == ("3.0.3", guid_of(1))
    assert metadata["uuid"] == "_" + guid_of(1).replace("-", "_")
    assert (
        scalar("SELECT count(*) FROM sqlite_master WHERE type = 'table' AND name GLOB 'rocpd_*'", database=full) == 21
    )


def test_the_views_join_and_add_up(full):
    change(full, STREAMED_VALUE)
    expected = {
        "SELECT pid, tid, name, agent_abs_index, queue, stream, lds_size, static_lds_size, corr_id FROM kernels": [
            (700, 700, "axpy(float*)", 4, "Queue 0", "uploads", 1024, 256, 1)
        ],
        "SELECT tid, src_device, dst_device, queue_name FROM memory_copies": [(701, "cpu", "gfx942", None)],
        "SELECT type, agent_name FROM memory_allocations": [("FREE", None), ("RECLAIM", "gfx942")],
        "SELECT operation, alloc_flags FROM scratch_memory": [("RECLAIM", "2")],
        "SELECT name, arg_value, stream_name FROM stream_args, region_args WHERE value = arg_value": [
            ("stream", "0x10", "uploads")
        ],
        "SELECT value, grid_size, workgroup_size FROM counters_collection": [(3.75, 30000, 30)],
        "SELECT value, xcc, timestamp FROM spm_counters": [(8, 3, 350)],
        "SELECT count(*) FROM regions_and_samples": [(8,)],
        "SELECT * FROM top_kernels": [("axpy(float*)", 1, 3.0, 3.0, 100.0)],
        "SELECT total_duration, round(percentage) FROM top LIMIT 2": [(8.9, 68), (3.0, 23)],
        "SELECT * FROM busy": [(22, "GPU", 4000, 4000, 1.0)],
    }
    assert {sql: query(sql, database=full) for sql in expected} == expected


def test_a_round_trip_keeps_every_record(full):
    rewrite(full)
    assert_same_views("out_results.db", full)
    for table, columns in (
        ("rocpd_pmc_event", ["value", "xcc", "shader_engine", "instance"]),
        ("rocpd_region", ["start", "extdata"]),
        ("rocpd_info_process", ["environment", "extdata"]),
        ("rocpd_info_agent", ["uuid", "product_name", "user_name"]),
    ):
        assert view_rows("out_results.db", table, columns) == view_rows(full, table, columns)
    assert query("SELECT rank, arguments FROM weft_process") == [(6, '["./app","-n","2"]')]


def test_weft_keeps_its_own_facts(full):
    rewrite(full)
    uuid = scalar("SELECT value FROM rocpd_metadata WHERE tag = 'uuid'")
    change(
        Path("out_results.db").rename("facts.db"),
        f"""UPDATE weft_process{uuid} SET rank = 9, arguments = '["a b",""]';
        INSERT INTO weft_loss{uuid} (cause, count) VALUES ('the disk was full', 12);
        INSERT INTO weft_notice{uuid} (message) VALUES ('HIP was not traced');
        INSERT INTO weft_clock_sample{uuid} (timestamp, wall_time) VALUES (10, 1800000000000000001)""",
    )
    assert "12 events were lost: the disk was full" in rewrite("facts.db")
    for table in ("weft_process", "weft_loss", "weft_notice", "weft_clock_sample"):
        assert view_rows("out_results.db", table) == view_rows("facts.db", table)


def test_processes_with_the_same_ids_stay_apart_in_one_file():
    inputs = [make_full_database(f"{number}.db", number) for number in (3, 1, 2)]
    weft("merge", "-d", ".", *inputs)
    assert_same_views("merged.db", *inputs, without=())
    assert query("PRAGMA foreign_key_check", database="merged.db") == []
    for sources in (inputs, ["merged.db"]):
        rewrite(*sources)
        assert_same_views("out_results.db", *inputs)


def test_a_file_with_a_set_of_tables_for_each_process():
    inputs = [make_database(f"{number}.db", number, ranges=[(f"work {number}", 5, 9)]) for number in (2, 1)]
    with closing(sqlite3.connect(inputs[0])) as first, closing(sqlite3.connect(inputs[1])) as second:
        first.executescript("\n".join(second.iterdump()))
    assert [(row["Guid"], row["Function"]) for row in converted(inputs[0])] == [
        (guid_of(1), "work 1"),
        (guid_of(2), "work 2"),
    ]
    assert ask("SELECT pid FROM regions ORDER BY 1", inputs[0]) == [(1001,), (1002,)]


def test_two_processes_under_one_guid(full):
    change(
        full,
        """INSERT INTO @info_process (id, nid, pid) VALUES (6, 3, 800);
        INSERT INTO @info_thread (id, nid, pid, tid) VALUES (3, 3, 6, 801);
        UPDATE @region SET pid = 6, tid = 3 WHERE name_id = 61; UPDATE @track SET pid = 6, tid = 3 WHERE id = 8""",
    )
    rewrite(full)
    columns = ["name", "pid", "tid", "start"]
    assert view_rows("out_results.db", "regions_and_samples", columns) == view_rows(
        full, "regions_and_samples", columns
    )


def test_an_older_range_is_named_after_its_message():
    rewrite(make_database("old.db", ranges=[("load", 1, 2), ("no time", 3, 3)], marks=[("here", 4)]))
    assert query("SELECT name, duration, extdata FROM regions_and_samples") == [
        ("load", 1, '{"message":"load"}'),
        ("no time", 0, '{"message":"no time"}'),
        ("MARKER_CORE_RANGE_API", 0, '{"message":"here"}'),
    ]


def test_newer_schemas_are_read_by_column_name_and_what_is_left_out_is_counted(full):
    change(
        full,
        f"""{STREAMED_VALUE}; PRAGMA legacy_alter_table = ON;
        UPDATE @metadata SET value = '3.0.5' WHERE tag = 'schema_version';
        CREATE TABLE @hip_event (id INTEGER PRIMARY KEY, guid, start);
        INSERT INTO @hip_event VALUES (1, '{guid_of(1)}', 5);
        CREATE TEMP TABLE old AS SELECT * FROM @pmc_event; DROP TABLE @pmc_event;
        CREATE TABLE @pmc_event (id INTEGER PRIMARY KEY, guid, value, novelty, pmc_id, sample_id, event_id);
        INSERT INTO @pmc_event SELECT id, guid, value, 0, 77 + (value = 1.5), sample_id, event_id FROM old;
        ALTER TABLE @info_pmc ADD COLUMN xcc DEFAULT 0;
        INSERT INTO @info_pmc (id, nid, pid, agent_id, name, symbol, xcc) VALUES (78, 3, 5, 22, 'SQ_WAVES', '', 1)""",
    )
    said = rewrite(full)
    assert "1 event was lost: weft converts nothing of the table rocpd_hip_event" in said
    assert "1 event was lost: weft converts no counter value that is streamed" in said
    assert query("SELECT pmc_id, value, xcc FROM rocpd_pmc_event") == [(77, 1.5, 1), (77, 2.25, 0)]

    weft("merge", "-d", ".", full, make_full_database("other.db", 2))
    assert query("SELECT start FROM rocpd_hip_event", database="merged.db") == [(5,)]
    assert query("SELECT value FROM spm_counters", database="merged.db") == [(8,)]


def test_rows_with_something_missing_are_kept_or_counted(full):
    change(
        full,
        """UPDATE @kernel_dispatch SET kernel_id = 404; UPDATE @memory_copy SET tid = NULL, stream_id = 404, end = 1;
        UPDATE @region SET event_id = NULL WHERE name_id = 60; UPDATE @event SET extdata = '{"cut' WHERE id = 17;
        UPDATE @info_agent SET extdata = 'not JSON'""",
    )
    said = rewrite(full)
    assert "1 event was lost: the database lacks their agent, kernel symbol or track" in said
    assert "ends before it starts" in said
    assert "not a JSON object" in said
    assert query("SELECT tid, stream_name, duration FROM memory_copies") == [(700, "Stream 404", 0)]
    assert scalar("SELECT category FROM regions WHERE name = 'hipLaunchKernel'") == "UNKNOWN"
    assert json.loads(scalar("SELECT extdata FROM rocpd_info_agent WHERE type = 'GPU'"))["node_id"] == 4


@pytest.mark.parametrize(
    ("region_id", "event_id", "argument_order", "padding"),
    [
        ("n", "100 + n", "n", 0),
        ("n", "100 + n * 7919 % 30011", "event", 0),
        ("n * n * n - 1000000", "-n", "n % 97", 0),
        ("iif(n = 1, -1 << 62, n)", "n * 1000", "event", 100000),
    ],
    ids=["in order", "events shuffled", "sparse ids, arguments shuffled", "long rows"],
)
def test_a_large_table_is_read_whole_whatever_its_order(full, region_id, event_id, argument_order, padding):
    change(
        full,
        f"""DELETE FROM @region; DELETE FROM @arg;
        CREATE TEMP TABLE call AS WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 30000)
            SELECT n, {event_id} AS event FROM c;
        INSERT INTO @event (id, category_id, stack_id) SELECT event, 52, n FROM call;
        INSERT INTO @region (id, nid, pid, tid, start, end, name_id, event_id)
            SELECT {region_id}, 3, 5, 1, n, n + 1, 60, event FROM call;
        INSERT INTO @arg (event_id, position, type, name, value)
            SELECT event, column1, 'int', 'a', n || printf('%*s', (n % 500 = 0) * {padding}, '')
            FROM call, (VALUES (0), (1)) WHERE column1 < n % 3 ORDER BY {argument_order}, column1""",
    )
    rewrite(full)
    assert query("SELECT count(DISTINCT start), sum(start = stack_id) FROM regions") == [(30000, 30000)]
    columns = ["stack_id", "arg_position", "arg_value"]
    assert view_rows("out_results.db", "events_args", columns) == view_rows(full, "events_args", columns)


@pytest.mark.parametrize("left_over", ["a log", "nothing"])
def test_a_database_with_a_write_ahead_log_is_read_where_it_lies(full, left_over):
    Path("kept").mkdir()
    with closing(sqlite3.connect(full, isolation_level=None)) as writer:
        uuid = writer.execute("SELECT value FROM rocpd_metadata WHERE tag = 'uuid'").fetchone()[0]
        writer.executescript(f"PRAGMA journal_mode = WAL; UPDATE rocpd_region{uuid} SET start = 77 WHERE start = 100")
        if left_over == "nothing":
            writer.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        else:
            shutil.copy(f"{full}-wal", "kept")
        shutil.copy(full, "kept")
    before = snapshot("kept")
    os.chmod("kept", 0o555)
    assert converted("kept/full.db")[0]["Start_Timestamp"] == "77"
    assert ask("SELECT min(start) FROM regions", "kept/full.db") == [(77,)]
    assert ask("SELECT min(start) FROM regions", "kept/full.db", make_database("other.db", 2)) == [(77,)]
    assert snapshot("kept") == before


def cut(path):
    os.truncate(path, os.path.getsize(path) // 2)


def overwrite_records(path):
    page = scalar("SELECT rootpage FROM sqlite_master WHERE name GLOB 'rocpd_region_*'", database=path)
    size = scalar("PRAGMA page_size", database=path)
    with open(path, "r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


def replace_with(script):
    def replace(path):
        os.remove(path)
        with closing(sqlite3.connect(path)) as db:
            db.executescript(script)

    return replace


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (cut, "cut short"),
        (overwrite_records, "damaged"),
        (
            lambda path: change(path, "DROP TABLE @sample; CREATE TABLE @sample (id, guid, time)"),
            "no column 'timestamp'",
        ),
        (lambda path: change(path, "UPDATE @metadata SET value = '4.0.0' WHERE tag = 'schema_version'"), "4.0.0"),
        (lambda path: Path(f"{path}-journal").write_bytes(b"\xd9\xd5"), "still being written"),
        (replace_with("CREATE TABLE rocpd_metadata (id, tag, value); CREATE TABLE rocpd_op (id)"), "an rpd database"),
        (replace_with("CREATE TABLE notes (text)"), "not a rocpd one"),
    ],
)
def test_a_bad_database_gets_one_line(full, spoil, cause):
    spoil(full)
    other = make_database("other.db", 2)
    for command in ("convert", "-f", "csv"), ("merge", other):
        line = refusal(*command, full, "-d", ".", status=1)
        assert "full.db: " in line
        assert cause in line


def test_the_manuals_example_queries_run(full):
    rewrite(full)
    (examples,) = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/reference/database.md").read_text(), re.DOTALL)
    answers = [query(sql) for sql in examples.split("\n\n")]
    assert answers[:3] == [[(700, 'step "1"\n%s', 8900)], [("main", 1, 0)], [("axpy(float*)", 800)]]
    assert (6, "hipLaunchKernel", 100) in answers[3]


@pytest.mark.parametrize("seed", range(4))
def test_odd_values_in_any_column_never_crash_a_command(full, seed):
    chance = random.Random(seed)
    odd = ["NULL", "0", "-1", "1 << 63", "~(1 << 63)", "1e300", "''", "'{'", "'[1]'", "x'ff00fe'", "'{\"message\":1}'"]
    tables = [name for (name,) in query("SELECT name FROM sqlite_master WHERE name GLOB 'rocpd_*0'", database=full)]
    columns = [(table, name) for table in tables for name in column_names(full, table) if "metadata" not in table]
    for _ in range(5):
        updates = [
            f'UPDATE OR IGNORE {table} SET "{name}" = {chance.choice(odd)} WHERE id % 2 = {chance.randrange(2)};'
            for table, name in chance.sample(columns, 25)
            if name != "id"
        ]
        change(shutil.copy(full, "odd.db"), "PRAGMA ignore_check_constraints = ON;" + "".join(updates))
        weft("convert", "-f", "rocpd", "csv", "json", "-d", ".", "odd.db")
        if Path("out_results.json").exists():
            assert json.loads(Path("out_results.json").read_bytes())
        assert scalar("SELECT count(*) FROM rocpd_event WHERE NOT json_valid(extdata)") == 0


@pytest.mark.parametrize("room", [100_000, 3_000_000], ids=["at the commit", "among the records"])
@pytest.mark.parametrize("command", [("convert", "-f", "rocpd"), ("merge",)], ids=["convert", "merge"])
def test_a_write_that_fails_fails_the_command(command, room):
    make_database("in.db", ranges=[("work" * 50, time, time + 1) for time in range(room // 100)])
    line = refusal(*command, "-d", ".", "in.db", status=1, **limit("FSIZE", room))
    assert "cannot write" in line
    assert "File too large" in line


def test_details_reach_json_digit_for_digit_and_as_valid_text(full):
    change(
        full,
        """UPDATE @event SET extdata = '{"handle":18446744073709551615,"share":0.12345678901234567,"far":1e999}',
        call_stack = '{"frames":["caf' || CAST(x'e9' AS TEXT) || '"]}' WHERE id = 9""",
    )
    weft("convert", "-f", "json", "-d", ".", full)
    (process,) = read_processes()
    assert process["buffer_records"]["other_api"][0]["extdata"] == {
        "handle": 2**64 - 1,
        "share": 0.12345678901234567,
        "far": float("inf"),
        "line_info": {"pc": 16},
        "call_stack": {"frames": [r"caf\xe9"]},
    }


@pytest.mark.parametrize("command", [("merge", "-d", "new"), ("query", "--query", "SELECT 1")], ids=["merge", "query"])
def test_sql_that_follows_the_definition_of_a_view_is_not_run(full, command):
    change(
        full,
        """CREATE TABLE @hip_event (id INTEGER PRIMARY KEY, guid, start); CREATE VIEW hip_events AS SELECT 1;
        PRAGMA writable_schema = ON;
        UPDATE sqlite_master SET sql = sql || '; SELECT * FROM left_over' WHERE name = 'hip_events'""",
    )
    weft(*command, full)


def test_perfetto_shows_what_a_hung_receive_waited_for(full):
    change(
        full,
        """UPDATE @string SET string = 'MPI_API' WHERE id = 64;
        UPDATE @event SET extdata = '{"unfinished":true,"source":3}' WHERE id = 9""",
    )
    weft("convert", "-f", "pftrace", "-d", ".", full)
    assert perfetto.query("out_results.pftrace", "SELECT int_value FROM args WHERE key = 'debug.source'") == [(3,)]
