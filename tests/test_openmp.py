"""OpenMP on the host, with LLVM's real runtime."""

import signal
from collections import Counter
from pathlib import Path

import pytest

from support import PROGRAMS, ROCTX, build, line_of, run, trace, weft
from support.openmp import CLANG, ENVIRONMENT, GCC, LIBRARY, events

CATEGORIES = {
    "thread": "thread_begin thread_end",
    "parallel": "parallel_begin parallel_end implicit_task work masked reduction dispatch",
    "task": "task_create task_schedule dependences task_dependence",
    "sync": "sync_region sync_region_wait flush cancel",
    "mutex": "mutex_acquire mutex_acquired mutex_released lock_init lock_destroy nest_lock",
    "error": "error",
}
# The default way to combine a small team's results is by atomic operations, which the runtime does not report.
CONSTRUCTS_ENVIRONMENT = ENVIRONMENT | {"KMP_FORCE_REDUCTION": "critical"}


def names_of(*categories):
    return {f"omp_{name}" for category in categories for name in CATEGORIES[category].split()}


def trace_constructs(*options, compiler=CLANG):
    done = trace(build("openmp_constructs.c", compiler=compiler), options=options, env=CONSTRUCTS_ENVIRONMENT)
    assert done.stdout == "44850 6 3\n"
    return done


def tell(*steps, options=("--ompt-trace",), env=ENVIRONMENT, **run_options):
    return trace(build("openmp_stories.c", compiler=CLANG), *steps, options=options, env=env, **run_options)


def assert_nested_and_finished(all_events):
    assert all_events
    assert not [event for event in all_events if event.unfinished]
    by_id = {event.id: event for event in all_events}
    assert len(by_id) == len(all_events)
    for event in all_events:
        if parent := by_id.get(event.parent):
            assert parent.tid == event.tid
            assert parent.start <= event.start <= event.end <= parent.end


def test_every_host_callback_arrives():
    trace_constructs("--ompt-trace")
    counts = Counter(event.name for event in events())
    assert set(counts) == names_of(*CATEGORIES)
    assert counts["omp_parallel_begin"] == counts["omp_parallel_end"] == 3
    assert counts["omp_implicit_task"] == 9
    assert counts["omp_thread_begin"] == counts["omp_thread_end"] == 3
    assert counts["omp_task_create"] == counts["omp_nest_lock"] == 2
    assert counts["omp_masked"] == counts["omp_error"] == 1
    assert_nested_and_finished(events())


@pytest.mark.parametrize("category", CATEGORIES)
def test_a_category_gives_its_events_and_no_others(category):
    trace_constructs("--ompt-trace", category)
    assert {event.name for event in events()} == names_of(category)
    assert_nested_and_finished(events())


def test_a_bare_run_summarises_each_loop_and_leaves_out_the_frequent_events():
    done = weft("-o", "out", "--", build("openmp_constructs.c", compiler=CLANG), env=CONSTRUCTS_ENVIRONMENT)
    assert {event.name for event in events()} == names_of("thread", "parallel", "sync", "error") - {"omp_dispatch"}
    for mark in ("loops-region", "first-loop", "second-loop"):
        assert f"loops (openmp_constructs.c:{line_of('openmp_constructs.c', mark)})" in done.stderr


def test_each_thread_says_which_construct_it_is_in():
    trace_constructs("--ompt-trace")

    def threads(name, mark, function):
        place = (function, str(PROGRAMS / "openmp_constructs.c"), line_of("openmp_constructs.c", mark))
        return len({event.tid for event in events(name) if (event.function, event.file, event.line) == place})

    assert threads("implicit_task", "loops-region", "loops") == 3
    assert threads("implicit_task", "tasks-region", "tasks") == 3
    assert threads("sync_region_wait", "tasks-region", "tasks") == 3
    assert threads("work", "first-loop", "loops") == threads("work", "second-loop", "loops") == 3
    assert threads("task_schedule", "first-task", "tasks") == 1
    assert threads("mutex_acquired", "in-a-task", "tasks") == 1
    assert {event.name for event in events() if not event.function} == names_of("thread")


@pytest.mark.parametrize("compiler", [CLANG, GCC], ids=["clang", "gcc"])
def test_a_construct_that_reports_no_end_is_over_by_the_next_barrier(compiler):
    """Such are a cancelled loop, and GCC's `single`."""
    trace_constructs("--ompt-trace", "parallel", "sync", "--openmp-runtime", "llvm", compiler=compiler)
    names = {event.id: event.name for event in events()}
    assert {names[event.parent] for event in events("work")} == {"omp_implicit_task"}
    # The one that is left is the taskwait.
    assert [names[event.parent] for event in events("sync_region")].count("omp_work") == 1
    assert_nested_and_finished(events())


@pytest.mark.parametrize(("ending", "status"), [("1", 0), ("_exit", 0), ("kill", -signal.SIGKILL)])
def test_a_workers_idle_time_belongs_to_no_region(ending, status):
    tell("4", "sleep", "2", "sleep", "3", "sleep", ending, status=status)
    regions = [(begin.start, end.start) for begin, end in zip(events("parallel_begin"), events("parallel_end"))]
    for event in events("implicit_task") + events("sync_region%"):
        assert any(start <= event.start and event.end <= end for start, end in regions)
    assert len(events("implicit_task")) == 9 + (ending == "1")
    assert_nested_and_finished(events())


def test_idle_time_is_left_out_when_only_barriers_are_traced():
    tell("3", "sleep", "3", "sleep", "kill", options=("--ompt-trace=sync",), status=-signal.SIGKILL)
    barriers = events("sync_region")
    assert len(barriers) == 6
    assert max(event.end for event in barriers[:3]) + 100_000_000 <= barriers[3].start
    assert {event.function for event in barriers} == {"region"}
    assert_nested_and_finished(events())


def test_a_region_is_whole_if_recording_pauses_inside_it():
    program = build("openmp_stories.c", "-Wl,--no-as-needed", *ROCTX, compiler=CLANG)
    steps = ("3", "resume", "3pause", "sleep", "3", "resume", "2")
    trace(program, *steps, options=("--ompt-trace", "--selected-regions"), env=ENVIRONMENT)
    tasks = events("implicit_task")
    assert len(tasks) == 5
    assert max(event.end for event in tasks[:3]) + 100_000_000 <= tasks[3].start


def test_the_region_that_the_program_died_in_is_unfinished():
    tell("3", "2die", status=-signal.SIGKILL)
    tasks = events("implicit_task")
    assert [event.unfinished for event in tasks] == [False] * 3 + [True] * 2
    assert {event.line for event in tasks} == {line_of("openmp_stories.c", "the-region")}


def test_nested_teams_and_deep_tasks():
    assert tell("nested", "deep").stdout == "8\n16\n"
    assert len(events("implicit_task")) == 2 + 4 + 8 + 2
    assert len(events("task_create")) == 16
    assert_nested_and_finished(events())


def test_a_taskgroup_ends_before_what_follows_it():
    tell("group", "2")
    assert events("sync_region")[0].end < events("parallel_begin")[0].start


def test_a_forked_child_names_its_regions_too():
    tell("2", "fork", "3")
    tasks = [events("implicit_task", database=path) for path in Path().glob("out*.db")]
    assert sorted(map(len, tasks)) == [2, 3]
    assert {event.function for event in tasks[0] + tasks[1]} == {"region"}


def users_tool():
    return build("openmp_tool.c", *LIBRARY, compiler=CLANG, name="libtool.so")


@pytest.mark.parametrize("option", ["--marker-trace", "--kernel-trace"])
def test_a_users_tool_runs_when_openmp_is_not_traced(option):
    named = tell("2", options=(option,), env={"OMP_TOOL_LIBRARIES": users_tool()})
    program = build("openmp_stories.c", "-Wl,--no-as-needed", users_tool(), compiler=CLANG)
    assert named.stdout == trace(program, "2", options=(option,)).stdout == run(program, "2").stdout != ""


def test_the_user_is_told_when_two_tools_compete():
    assert "OMP_TOOL_LIBRARIES was not loaded" in tell("2", env={"OMP_TOOL_LIBRARIES": users_tool()}).stderr
    assert events("implicit_task")
    assert "OMP_TOOL is set to disabled" in tell("2", env={"OMP_TOOL": "disabled"}).stderr
    done = trace(build("openmp_stories.c", PROGRAMS / "openmp_tool.c", compiler=CLANG), "2", options=("--ompt-trace",))
    assert "has an ompt_start_tool of its own" in done.stderr
    assert done.stdout == "the user's tool runs\n"
