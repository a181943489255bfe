"""Rewrites databases of programs/shapes.c as other tools' traces. SQLite does the work, as Python is too slow."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from bench.harness import Bench

# Over one database, attached as w. Only calls have a result. A table's rows keep their order.
RECORDS = """
CREATE TEMP VIEW host AS SELECT R.start, R.end, R.pid, R.tid, R.name_id, R.extdata != '{}' AS is_call, E.stack_id AS id
    FROM w.rocpd_region R CROSS JOIN w.rocpd_event E ON E.id = R.event_id;
CREATE TEMP VIEW kernel AS SELECT K.start, K.end, K.pid, K.stream_id AS stream, K.kernel_id, E.stack_id AS id,
    K.grid_size_x / 256 AS blocks FROM w.rocpd_kernel_dispatch K CROSS JOIN w.rocpd_event E ON E.id = K.event_id;
CREATE TEMP VIEW copy AS SELECT C.start, C.end, C.pid, C.stream_id AS stream, C.size, E.stack_id AS id
    FROM w.rocpd_memory_copy C CROSS JOIN w.rocpd_event E ON E.id = C.event_id;
"""

NSYS_TABLES = """
CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value);
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId);
CREATE TABLE NVTX_EVENTS (start, end, eventType, text, textId, globalTid, domainId);
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, deviceId, streamId, correlationId, globalPid, demangledName,
    gridX, gridY, gridZ, blockX, blockY, blockZ, staticSharedMemory, dynamicSharedMemory, localMemoryPerThread,
    registersPerThread);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, deviceId, streamId, correlationId, globalPid, bytes, copyKind,
    srcKind, dstKind, srcDeviceId, dstDeviceId);
"""

# {base} keeps the processes' ids apart. Strings have even ids, and the names of kernels odd ones.
NSYS_ROWS = """
INSERT INTO StringIds SELECT {base} + 2 * id, string FROM w.rocpd_string
    UNION ALL SELECT {base} + 2 * id + 1, display_name FROM w.rocpd_info_kernel_symbol;
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME SELECT start, end, pid << 24 | tid, id, {base} + 2 * name_id
    FROM host WHERE is_call;
INSERT INTO NVTX_EVENTS SELECT start, end, 59, string, NULL, pid << 24 | tid, 0
    FROM w.rocpd_region R CROSS JOIN w.rocpd_string S ON S.id = name_id WHERE R.extdata = '{{}}';
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL SELECT start, end, 0, stream, id, pid << 24, {base} + 2 * kernel_id + 1,
    blocks, 1, 1, 256, 1, 1, 0, 0, 0, 16 FROM kernel;
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY SELECT start, end, 0, stream, id, pid << 24, size, 1, 0, 2, NULL, NULL FROM copy;
"""

RPD_TABLES = """
CREATE TABLE rocpd_string (id INTEGER PRIMARY KEY, string);
INSERT INTO rocpd_string VALUES (-1, ''), (-2, 'UserMarker'), (-3, 'KernelExecution'), (-4, 'CopyHostToDevice');
CREATE TABLE rocpd_api (id INTEGER PRIMARY KEY, pid, tid, start, end, apiName_id, args_id);
CREATE TABLE rocpd_op (id INTEGER PRIMARY KEY, gpuId, queueId, start, end, description_id, opType_id);
CREATE TABLE rocpd_api_ops (api_id INTEGER, op_id INTEGER);
CREATE TABLE rocpd_kernelapi (api_ptr_id INTEGER PRIMARY KEY, gridX, gridY, gridZ, workgroupX, workgroupY, workgroupZ,
    groupSegmentSize, privateSegmentSize);
CREATE TABLE rocpd_copyapi (api_ptr_id INTEGER PRIMARY KEY, size, kind, pinned);
"""

# Device work has the id of its call.
RPD_ROWS = """
INSERT INTO main.rocpd_string SELECT {base} + 2 * id, string FROM w.rocpd_string
    UNION ALL SELECT {base} + 2 * id + 1, display_name FROM w.rocpd_info_kernel_symbol;
INSERT INTO rocpd_api SELECT {base} + id, pid, tid, start, end,
    iif(is_call, {base} + 2 * name_id, -2), iif(is_call, -1, {base} + 2 * name_id) FROM host;
INSERT INTO rocpd_op SELECT {base} + id, 0, stream, start, end, {base} + 2 * kernel_id + 1, -3 FROM kernel
    UNION ALL SELECT {base} + id, 0, stream, start, end, -1, -4 FROM copy;
INSERT INTO rocpd_api_ops SELECT id, id FROM rocpd_op WHERE id >= {base};
INSERT INTO rocpd_kernelapi SELECT {base} + id, blocks, 1, 1, 256, 1, 1, 0, 0 FROM kernel;
INSERT INTO rocpd_copyapi SELECT {base} + id, size, 1, 0 FROM copy;
"""


def _event(category: str, name: str, pid: str, tid: str, arguments: str, *values: str) -> str:
    return (
        f"""SELECT printf('{{"ph": "X", "cat": "%s", "name": %s, "pid": %d, "tid": %d, "ts": %d.%03d, "dur": %d.%03d,"""
        f""" "args": {{{arguments}}}}},', {category}, json_quote({name}), {pid}, {tid}, start / 1000, start % 1000,"""
        f" (end - start) / 1000, (end - start) % 1000, {', '.join(values)})"
    )


ON_DEVICE = '"device": 0, "stream": %d, "correlation": %d'
SIZES = '"registers per thread": 16, "shared memory": 0, "grid": [%d, 1, 1], "block": [256, 1, 1]'
KINETO_LINES = (
    """SELECT '{"schemaVersion": 1, "deviceProperties": [{"id": 0, "name": "A100"}], "traceEvents": ['""",
    _event("iif(is_call, 'cuda_runtime', 'user_annotation')", "string", "pid", "tid", '"correlation": %d', "H.id")
    + " FROM host H CROSS JOIN w.rocpd_string S ON S.id = name_id",
    _event("'kernel'", "display_name", "0", "stream", f"{ON_DEVICE}, {SIZES}", "stream", "K.id", "blocks")
    + " FROM kernel K CROSS JOIN w.rocpd_info_kernel_symbol S ON S.id = kernel_id",
    _event("'gpu_memcpy'", "'Memcpy HtoD'", "0", "stream", f'{ON_DEVICE}, "bytes": %d', "stream", "id", "size")
    + " FROM copy",
    "SELECT '{}]}'",
)


def _write_database(path: Path, databases: Sequence[Path], tables: str, rows: str) -> None:
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript(f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; {tables} {RECORDS}")
        base = 0
        for database in databases:
            db.execute("ATTACH ? AS w", (str(database),))
            db.executescript(f"PRAGMA w.mmap_size = 0x7fff0000; BEGIN; {rows.format(base=base)} COMMIT")
            ids = "SELECT max(id) FROM w.rocpd_string UNION ALL SELECT max(id) FROM w.rocpd_event"
            base += 2 * max(last for (last,) in db.execute(ids).fetchall()) + 2
            db.execute("DETACH w")


def write_nsys(_: Bench, databases: Sequence[Path], folder: Path) -> None:
    _write_database(folder / "report.sqlite", databases, NSYS_TABLES, NSYS_ROWS)


def write_rpd(_: Bench, databases: Sequence[Path], folder: Path) -> None:
    _write_database(folder / "trace.rpd", databases, RPD_TABLES, RPD_ROWS)


def write_kineto(bench: Bench, databases: Sequence[Path], folder: Path) -> None:
    script = folder / "script"
    with script.open("w") as file:
        file.write(RECORDS)
        for number, database in enumerate(databases):
            file.write(f"ATTACH '{database}' AS w;\n.output /dev/null\nPRAGMA w.mmap_size = 0x7fff0000;\n")
            file.write(f".output '{folder}/rank{number}.json'\n{';'.join(KINETO_LINES)};\nDETACH w;\n")
    bench.run("sqlite3", "-bail", ":memory:", f".read '{script}'")
    script.unlink()


WRITERS: dict[str, Callable[[Bench, Sequence[Path], Path], None]] = {
    "kineto": write_kineto,
    "nsys": write_nsys,
    "rpd": write_rpd,
}
