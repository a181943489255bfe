"""reading OTF2 archives, and converting thousands of ranks"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.arrivals import summarise
from bench.harness import MEMORY_TARGET_MB, MILLION, TENFOLD_TARGET, WEFT, Bench, Row, Yardstick
from tests.support.archives import otf2_program

EVENTS_PER_ROUND = 9
SUMMARY_TARGET = 2


def generate(bench: Bench, ranks: int, rounds: int) -> Path:
    folder = bench.fresh_folder(f"{ranks}-ranks")
    bench.run(otf2_program("otf2_job.c"), folder, ranks, rounds)
    return folder / "traces.otf2"


def summary_rows(bench: Bench, ranks: int, events: int) -> Iterator[Row]:
    rounds = max(bench.size(events) // EVENTS_PER_ROUND // ranks, 1)
    archive = generate(bench, ranks, rounds)
    summary = partial(summarise, bench, archive, ranks * (2 * rounds + 1))
    yardstick = Yardstick("otf2-print", "s", lambda: bench.run("otf2-print", "--silent", archive).seconds)
    work = f"summary of {events // MILLION} million events of {ranks} ranks"
    yield bench.compare(yardstick, {work: lambda: summary().seconds}).row(work, SUMMARY_TARGET)
    yield Row("  peak memory", summary().peak_mb, MEMORY_TARGET_MB, "MB")


def convert(bench: Bench, archive: Path, regions: int) -> float:
    seconds = bench.run(WEFT, "convert", "-f", "otf2", "-d", bench.fresh_folder(), archive).seconds
    (bench.folder / "out").rename(bench.fresh_folder("converted"))
    summarise(bench, bench.folder / "converted/out_results.otf2", regions)
    return seconds


def rows(bench: Bench) -> Iterator[Row]:
    yield from summary_rows(bench, 1, 10 * MILLION)
    yield from summary_rows(bench, 64, 10 * MILLION)
    rounds, many = 20, bench.size(4096)
    cases = {
        name: partial(convert, bench, generate(bench, ranks, rounds), ranks * (2 * rounds + 1))
        for name, ranks in (("few", many // 10), ("many", many))
    }
    medians = bench.medians(cases)
    growth = medians["many"] / medians["few"]
    yield Row(
        f"{many} ranks to one archive, over {many // 10}", growth, TENFOLD_TARGET, "times", f"{medians['many']:.3g} s"
    )
