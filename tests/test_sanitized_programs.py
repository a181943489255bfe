"""A program that was built with a sanitizer is traced, and gets the reports that it would get alone."""

import pytest

from support import ROCTX, build, openmp, run, scalar, trace

# CI sets these for weft's own sanitizers.
DEFAULTS = ("env", "-u", "UBSAN_OPTIONS", "-u", "TSAN_OPTIONS")
RANGES = 3 * 4 * 1501


def sanitized(compiler, sanitizer):
    return build(
        "sanitized.c", *ROCTX, compiler=(compiler, "-O1", "-g", "-pthread", "-D_GNU_SOURCE", f"-fsanitize={sanitizer}")
    )


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
@pytest.mark.parametrize(("sanitizer", "fault", "report"), [("address", "leak", "leaked"), ("thread", "race", "race")])
def test_only_its_own_faults_are_reported(compiler, sanitizer, fault, report):
    program = sanitized(compiler, sanitizer)
    for options in (("--runtime-trace",), ("--runtime-trace", "--keep-last", "16M")):
        assert "Sanitizer" not in trace(*DEFAULTS, program, options=options).stderr
        assert scalar("SELECT count(*) FROM regions") == RANGES
    alone = run(*DEFAULTS, program, fault, status=None)
    assert alone.returncode != 0
    assert report in trace(*DEFAULTS, program, fault, options=(), status=alone.returncode).stderr


def test_a_script_may_set_the_sanitizers_options_anew():
    trace("env", "ASAN_OPTIONS=detect_leaks=1", sanitized("gcc", "address"))
    assert scalar("SELECT count(*) FROM regions") == RANGES


def test_openmp_is_traced_without_a_leak():
    program = build("sanitized.c", *ROCTX, "-fsanitize=address", compiler=openmp.CLANG)
    trace(program, options=(), env=openmp.ENVIRONMENT)
    assert len(openmp.events("parallel_begin")) == 3


def test_thread_sanitizer_keeps_its_openmp_tool():
    program = build("sanitized.c", *ROCTX, "-fsanitize=thread", compiler=openmp.CLANG)
    env = {"LD_LIBRARY_PATH": openmp.LLVM_LIB, "TSAN_OPTIONS": "ignore_noninstrumented_modules=1"}
    assert "ThreadSanitizer needs Archer" in trace(program, options=(), env=env | openmp.ENVIRONMENT).stderr
    assert scalar("SELECT count(*) FROM regions") == RANGES
