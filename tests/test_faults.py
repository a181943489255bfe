"""Each command meets each fault at a few seeded points, or with WEFT_FAULTS=all at every one."""

import os
import random
import shutil
import signal
from contextlib import ExitStack
from pathlib import Path

import pytest

from support import trace, weft
from support.databases import make_database
from support.faults import FAULTS, Story
from support.jobs import job, puppet

FORMATS = ("-f", "rocpd", "csv", "json", "pftrace", "otf2")
INTO_OUT = ("-d", "out", "-o", "out")
WORK = "ranges 3000 fork range child end reap"
RECOVER = (("recover", "out"),)


def make_inputs(count=300):
    for number in (1, 2):
        ranges = [("step", 10 * i, 10 * i + 5) for i in range(10, count)]
        make_database(f"in/{number}.db", number, ranges=ranges, kernels=[("gemm", 700, 800, "")], rank=number)


def restoring(folder):
    Path(folder).rename("pristine")
    return lambda: (shutil.rmtree(folder, ignore_errors=True), shutil.copytree("pristine", folder))


def tracing(_, env=None):
    command = ("--marker-trace", *FORMATS, *INTO_OUT, "--", *puppet(f"{WORK} say fine exit 3"))
    return Story(command, lambda: Path("out").mkdir(), RECOVER, status=3, says="fine", env=env)


def tracing_apart(stack):
    return tracing(stack, {"ROCPROF_TMPDIR": "node"})


def recovering(_, formats=FORMATS):
    command = [*puppet(f"{WORK} exec sh -c"), "kill -9 0"]
    trace(*command, options=("--marker-trace", *formats, "-d", "out"), status=-signal.SIGKILL, start_new_session=True)
    return Story(RECOVER[0], restoring("out"), RECOVER)


def snapshotting(stack):
    server = stack.enter_context(
        job(puppet("ranges 3000 say ready echo"), ("--marker-trace", "--keep-last", "1M", "-d", "server"))
    )
    server.line()
    command = ("snapshot", server.pid, "-f", "rocpd", "csv", *INTO_OUT)

    def prepare():
        for mark in Path("server").rglob("used-*"):
            mark.unlink()
        Path("out").mkdir()

    return Story(command, prepare, RECOVER, may_give_up=True)


def converting(_):
    make_inputs()
    return Story(("convert", *FORMATS, *INTO_OUT, "in"))


def converting_again(_):
    make_inputs()
    command = ("convert", "-f", "csv", "otf2", *INTO_OUT, "in")
    weft(*command)
    return Story(command, restoring("out"))


def spilling(_):
    trace(*puppet("push outer ranges 150000"))
    return Story(("convert", "-f", "pftrace", *INTO_OUT, "out_results.db"))


def reading(input_format):
    def story(_):
        make_inputs()
        weft("convert", "-f", input_format, "-d", "other", "in")
        return Story(("convert", "-f", "csv", *INTO_OUT, "other"))

    return story


def reporting(*command):
    def story(_):
        make_inputs()
        return Story((*command, *INTO_OUT, "in"))

    return story


def packaging(_):
    make_inputs()
    return Story(("package", "--copy", "-d", "out/job", "in"))


STORIES = {
    "trace": tracing,
    "trace-apart": tracing_apart,
    "recover": recovering,
    "snapshot": snapshotting,
    "convert": converting,
    "convert-again": converting_again,
    "spill": spilling,
    **{f"from-{name}": reading(name) for name in ("csv", "json", "otf2")},
    "merge": reporting("merge"),
    "report": reporting("report"),
    "summary": reporting("summary", "-f", "csv"),
    "query": reporting("query", "--format", "csv", "--query", "SELECT * FROM regions"),
    "package": packaging,
}
EVERYWHERE = os.environ.get("WEFT_FAULTS") == "all"


def cases():
    for name in STORIES:
        count = len(FAULTS) if EVERYWHERE or name == "trace-apart" else 4 if name in ("recover", "convert") else 1
        yield from ((name, fault) for fault in random.Random(name).sample(FAULTS, count))


@pytest.mark.parametrize(("name", "fault"), list(cases()))
def test_a_fault_loses_nothing_and_running_again_finishes_the_job(name, fault):
    with ExitStack() as stack:
        story = STORIES[name](stack)
        points = story.rehearse(fault)
        for point in points if EVERYWHERE else random.Random(name + fault).sample(points, min(len(points), 1)):
            story.check(fault, point)


@pytest.mark.parametrize("fault", ["unreadable", "descriptors-once"])
def test_a_spool_that_cannot_be_read_just_now_is_not_taken_for_damaged(fault):
    story = recovering(None, ("-f", "csv"))
    for point in story.rehearse(fault):
        story.check(fault, point)


def test_a_run_that_is_killed_while_it_makes_its_spool_leaves_nothing_for_good():
    story = tracing_apart(None)
    for point in story.rehearse("kill")[:24]:
        story.check("kill", point)


def test_a_limit_on_file_size_is_an_error_and_not_a_signal():
    story = converting(None)
    done = story.attempt("fsize", 4096)
    assert (done.returncode, done.stderr.count("\n"), os.listdir("out")) == (1, 1, [])
