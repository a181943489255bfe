"""Naming the places in a program that events come from."""

import os
import re
import shutil
import socket
from pathlib import Path

import pytest

from support import PROGRAMS, build, line_of, run, trace
from support.openmp import CLANG, ENVIRONMENT, GCC, events, plugin

OPTIONS = ("--ompt-trace", "parallel", "--openmp-runtime", "llvm")
PLUGIN_LINE = line_of("openmp_plugin.c", "plugin-region")


def regions():
    return [(event.function, event.line) for event in events("parallel_begin")]


def run_plugins(*paths, then=":", env=ENVIRONMENT):
    """`then` is a shell command that runs before the trace is written."""
    command = ("bash", "-c", f'(exec "$@"); {then}', "-", build("openmp_stories.c", compiler=CLANG), *paths)
    done = trace(*command, options=("--ompt-trace=parallel",), env=env)
    (database,) = Path().glob("out*.db")
    database.rename("out_results.db")
    return done


def offset_in(name, function):
    return int(re.fullmatch(rf"{re.escape(name)}\+(0x[0-9a-f]+)", function)[1], 16)


@pytest.mark.parametrize("compiler", [("clang++-19", *CLANG[1:]), ("g++", *GCC[1:])], ids=["clang", "gcc"])
def test_cpp_regions_go_by_the_function_that_they_were_written_in(compiler):
    trace(build("openmp_names.cpp", compiler=compiler), options=OPTIONS, env=ENVIRONMENT)
    assert set(regions()) == {
        ("physics::Grid<double>::relax", line_of("openmp_names.cpp", "in-method")),
        ("physics::Grid<double>::relax", line_of("openmp_names.cpp", "in-region")),
        ("physics::inlined", line_of("openmp_names.cpp", "in-inlined")),
    }


@pytest.mark.parametrize("flag", ["-gdwarf-4", "-gsplit-dwarf", "-no-pie"])
def test_code_in_a_task_goes_by_the_function_that_it_was_written_in(flag):
    run(*CLANG, flag, PROGRAMS / "openmp_constructs.c", "-o", "program")
    trace("./program", options=("--ompt-trace=mutex",), env=ENVIRONMENT)
    line = line_of("openmp_constructs.c", "in-a-task")
    assert [event.function for event in events("mutex_acquired") if event.line == line] == ["tasks"]


def test_libraries_that_take_turns_at_one_address_keep_their_names():
    """They are loaded by relative paths, and the program changes folder before it calls them."""
    first, other = (f"./{Path(shutil.copy(plugin(name), '.')).name}" for name in ("first", "other"))
    lines = run_plugins(first, first, other, first).stdout.splitlines()
    assert len(set(lines[1:])) == 1
    assert regions() == [(name, PLUGIN_LINE) for name in ("first", "first", "other", "first")]


def test_stripped_code_is_an_offset_that_addr2line_understands():
    run("strip", plugin("first"), "-o", "libbare.so")
    run_plugins("./libbare.so")
    ((function, line),) = regions()
    assert line is None
    answer = run("addr2line", "-f", "-e", plugin("first"), hex(offset_in("libbare.so", function))).stdout
    assert answer.startswith("first\n")


def test_without_lines_the_offset_goes_with_the_symbol():
    run("strip", "--strip-debug", plugin("first"), "-o", "libsymbols.so")
    run_plugins("./libsymbols.so")
    ((function, _),) = regions()
    assert re.fullmatch(r"first \(libsymbols\.so\+0x[0-9a-f]+\)", function)


def test_a_separate_debug_file_is_used():
    run("objcopy", "--only-keep-debug", plugin("first"), "first.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=first.debug", plugin("first"), "libbare.so")
    run_plugins("./libbare.so")
    assert regions() == [("first", PLUGIN_LINE)]


@pytest.mark.parametrize("flags", [(), ("-Wl,--build-id=none",)], ids=["build id", "no build id"])
def test_a_file_that_has_changed_or_gone_gives_no_name(flags):
    for name in ("kept", "changed", "gone", "pipe"):
        shutil.copy(plugin("first", *flags), f"{name}.so")
    os.utime("changed.so", (1, 1))
    then = f"cp {plugin('other', *flags)} changed.so; rm gone.so pipe.so; mkfifo pipe.so"
    run_plugins("./kept.so", "./changed.so", "./gone.so", "./pipe.so", then=then)
    kept, changed, gone, pipe = (function for function, _ in regions())
    assert kept == "first"
    assert offset_in("changed.so", changed) == offset_in("gone.so", gone) == offset_in("pipe.so", pipe)


def test_no_debuginfod_server_is_asked():
    run("strip", plugin("first"), "-o", "libbare.so")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        run_plugins("./libbare.so", env={"DEBUGINFOD_URLS": url, "DEBUGINFOD_TIMEOUT": 1})
        assert len(regions()) == 1
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
