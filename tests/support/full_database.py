"""A rocpd database with a row of every kind, whose ids differ from the pids, tids and indexes that they stand for."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

from . import weft
from .databases import make_database

ROWS = r"""
info_node (id, hash, machine_id, system_name, hostname, release, version, hardware_name, domain_name)
    VALUES (3, 99, 'machine', 'Linux', 'host', '6.1', '#1', 'x86_64', '(none)');
info_process (id, nid, ppid, pid, init, fini, start, end, command, environment, extdata)
    VALUES (5, 3, 1, 700, 10, 9000, 10, 9000, './app -n 2', '{"PMI_RANK":"6"}', '{"output_file":"out"}');
info_thread (id, nid, ppid, pid, tid, name, start, end)
    VALUES (1, 3, 1, 5, 700, NULL, NULL, NULL), (2, 3, 1, 5, 701, 'it''s "io"', 20, 8000);
info_agent (id, nid, pid, type, absolute_index, logical_index, type_index, uuid, name, product_name, user_name)
    VALUES (21, 3, 5, 'CPU', 0, 0, 0, 0, 'cpu', 'EPYC', 'EPYC'), (22, 3, 5, 'GPU', 4, 1, 0, 7, 'gfx942', 'MI', 'left');
info_queue (id, nid, pid, name) VALUES (0, 3, 5, 'Default Queue'), (31, 3, 5, 'Queue 0');
info_stream (id, nid, pid, name, extdata)
    VALUES (0, 3, 5, 'Default Stream', '{}'), (41, 3, 5, 'uploads', '{"default_name":"Stream 0"}');
info_code_object (id, nid, pid, agent_id, uri, load_base, load_size, load_delta, extdata)
    VALUES (2, 3, 5, 22, 'memory://1', 4096, 512, -8, '{"size":88,"storage_type":2,"memory_base":64,"memory_size":32}');
info_kernel_symbol (id, nid, pid, code_object_id, kernel_name, display_name, kernel_object, kernarg_segment_size,
    kernarg_segment_alignment, group_segment_size, private_segment_size, sgpr_count, arch_vgpr_count, accum_vgpr_count,
    extdata)
    VALUES (9, 3, 5, 2, '_Z4axpyPf.kd', 'axpy(float*)', 8192, 8, 16, 256, 24, 32, 40, 48,
    '{"size":88,"kernel_id":9,"kernel_code_entry_byte_offset":-64,"kernel_address":{"handle":8128},' ||
    '"formatted_kernel_name":"axpy(float*)","demangled_kernel_name":"axpy(float*)","truncated_kernel_name":"axpy"}');
info_pmc (id, nid, pid, agent_id, target_arch, name, symbol, description, component, value_type, block, expression,
    is_constant, is_derived)
    VALUES (77, 3, 5, 22, 'GPU', 'SQ_WAVES', 'SQ_WAVES', 'waves', 'rocm', 'ABS', 'SQ', '', 0, 0);
string (id, string) VALUES (50, ''), (51, 'MARKER_CORE_RANGE_API'), (52, 'HIP_RUNTIME_API_EXT'), (53, 'OMPT'),
    (54, 'KERNEL_DISPATCH'), (55, 'MEMORY_COPY'), (56, 'MEMORY_ALLOCATION'), (57, 'SCRATCH_MEMORY'), (58, 'HIP_GRAPH'),
    (59, 'step "1"' || char(10) || '%s'), (60, 'hipLaunchKernel'), (61, 'omp_parallel'), (62, 'omp_thread_begin'),
    (63, 'MEMORY_COPY_HOST_TO_DEVICE'), (64, 'my_runtime');
event (id, category_id, stack_id, parent_stack_id, correlation_id, call_stack, line_info, extdata) VALUES
    (19, 51, 1, 0, 0, '{}', '{}',
        '{"message":"step \"1\"\n%s","operation":"roctxProcessRangeA","unfinished":true}'),
    (18, 52, 2, 1, 0, '{}', '{}', '{}'),
    (17, 53, 3, 1, 0, '{}', '{"function":"main","file":"/src/a.c","line":12}', '{}'),
    (16, 53, 4, 0, 0, '{}', '{}', '{}'),
    (15, 51, 5, 1, 0, '{}', '{}', '{"message":"café"}'),
    (14, 54, 2, 2, 1, '{}', '{}', '{}'),
    (13, 55, 6, 6, 0, '{}', '{}', '{}'),
    (12, 56, 7, 1, 0, '{}', '{}', '{}'),
    (11, 57, 8, 1, 0, '{}', '{}', '{}'),
    (10, 58, 9, 9, 0, '{}', '{}', '{}'),
    (9, 64, 10, 0, 0, '{"frames":["f"]}', '{"pc":16}', '{"kfd":{"address":1,"list":[1.5,null]},"ok":false,"s":"t"}'),
    (8, 51, 11, 0, 0, '{}', '{}', '{}'),
    (7, 51, 12, 0, 0, '{}', '{}', '{}');
region (nid, pid, tid, start, end, name_id, event_id, extdata) VALUES
    (3, 5, 1, 100, 9000, 59, 19, '{}'), (3, 5, 1, 200, 300, 60, 18, '{"result":2,"stream_id":41}'),
    (3, 5, 2, 400, 400, 61, 17, '{}'), (3, 5, 2, 9007199254740993, 9007199254740995, 64, 9, '{}'),
    (3, 5, 1, 410, 420, 50, 8, '{}');
track (id, nid, pid, tid, name_id) VALUES (8, 3, 5, 2, 62), (9, 3, 5, 1, 51);
sample (id, track_id, timestamp, event_id) VALUES (1, 8, 350, 16), (2, 9, 500, 15), (3, 9, 510, 7);
arg (event_id, position, type, name, value, extdata)
    VALUES (18, 0, 'dim3', 'grid', '{z=1, y=1, x=4}', '{}'),
    (18, 1, 'hipStream_t', 'stream', '0x10', '{"stream_id":41}');
kernel_dispatch (nid, pid, tid, agent_id, kernel_id, dispatch_id, queue_id, stream_id, start, end,
    private_segment_size, group_segment_size, workgroup_size_x, workgroup_size_y, workgroup_size_z,
    grid_size_x, grid_size_y, grid_size_z, graph_exec_id, graph_node_id, region_name_id, event_id)
    VALUES (3, 5, 1, 22, 9, 1, 31, 41, 1000, 4000, 16, 1024, 2, 3, 5, 20, 30, 50, 1, 2, 59, 14);
pmc_event (event_id, pmc_id, value, xcc, shader_engine, instance)
    VALUES (14, 77, 1.5, 0, 1, 2), (14, 77, 2.25, NULL, NULL, NULL);
memory_copy (nid, pid, tid, start, end, name_id, dst_agent_id, dst_address, src_agent_id, src_address, size, stream_id,
    graph_exec_id, graph_node_id, event_id)
    VALUES (3, 5, 2, 4000, 5000, 63, 22, 4096, 21, 8192, 1 << 40, 41, 1, 3, 13);
memory_allocate (nid, pid, tid, agent_id, type, level, start, end, address, size, queue_id, stream_id, event_id,
    extdata)
    VALUES (3, 5, 1, NULL, 'FREE', 'VIRTUAL', 600, 650, -16, 0, 0, 0, 12, '{}'),
    (3, 5, 1, 22, 'RECLAIM', 'SCRATCH', 700, 750, 0, 64, 31, 0, 11, '{"flags":"2"}');
graph_launch (nid, pid, tid, agent_id, queue_id, start, end, graph_exec_id, kernel_dispatch_count, event_id)
    VALUES (3, 5, 1, 22, 31, 800, 900, 1, 1, 10);
"""


def change(path, script):
    """Runs SQL in which @region stands for the table behind the view rocpd_region, and so on."""
    with closing(sqlite3.connect(path)) as db:
        (uuid,) = db.execute("SELECT value FROM rocpd_metadata WHERE tag = 'uuid'").fetchone()
        db.executescript("PRAGMA synchronous = OFF;" + re.sub(r"@(\w+)", rf"rocpd_\1{uuid}", script))


def make_full_database(path, number=1):
    """The tables and views are those that weft writes."""
    weft("convert", "-f", "rocpd", "-d", "blank", make_database(f"blank/{number}.db", number))
    Path("blank/out_results.db").rename(path)
    inserts = ROWS.strip().split(";\n")
    change(path, "".join(f"DELETE FROM @{insert.split()[0]}; INSERT INTO @{insert};" for insert in inserts))
    with closing(sqlite3.connect(path)) as db, db:
        for (table,) in db.execute("SELECT name FROM sqlite_master WHERE name GLOB 'weft_process_*'").fetchall():
            db.execute(f"DELETE FROM {table}")
    return path
