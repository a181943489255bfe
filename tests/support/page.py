"""The data in the page that `weft report` writes."""

import json
import re
from pathlib import Path
from typing import Any


def timeline_data(page: Path) -> Any:
    (data,) = re.findall(r'id="timeline-data">(.*?)</script>', page.read_text())
    return json.loads(data)


def events_on_timeline(page: Path) -> tuple[int, int]:
    """How many are drawn one by one, and how many are in aggregates."""
    data = timeline_data(page)
    single = sum(len(row) // 3 for track in data["tracks"] for row in track["rows"])
    return single, sum(sum(numbers[3::6]) for numbers in data["aggregates"])
