"""Spans, as Perfetto's trace processor and libotf2 find them in weft's timelines."""

from collections import defaultdict, namedtuple
from pathlib import Path

import otf2

from . import perfetto

Span = namedtuple("Span", "category name start end track")

TRACK_NAME = """coalesce(track.name, (SELECT thread.name FROM thread_track JOIN thread USING (utid)
                                      WHERE thread_track.id = track.id))"""
SLICES = f"SELECT category, slice.name, ts, ts + dur, {TRACK_NAME} FROM slice JOIN track ON track.id = track_id"
COUNTERS = """SELECT name, ts, cast(value AS INT) FROM counter JOIN counter_track ON counter_track.id = track_id
              ORDER BY 1, 2, counter.id"""
ANNOTATIONS = """SELECT category, ts, substr(key, 7), display_value FROM slice JOIN args USING (arg_set_id)
                 WHERE key GLOB 'debug.*'"""
FLOWS = """SELECT source.name, source.ts, target.name, target.ts FROM flow
           JOIN slice source ON source.id = slice_out JOIN slice target ON target.id = slice_in"""


def perfetto_spans(trace="out_results.pftrace"):
    return [Span(*row) for row in perfetto.query(trace, SLICES)]


def annotations_by_slice(rows):
    """The rows of ANNOTATIONS, as a dictionary for each category and start."""
    result = defaultdict(dict)
    for category, start, key, value in rows:
        result[category, start][key] = value
    return dict(result)


def otf2_regions(archive="out_results.otf2"):
    """Each span with its attributes. Regions must nest, and each location must state its true number of events."""
    regions, stacks, counts = [], defaultdict(list), defaultdict(int)
    with otf2.reader.open(str(Path(archive))) as trace:
        clock = trace.definitions.clock_properties
        for location, event in trace.events:
            assert clock.global_offset <= event.time <= clock.global_offset + clock.trace_length
            counts[location] += 1
            if isinstance(event, otf2.events.Enter):
                stacks[location].append(event)
                continue
            enter = stacks[location].pop()
            assert enter.region is event.region and enter.time <= event.time
            attributes = {key.name: value for key, value in enter.attributes.items()}
            span = Span(attributes.pop("category"), event.region.name, enter.time, event.time, location.name)
            regions.append((span, attributes))
        assert not any(stacks.values())
        assert all(location.number_of_events == counts[location] for location in trace.definitions.locations)
    return regions


def otf2_spans(archive="out_results.otf2"):
    return [span for span, _ in otf2_regions(archive)]
