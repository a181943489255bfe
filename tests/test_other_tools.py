"""Traces of PyTorch, Nsight Systems and rpd."""

import gzip
import json
import random
from pathlib import Path

import pytest

from support import run, weft
from support.commands import ask, refusal
from support.other_tools import BASE_NS, NSYS, RPD, kineto, launch, span, write_json, write_sqlite

STEP = [
    *launch(11, 130),
    span("cpu_op", "aten::mm", 120, 30, **{"Input Dims": [[2, 3]], "Ev Idx": 1}),
    span("user_annotation", "forward", 100, 100),
    span("cpu_op", "aten::add", 300, 30),
    *launch(12, 310, "add"),
    span("cuda_runtime", "hipMemcpyWithStream", 400, 9, (70, 71), correlation=13, size="2560"),
    span("gpu_memcpy", "Memcpy HtoD (Pageable -> Device)", 399, 5, (1, 7), device=1, stream=7, correlation=13),
    span("cuda_sync", "Context Sync", 410, 2, (1, -1), device=1, stream=-1, correlation=14),
    {"ph": "s", "id": 11, "pid": 70, "tid": 70, "ts": 130, "cat": "ac2g", "name": "ac2g"},
    {"ph": "M", "name": "thread_name", "pid": 70, "tid": 71, "args": {"name": "loader"}},
]
KERNELS_WITH_ORIGINS = """SELECT K.name, K.region, call.name, operator.name, K.tid FROM kernels K
    JOIN regions call ON call.stack_id = K.stack_id AND call.guid = K.guid
    LEFT JOIN regions operator ON operator.stack_id = call.parent_stack_id AND operator.guid = K.guid
    ORDER BY K.start"""


def test_kernels_are_tied_to_their_calls_operators_and_annotations():
    write_json("t.json", kineto(STEP))
    assert ask(KERNELS_WITH_ORIGINS, "t.json") == [
        ("gemm", "forward", "cudaLaunchKernel", "aten::mm", 70),
        ("add", "aten::add", "cudaLaunchKernel", "aten::add", 70),
    ]
    assert ask("SELECT DISTINCT grid_x, grid_y, workgroup_x, stream_id, agent_type_index FROM kernels", "t.json") == [
        (256, 2, 64, 7, 1)
    ]
    assert ask("SELECT name, size, tid FROM memory_copies", "t.json") == [("MEMORY_COPY_HOST_TO_DEVICE", 2560, 71)]
    assert ask("SELECT name FROM threads WHERE tid = 71", "t.json") == [("loader",)]
    assert ask("SELECT extdata ->> 'Input Dims' FROM regions WHERE name = 'aten::mm'", "t.json") == [("[[2,3]]",)]
    assert "1 cuda_sync" in weft("summary", "t.json").stderr


def test_times_are_exact_to_the_nanosecond():
    times = {"9007199254740.993": 9007199254740993, "1.5e3": 1_500_000, "12.0004": 12_000, "0.0005": 1, '"7"': 7000}
    events = ",".join(f'{{"ph":"X","cat":"cpu_op","name":"a","tid":1,"ts":{ts},"dur":0.001}}' for ts in times)
    Path("t.json").write_text(f'{{"traceEvents":[{events}],"baseTimeNanoseconds":{BASE_NS + 1}}}')
    assert ask("SELECT start, duration FROM regions ORDER BY start", "t.json") == [
        (BASE_NS + 1 + ns, 1) for ns in sorted(times.values())
    ]


def reversed_keys(value):
    if isinstance(value, dict):
        return {key: reversed_keys(value[key]) for key in reversed(value)}
    return [reversed_keys(item) for item in value] if isinstance(value, list) else value


def test_key_order_layout_and_compression_make_no_difference():
    events = [event for i in range(3000) for event in launch(i + 1, 10 * i, f'k"\\\né😀{i % 7}')] + STEP
    document = kineto(events, baseTimeNanoseconds=BASE_NS)
    write_json("plain.json", document, ensure_ascii=False)
    write_json("turned.json", reversed_keys(document), indent="\t", separators=(" , ", " : "))
    content = Path("plain.json").read_bytes()
    Path("members.gz").write_bytes(gzip.compress(content[:1000]) + gzip.compress(content[1000:]))
    run("zstd", "-q", "plain.json", "-o", "packed")
    sql = "SELECT name, region, start, end, tid FROM kernels ORDER BY start, name"
    expected = ask(sql, "plain.json")
    assert len(expected) == 3002 and expected[0][0] == 'k"\\\né😀0'
    for path in ("turned.json", "members.gz", "packed"):
        assert ask(sql, path) == expected


def test_a_trace_beyond_what_is_kept_in_memory_is_tied_together_all_the_same():
    events = [event for i in range(45_000) for event in launch(97 * i + 1, 10 * i)]
    random.Random(1).shuffle(events)
    write_json("t.json", kineto(events))
    sql = """SELECT count(*)
        FROM (SELECT start - 5000, stack_id FROM kernels INTERSECT SELECT start, stack_id FROM regions)"""
    assert ask(sql, "t.json") == [(45_000,)]
    assert "TMPDIR" in refusal("summary", "t.json", status=1, env={"TMPDIR": "missing"})


def test_a_folder_of_ranks_is_read_and_can_be_narrowed():
    Path("job").mkdir()
    write_json("job/a.json", {"distributedInfo": {"rank": 1}, **kineto(launch(1, 10, "one"))})
    write_json("job/b.json", kineto(launch(1, 10, "zero"), distributedInfo={"rank": 0}))
    write_json("job/settings.json", {"learning_rate": 0.1})
    Path("job/a.json.gz").write_bytes(gzip.compress(Path("job/a.json").read_bytes()))
    assert ask("SELECT name FROM kernels ORDER BY name", "job") == [("one",), ("zero",)]
    assert ask("SELECT rank FROM weft_process ORDER BY rank", "job") == [(0,), (1,)]
    assert "zero" in (shown := weft("summary", "--ranks", "0", "job").stdout) and "one" not in shown


def test_files_that_differ_only_near_their_end_are_different_processes():
    operators = [span("cpu_op", "aten::mm", i, 1) for i in range(5000)]
    for name in ("aa", "bb"):
        write_json(f"{name}.json", kineto(operators + launch(1, 10, name)))
    assert ask("SELECT name FROM kernels ORDER BY name", "aa.json", "bb.json") == [("aa",), ("bb",)]


def test_pytorchs_allocations_are_allocations():
    def memory(ts, size):
        args = {"Device Type": 1, "Device Id": 1, "Addr": 4096, "Bytes": size}
        return {"ph": "i", "cat": "cpu_instant_event", "name": "[memory]", "pid": 70, "tid": 70, "ts": ts, "args": args}

    write_json("t.json", kineto([memory(1, 512), memory(2, -512)]))
    assert ask("SELECT type, size, address FROM memory_allocations ORDER BY start", "t.json") == [
        ("ALLOC", 512, 4096),
        ("FREE", 0, 4096),
    ]


def test_what_pytorch_gets_wrong_is_read_or_counted():
    text = json.dumps(kineto([span("cpu_op", "ok", 1, 1, ratio=float("inf")), span("cpu_op", "backwards", 5, -2)]))
    Path("t.json").write_text(text.replace("Infinity", "inf"))
    assert ask("SELECT name, json_valid(extdata) FROM regions", "t.json") == [("ok", 1)]
    assert "1 event was lost: they end before they start" in weft("summary", "t.json").stderr


def nested(depth):
    return b'{"traceEvents": [], "x": ' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}"


WHOLE = json.dumps(kineto(STEP)).encode()
PACKED = gzip.compress(WHOLE, mtime=0)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param(WHOLE[:-40], "cut short", id="cut"),
        pytest.param(PACKED[:-20], "cut short", id="cut gzip"),
        pytest.param(PACKED[:-8] + bytes(8), "gzip data is damaged", id="checksum"),
        pytest.param(WHOLE.replace(b'"dur": 30', b'"dur" 30'), "expected a colon", id="colon"),
        pytest.param(WHOLE.replace(b'"ts": 120', b'"ts": "soon"'), "a time is not", id="time"),
        pytest.param(WHOLE.replace(b'"ts": 120', b'"ts": 1e30'), "a time is not", id="huge time"),
        pytest.param(WHOLE + b"{}", "expected the end", id="more"),
        pytest.param(nested(65), "nested over 64 deep", id="deep"),
        pytest.param(nested(100_000), "nested over 64 deep", id="abyss"),
        pytest.param(b'{"deviceProperties": []}', "no traceEvents", id="no events"),
    ],
)
def test_bad_json_gets_one_line(content, cause):
    Path("t.json").write_bytes(content)
    line = refusal("convert", "-f", "csv", "json", "-d", ".", "t.json", status=1)
    assert "t.json: " in line and cause in line


def test_json_may_be_nested_64_deep():
    Path("t.json").write_bytes(nested(64))
    assert "holds no events" in weft("summary", "t.json").stderr


def test_an_nsight_export_is_split_into_its_processes():
    write_sqlite("report.sqlite", NSYS)
    assert ask(KERNELS_WITH_ORIGINS, "report.sqlite") == [
        ("axpy(float *)", "step", "cudaLaunchKernel", "step", 50),
        ("axpy(float *)", "registered", "cudaLaunchKernel", "registered", 60),
    ]
    sql = (
        "SELECT name, category, start - 1700000000000000001, duration, extdata ->> 'unfinished' FROM regions ORDER BY 3"
    )
    assert ask(sql, "--ranks", "0", "report.sqlite") == [
        ("registered", "MARKER_CORE_RANGE_API", 1, 50, 1),
        ("cudaLaunchKernel", "CUDA_RUNTIME_API", 11, 10, None),
    ]
    assert ask("SELECT pid, name FROM regions WHERE category = 'MPI_API'", "report.sqlite") == [(5, "MPI_Waitall")]
    assert "3 SCHED_EVENTS" in weft("summary", ".").stderr


@pytest.mark.parametrize("turn", [1, 7, 100])
def test_processes_that_take_turns_in_one_database_each_get_their_own_rows(turn):
    calls = f"""CREATE TEMP TABLE call AS
        WITH RECURSIVE c(n) AS (SELECT 100 UNION ALL SELECT n + 1 FROM c WHERE n < 4099)
        SELECT n, 1000 + n / {turn} % 40 AS pid FROM c;"""
    nsys = """INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME SELECT n, n + pid, pid << 24 | pid, n, 1 FROM call;
        INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL (start, end, correlationId, globalPid, demangledName)
            SELECT n, n + pid, n, pid << 24, 2 FROM call;"""
    rpd = """INSERT INTO rocpd_api SELECT n * n, pid, pid, n, n + pid, 4, 1 FROM call;
        INSERT INTO rocpd_op SELECT n, 0, 2, n, n + pid, 6, 5 FROM call;
        INSERT INTO rocpd_api_ops SELECT n * n, n FROM call;"""
    for path in (write_sqlite("a.sqlite", NSYS + calls + nsys), write_sqlite("a.rpd", RPD + calls + rpd)):
        sql = """SELECT count(*), count(DISTINCT start) FROM (SELECT start, duration, pid, tid FROM regions
            UNION ALL SELECT start, duration, pid, tid FROM kernels) WHERE duration = pid AND pid = tid"""
        assert ask(sql, path) == [(8000, 4000)]


def test_rpd_is_read():
    write_sqlite("trace.rpd", RPD)
    assert ask(KERNELS_WITH_ORIGINS, "trace.rpd") == [("axpy", "step", "hipLaunchKernel", "step", 5)]
    assert ask("SELECT grid_x, start, end FROM kernels", "trace.rpd") == [(128, 30, 40)]
    assert ask("SELECT name, size, tid FROM memory_copies", "trace.rpd") == [("MEMORY_COPY_DEVICE_TO_HOST", 4096, 6)]
    assert "1 Barrier" in weft("summary", "trace.rpd").stderr


@pytest.mark.parametrize(
    ("source", "copy_type", "kind", "grid", "direction"),
    [
        ("RocprofDataSource::buffer_callback", "MEMORY_COPY_HOST_TO_DEVICE", 3, 2, "HOST_TO_DEVICE"),
        ("ClrDataSource::flush", "Memcpy", 3, 128, "HOST_TO_DEVICE"),
        ("ClrDataSource::flush", "Memcpy", 4, 128, "DEVICE_TO_HOST"),
        ("CuptiDataSource::bufferCompleted", "Memcpy", 3, 128, "DEVICE_TO_DEVICE"),
    ],
)
def test_rpd_schema_3_is_read_as_its_source_wrote_it(source, copy_type, kind, grid, direction):
    write_sqlite(
        "t.rpd",
        f"""{RPD} CREATE TABLE rocpd_ustring AS SELECT id, 'u' || string string FROM rocpd_string;
        INSERT INTO rocpd_string VALUES (10, '{source}'); UPDATE rocpd_string SET string = '{copy_type}' WHERE id = 8;
        UPDATE rocpd_copyapi SET kind = {kind}, size = -(1 << 30);
        CREATE TABLE rocpd_counter AS SELECT 1 id, 2.5 value, 1 op_id, 6 name_id""",
    )
    assert ask("SELECT region, grid_x FROM kernels", "t.rpd") == [("ustep", grid)]
    assert ask("SELECT name, size FROM memory_copies", "t.rpd") == [(f"MEMORY_COPY_{direction}", 3 << 30)]
    assert "1 counter values" in weft("summary", "t.rpd").stderr


def test_nsights_graphs_memsets_and_allocations_are_read_with_each_processs_own_gpus():
    place = "5 << 24 globalPid, 0 deviceId, 7 streamId, 9 correlationId"
    write_sqlite(
        "t.sqlite",
        f"""{NSYS} CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE AS SELECT 80 start, 90 "end", {place}, 2 graphId;
        CREATE TABLE CUPTI_ACTIVITY_KIND_MEMSET AS SELECT 91 start, 92 "end", {place}, 64 bytes;
        CREATE TABLE CUDA_GPU_MEMORY_USAGE_EVENTS AS
            SELECT 12 start, {place}, 4096 address, 64 bytes, 2 memKind, 0 memoryOperationType;
        CREATE TABLE TARGET_INFO_GPU (id, cuDevice, name);
        INSERT INTO TARGET_INFO_GPU VALUES (0, 0, 'T4'), (1, 1, 'H100');
        CREATE TABLE TARGET_INFO_CUDA_DEVICE AS SELECT 1 gpuId, 0 cudaId, 5 pid""",
    )
    assert ask("SELECT name, duration FROM kernels WHERE pid = 5 ORDER BY start", "t.sqlite")[1] == ("CUDA graph 2", 10)
    assert ask("SELECT name, size, dst_device FROM memory_copies", "t.sqlite") == [("MEMORY_SET", 64, "H100")]
    assert ask("SELECT type, size, agent_type FROM memory_allocations", "t.sqlite") == [("ALLOC", 64, "GPU")]


@pytest.mark.parametrize("name", ["csv", "json"])
def test_mpi_calls_are_said_to_come_without_their_messages(name):
    said = "MPI calls are read from this format without their messages"
    assert said in weft("convert", "-f", "csv", "-d", "first", write_sqlite("t.sqlite", NSYS)).stderr
    weft("convert", "-f", name, "-d", "second", "first")
    assert weft("summary", "second").stderr.count(said) == 1


@pytest.mark.parametrize("script", [NSYS, RPD], ids=["nsys", "rpd"])
def test_a_packed_database_is_read_and_leaves_nothing_behind(script):
    Path("scratch").mkdir()
    Path("t.gz").write_bytes(gzip.compress(Path(write_sqlite("t.db", script)).read_bytes()))
    assert weft("summary", "t.gz", env={"TMPDIR": "scratch"}).stdout == weft("summary", "t.db").stdout
    assert not any(Path("scratch").iterdir())


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (NSYS + "ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL DROP COLUMN gridX", "no such column: gridX"),
        (NSYS + "UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET start = 'soon'", "a time is not"),
        (RPD + "UPDATE rocpd_op SET start = -1", "a time is not"),
    ],
    ids=["column", "text", "negative"],
)
def test_a_bad_database_gets_one_line(script, cause):
    line = refusal("convert", "-f", "csv", "-d", ".", write_sqlite("t.db", script), status=1)
    assert "t.db: " in line and cause in line


def test_a_database_that_is_cut_short_gets_one_line():
    Path("t.sqlite").write_bytes(Path(write_sqlite("whole", NSYS)).read_bytes()[:9000])
    assert "t.sqlite: the database is cut short" in refusal("summary", "t.sqlite", status=1)


def test_an_argument_of_an_operator_is_not_taken_for_a_fact_of_wefts():
    event = span("cpu_op", "log", 1, 2, message="hello", unfinished=1)
    weft("convert", "-f", "rocpd", "-d", ".", write_json("trace.json", kineto([event])))
    done = weft("summary", "out_results.db")
    assert "log" in done.stdout
    assert "hello" not in done.stdout
    assert "unfinished" not in done.stderr
