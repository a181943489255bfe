"""package, merge and query on databases that rocprofv3 wrote, against their own stored views."""

import shutil
from collections import Counter
from pathlib import Path

import pytest

from support import COMPAT, ROOT, query, run
from support.commands import ask

DATABASES = sorted((ROOT.parent / "shared/data").rglob("*.db"))
ROCPD = COMPAT / "rocpd"
VIEWS = ["regions", "kernels", "memory_copies", "memory_allocations"]
SPANS = " UNION ALL ".join(f"SELECT guid, id, pid, tid, category, start, end, stack_id FROM {view}" for view in VIEWS)
WITH_EVENTS = [database for database in DATABASES if query(f"{SPANS} LIMIT 1", database=database)]


def stored(sql, databases):
    return Counter(row for database in databases for row in query(sql, database=database))


def test_a_package_and_its_merge_answer_as_the_databases_do():
    Path("in").mkdir()
    for number, database in enumerate(DATABASES):
        shutil.copyfile(database, f"in/out_{number}_results.db")
    run(ROCPD, "package", "--consolidate", "--copy", "-d", "in/all", "-i", "in/out*.db")
    run(ROCPD, "merge", "-d", "in", "-o", "merged_db", "-i", "in/all.rpdb")
    for sql in (SPANS, "SELECT id, type FROM rocpd_info_agent;"):
        expected = stored(sql, DATABASES)
        assert expected
        assert stored(sql, ["in/merged_db.db"]) == expected
        assert Counter(ask(sql, "-i", "in/all.rpdb")) == expected
        assert Counter(ask(sql, "-i", "in/merged_db.db")) == expected


@pytest.mark.parametrize("database", WITH_EVENTS, ids=lambda path: f"{path.parent.parent.name}-{path.stem}")
def test_a_window_by_percentage_keeps_what_sql_would(database):
    times = f"SELECT start, end FROM ({SPANS}) UNION ALL SELECT timestamp, timestamp FROM samples"
    ((first, last),) = query(f"SELECT min(start), max(end) FROM ({times})", database=database)
    middle = first + (last - first) // 2
    expected = stored(f"SELECT * FROM ({SPANS}) WHERE end >= {middle}", [database])
    assert expected
    assert Counter(ask(SPANS, database, "--start", "50%", "--inclusive", "false")) == expected
