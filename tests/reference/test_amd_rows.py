"""A trace of the simulated GPU holds the same kinds of rows, in the same form, as rocprofv3's of a real one."""

import json
import re

from support import ROOT, amd, query

REAL = sorted((ROOT.parent / "shared/data/public/rocm-learning").glob("*.db"))
TABLES = (
    *("info_node", "info_agent", "info_queue", "info_stream", "info_code_object", "info_kernel_symbol"),
    *("kernel_dispatch", "memory_copy", "memory_allocate"),
)


def form(value):
    """A JSON value with its keys in order, and types in place of all else. The real CPU has no links."""
    if isinstance(value, dict):
        return tuple((key, form(member)) for key, member in value.items() if key != "io_links" or value["type"] == 2)
    return frozenset(map(form, value)) if isinstance(value, list) else type(value).__name__


def forms(table, columns, database):
    def cell(value):
        return form(json.loads(value)) if isinstance(value, str) and value.startswith("{") else type(value).__name__

    return {tuple(map(cell, row)) for row in query(f"SELECT {columns} FROM rocpd_{table}", database=database)}


def spellings(sql, database):
    return {tuple(re.sub(r"0x[0-9a-f]+|\d+", "N", str(cell)) for cell in row) for row in query(sql, database=database)}


def test_rows_have_the_form_of_real_ones():
    amd.trace_on_gpus(amd.gpu_work(), "copies", 1, options=("--runtime-trace",))
    assert REAL
    for real in REAL:
        for table in TABLES:
            columns = ",".join(f'"{column[1]}"' for column in query(f"PRAGMA table_info(rocpd_{table})", database=real))
            theirs, ours = forms(table, columns, real), forms(table, columns, "out_results.db")
            assert ours, table
            assert theirs <= ours, table
        for sql in (
            "SELECT category, region, queue, stream, agent_type, stack_id = parent_stack_id, corr_id FROM kernels",
            "SELECT category, type, level, agent_type, queue_name, stream_name FROM memory_allocations",
            "SELECT category, name, src_agent_type, dst_agent_type, queue_name, region_name FROM memory_copies",
        ):
            assert spellings(sql, real) <= spellings(sql, "out_results.db"), sql
