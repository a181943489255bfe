"""Measures weft against its targets. Ends with a failure if a command fails or loses events, not on a miss."""

import argparse
import importlib
import pkgutil
import sys
import tempfile
import time
from pathlib import Path
from types import ModuleType

from bench import topics
from bench.harness import BUILD, Bench, Row
from bench.process import BenchError

LINE = "  {:<58} {:>10} {:>16} {:>8}  {}"


def print_row(row: Row, trial: bool) -> None:
    verdict = "(trial)" if trial else "met" if row.met else "MISSED"
    print(LINE.format(row.work, row.measured, f"{row.value:.3g} {row.unit}", f"{row.target:g}", verdict), flush=True)


def load_topic(name: str) -> ModuleType:
    return importlib.import_module(f"{topics.__name__}.{name}")


def run_topic(name: str, trial: bool) -> list[Row]:
    topic = load_topic(name)
    print(f"\n{name}: {topic.__doc__}", flush=True)
    rows = []
    # The build folder is on a disk, which /tmp may not be.
    with tempfile.TemporaryDirectory(prefix="bench-", dir=BUILD) as folder:
        for row in topic.rows(Bench(Path(folder), trial)):
            print_row(row, trial)
            rows.append(row)
    return rows


def main() -> int:
    known = [module.name for module in pkgutil.iter_modules(topics.__path__)]
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"{', '.join(known)}; by default all but sweep")
    parser.add_argument(
        "--trial", action="store_true", help="one round at a hundredth of the size, to see that it runs"
    )
    options = parser.parse_args()
    if unknown := [name for name in options.topics if name not in known]:
        parser.error(f"there is no topic {unknown[0]}; choose from {', '.join(known)}")

    start, failed = time.monotonic(), 0
    rows: list[Row] = []
    print(LINE.format("", "measured", "result", "target", ""))
    for name in options.topics or [name for name in known if not hasattr(load_topic(name), "ONLY_ON_REQUEST")]:
        try:
            rows += run_topic(name, options.trial)
        except BenchError as error:
            print(f"  FAILED: {error}", flush=True)
            failed += 1
    met = sum(row.met for row in rows)
    tally = f"{len(rows)} rows ran" if options.trial else f"{met} targets met, {len(rows) - met} missed"
    print(f"\n{tally}; {failed} topics failed; {time.monotonic() - start:.0f} s")
    return 1 if failed else 0


sys.exit(main())
