"""Traced calls: programs that make them of a stand-in runtime, and what a database says of them."""

import json
from collections import namedtuple

from . import PROGRAMS, build, linked_to, query

Call = namedtuple("Call", "name arguments result details")


def stand_in(name="libamdhip64.so.7", copy=1, versioned=True):
    versions = (f"-Wl,--version-script={PROGRAMS}/calls/versions.map",) if versioned else ()
    return build("calls/stand_in.c", "-shared", "-fPIC", f"-DCOPY={copy}", f"-Wl,-soname,{name}", *versions, name=name)


def caller(**options):
    return build("calls/caller.c", *linked_to(stand_in(**options)))


def plugin(*flags):
    return build("calls/plugin.c", "-shared", "-fPIC", *flags, name="plugin.so")


def calls(database="out_results.db"):
    """In order of their start. `details` has the site, the stream and the event's extdata."""
    arguments = {}
    for event, name, value in query("SELECT event_id, name, value FROM rocpd_arg ORDER BY position", database=database):
        arguments.setdefault(event, {})[name] = value
    found = []
    for event, name, *objects in query(
        "SELECT r.event_id, s.string, r.extdata, e.extdata, e.line_info FROM rocpd_region r"
        " JOIN rocpd_string s ON s.id = r.name_id JOIN rocpd_event e ON e.id = r.event_id ORDER BY e.stack_id",
        database=database,
    ):
        details = {key: value for text in objects for key, value in json.loads(text).items()}
        found.append(Call(name, arguments.get(event, {}), details.pop("result", None), details))
    return found


def named(name, database="out_results.db"):
    return [call for call in calls(database) if call.name == name]
