"""For the tests of the commands that read traces."""

import csv
import json
from pathlib import Path

from . import weft


def ask(sql, *arguments, **options):
    """The rows that `weft query` finds, as tuples."""
    answer = Path("answer/rows.json")
    answer.unlink(missing_ok=True)
    weft("query", "--query", sql, "--format", "json", "-d", "answer", "-o", "rows", *arguments, **options)
    return [tuple(row.values()) for row in json.loads(answer.read_text())] if answer.exists() else []


def converted(*arguments, table="regions", **options):
    """The rows of one of the files that `weft convert -f csv` writes."""
    path = Path(f"converted/out_{table}_trace.csv")
    path.unlink(missing_ok=True)
    weft("convert", "-d", "converted", "-f", "csv", *arguments, **options)
    return list(csv.DictReader(path.read_text().splitlines())) if path.exists() else []


def snapshot(folder="."):
    return {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def refusal(*arguments, status, **options):
    """The one line that a failing command prints; it must leave every file as it was."""
    before = snapshot()
    done = weft(*arguments, status=status, **options)
    assert snapshot() == before
    (line,) = done.stderr.splitlines()
    assert line.startswith("weft: error: ")
    assert not done.stdout
    return line
