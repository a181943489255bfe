"""NVTX with NVIDIA's headers, and the real NCCL."""

import random
import signal

import pytest

from support import ROCTX, ROOT, build, linked_to, nvidia, query, run, trace
from support.tools import find_tool

NCCL_CALLS = [("RCCL_API", "ncclCommSplit"), ("RCCL_API", "ncclAllReduce")]
UNFINISHED = "json_extract(extdata, '$.unfinished') IS NOT NULL"


def program():
    return build("nvtx_calls.c", *nvidia.headers(), *ROCTX, "-ldl")


def play(lines, **options):
    return trace(program(), "script", input="".join(f"{line}\n" for line in lines), **options)


def test_the_declarations_are_nvidias():
    run("cc", "-fsyntax-only", f"-I{ROOT}/src", *nvidia.headers(), ROOT / "tests/programs/nvtx_abi.c")


def test_every_kind_of_range_mark_and_name():
    trace(program())
    rows = query(
        "SELECT stack_id, json_extract(extdata, '$.message'), parent_stack_id FROM regions_and_samples ORDER BY 1"
    )
    names = {number: name for number, name, _ in rows}
    assert [(name, names.get(parent)) for _, name, parent in rows] == [
        ("outer", None),
        ("wide é世😀", "outer"),
        ("registered", "wide é世😀"),
        ("solver:step", "registered"),
        ("Ω:ω", "solver:step"),
        ("solver:" + "x" * 4999, "Ω:ω"),
        ("solver:started", "outer"),
        ("started wide", "outer"),
        ("solver:", "outer"),
        ("\ufffd!", "outer"),
        (None, "outer"),
        ("handed over", None),
        ("from the worker", None),
    ]
    assert query(f"SELECT name FROM regions WHERE {UNFINISHED}") == []
    assert sorted(query("SELECT name FROM threads")) == [("main",), ("wörker",)]


@pytest.mark.parametrize("pauses", [False, True])
def test_each_domain_has_a_stack_of_its_own(pauses):
    chance, stacks, is_on = random.Random(7), {"-": [], "a": [], "b": []}, True
    lines, results, steps = [], [], {}
    for step in range(30_000):
        domain = chance.choice(list(stacks))
        stack = stacks[domain]
        if pauses and chance.random() < 0.05:
            is_on = not is_on
            lines.append("resume" if is_on else "pause")
        if chance.random() < 0.47 and len(stack) < 40:
            lines.append(f"push {domain} {step}")
            results.append(len(stack))
            stack.append(f"{domain}:{step}".removeprefix("-:") if is_on else None)
            steps[stack[-1]] = [step, None]
        else:
            lines.append(f"pop {domain}")
            results.append(len(stack) - 1)
            steps.get(stack.pop() if stack else None, [0, 0])[1] = step
    steps.pop(None, None)

    assert [int(word) for word in play(lines).stdout.split()] == results
    ranges = query(f"SELECT name, start, end, {UNFINISHED} FROM regions WHERE name NOT LIKE 'roctx%'")
    assert {name: not unfinished for name, *_, unfinished in ranges} == {n: bool(s[1]) for n, s in steps.items()}
    moments = [pair for name, start, end, _ in ranges for pair in zip(steps[name], (start, end)) if pair[0] is not None]
    times = [time for _, time in sorted(moments)]
    assert times == sorted(times)


def test_nvidias_python_package():
    script = "import nvtx\nwith nvtx.annotate('outer'), nvtx.annotate('inner', domain='model', payload=3): pass"
    trace(find_tool("cuda/bin/python"), "-c", script)
    assert query("SELECT name FROM regions ORDER BY start") == [("outer",), ("model:inner",)]


def test_a_killed_program_keeps_what_had_ended_out_of_order():
    play(["push a first", "push b second", "pop a", "kill"], status=-signal.SIGKILL)
    assert sorted(query(f"SELECT name, {UNFINISHED} FROM regions")) == [("a:first", 0), ("b:second", 1)]


def test_another_profilers_nvtx_is_left_to_it():
    done = play(["push - mine", "pop -"], env={"NVTX_INJECTION64_PATH": "/opt/other/libinjection.so"})
    assert done.stdout.split() == ["-2", "-2"]  # NVTX's answer without a tool
    assert "NVTX is left to another profiler, /opt/other/libinjection.so; unset NVTX_INJECTION64_PATH" in done.stderr


@pytest.mark.parametrize("way", [(), ("past the wrappers",)])
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--runtime-trace"], [("MARKER_CORE_RANGE_API", "step"), *NCCL_CALLS]),
        (["--nccl-trace"], NCCL_CALLS),
        (["--marker-trace"], [("MARKER_CORE_RANGE_API", "step")]),
    ],
)
def test_a_call_of_the_real_nccl_is_recorded_once(way, options, expected):
    nccl = nvidia.package("nccl")
    flags = (f"-I{nccl}/include", *nvidia.headers(), *linked_to(nccl / "lib/libnccl.so.2"), "-ldl")
    trace(build("nccl_calls.c", *flags), *way, options=options)
    assert query(f"SELECT category, name FROM regions WHERE NOT {UNFINISHED} ORDER BY start") == expected
    has_arguments = not way and expected[-1][0] == "RCCL_API"
    assert query("SELECT value FROM region_args WHERE name = 'count'") == [("1000",)] * has_arguments
