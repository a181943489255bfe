"""OTF2 archives: one that is generated, and what otf2-print says of any."""

import re
from collections import namedtuple
from pathlib import Path

from . import build, run

Event = namedtuple("Event", "kind location time details")


def otf2_flags() -> list[str]:
    return run("pkg-config", "--cflags", "--libs", "otf2").stdout.split()


def otf2_program(source: str) -> Path:
    return build(source, *otf2_flags())


def generate(folder="job", ranks=2, rounds=2, *quirks):
    """See tests/programs/otf2_job.c."""
    run(otf2_program("otf2_job.c"), folder, ranks, rounds, *quirks)
    return Path(folder) / "traces.otf2"


def printed(archive, *options):
    return run("otf2-print", *options, archive).stdout


def events(archive):
    """With their times in nanoseconds, rounded down."""
    ticks_per_second = int(re.search(r"Ticks per Seconds: (\d+)", printed(archive, "-G")).group(1))
    lines = re.findall(r"^([A-Z][A-Z_0-9]+) +(\d+) +(\d+) *(.*)", printed(archive), re.MULTILINE)
    return [Event(kind, int(place), int(ticks) * 10**9 // ticks_per_second, rest) for kind, place, ticks, rest in lines]


def traffic(all_events):
    """MPI's events, without the numbers that an archive gives its definitions and the names of its locations."""
    return sorted(
        (event.kind, event.time, re.sub(r' \("[^"]*" <\d+>\)| <\d+>', "", event.details))
        for event in all_events
        if event.kind.startswith(("MPI_", "NON_BLOCKING_"))
    )
