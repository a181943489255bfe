"""How calls reach the wrappers and the runtime behind them, and what the trace keeps. The runtime is a stand-in."""

import hashlib
import os
import random
import re
import shutil
import sys
from pathlib import Path

import pytest

from support import BUILD, ROOT, build, linked_to, nvidia, run, trace, weft
from support.calls import caller, calls, named, plugin, stand_in
from support.damage import survive
from support.spools import chunk_offsets, overwrite

HIP = ("--hip-trace",)
RCCL = ("--rccl-trace",)


def python(script, *arguments, options=HIP, **run_options):
    """Traces it, and returns the words that it printed."""
    command = (sys.executable, "-S", "-c", "import ctypes, os, sys\n" + script, *arguments)
    return trace(*command, options=options, **run_options).stdout.split()


@pytest.mark.parametrize("way", ["versioned", "unversioned", "dlsym"])
def test_every_kind_of_argument_reaches_the_runtime_and_the_trace(way):
    command = (caller(versioned=way != "unversioned"), "everything", int(way == "dlsym"))
    assert trace(*command, options=HIP).stdout == run(*command).stdout

    launch, memset, ipc, clamp, prefetch, channel, odd, long, null, *rest = calls()
    assert list(launch.arguments.values()) == [
        *("0x10", "{z=3, y=2, x=1}", "{z=4000000000, y=5, x=4}", "(null)", str(1 << 40), "0x20")
    ]
    assert list(memset.arguments.values()) == [
        *("{ysize=8, xsize=7, pitch=6, ptr=0x30}", "-9", "{depth=12, height=11, width=10}", "0")
    ]
    assert (launch.result, memset.result) == (0, 1054)
    assert re.fullmatch(r"0x40 0x\w{12,16} 13", " ".join(ipc.arguments.values()))
    assert list(clamp.arguments.values()) == ["(null)", "0.5", "-2.25"]
    assert list(prefetch.arguments.values()) == ["0", "14", "{id=-1, type=1}", "15", "0x20"]
    assert launch.details["stream_id"] == prefetch.details["stream_id"] != memset.details["stream_id"]
    assert channel.arguments == {"x": "16", "y": "17", "z": "18", "w": "19", "f": "2"}
    assert odd.arguments["kname"].startswith('it\'s "%s"\n')
    assert (long.arguments["kname"], null.arguments["kname"]) == ("k" * 69999, "(null)")
    # hipInit() calls hipGetDevice(), once by a jump. Those are not the program's calls.
    assert [call.name for call in rest] == ["hipGetErrorName", "hipInit", "hipInit"]


@pytest.mark.parametrize("options", [("--marker-trace",), ("--kernel-trace",), ("--hip-trace", "--selected-regions")])
def test_calls_that_are_not_asked_for_are_only_passed_on(options):
    done = trace(caller(), "everything", options=options)
    assert done.stdout == run(caller(), "everything").stdout
    assert not Path("out_results.db").exists() or calls() == []


def copied(call):
    return " ".join(call.arguments[name] for name in ("dst", "src", "sizeBytes", "stream"))


def test_a_killed_program_keeps_the_exact_arguments_and_results_of_many_similar_calls():
    done = trace(caller(), "nest", 30_000, options=HIP, status=-9)
    found = calls()
    outer, copies = found[:8], found[8:]
    assert [call.arguments["userData"] for call in outer] == ["0"] * 7 + [hex(30_000)]
    assert [call.result for call in outer] == [0] * 7 + [None]
    assert outer[-1].details["unfinished"]
    assert [copied(call) for call in copies] == done.stdout.splitlines()
    assert all(call.result == int(call.arguments["sizeBytes"]) for call in copies)
    assert [call.arguments["kind"] for call in copies] == ["DeviceToHost", "HostToDevice", "HostToDevice"] * 10_000


def test_calls_after_a_damaged_chunk_decode_alone_and_scrambled_ones_crash_nothing():
    done = trace(caller(), "nest", 3000, options=HIP, env={"KILL_ALL": 1}, status=-9, start_new_session=True)
    (path,) = Path().rglob("*.spool")
    offsets = list(chunk_offsets(path))
    os.truncate(path, offsets[-1])
    spool = shutil.copytree(path.parent, "kept")
    overwrite(path, offsets[1], b"nonsense")  # the thread's first chunk, after that of the definitions
    assert "damaged" in weft("recover", ".").stderr
    outer, *copies = calls()
    assert (outer.name, outer.arguments["userData"]) == ("hipLaunchHostFunc", hex(3000))
    assert len(copies) > 2000
    assert [copied(call) for call in copies] == done.stdout.splitlines()[-len(copies) :]

    generator = random.Random(1)
    for _ in range(15):
        shutil.copytree(spool, path.parent, dirs_exist_ok=True)
        for start in offsets[:-1]:
            overwrite(path, start + 64 + generator.randrange(3000), generator.randbytes(4))
        survive("recover", path.parent)


def test_a_function_from_the_global_scope_is_traced_and_one_that_the_runtime_lacks_is_not_found():
    assert trace(caller(), "look-up", options=HIP).stdout.split() == ["0", "0"]
    assert [call.name for call in calls()] == ["hipGetDevice"]


def test_without_a_runtime_nothing_is_found_and_calls_fail_as_the_api_says():
    script = """
print(hasattr(ctypes.CDLL(None), "hipInit"), hasattr(ctypes.CDLL(None), "ncclGetVersion"))
plugin = ctypes.CDLL(sys.argv[1])
plugin.name_error.restype = ctypes.c_char_p
print(plugin.has_optional_functions(), plugin.by_call(), plugin.reduce(), bool(plugin.name_error()))
print(ctypes.CDLL(sys.argv[2]).has_optional_functions(), plugin.by_call())
"""
    assert python(script, plugin(), two_plugins()[0]) == ["False", "False", "0", "-100", "2", "True", "11", "1"]


TWO_COPIES = """
def ask(function):
    device = ctypes.c_int()
    function(ctypes.byref(device))
    return device.value
flags = int(sys.argv[1])
loaded = []
for path in sys.argv[2:]:
    loaded.append(ctypes.CDLL(path, flags))
    print(*(f"{plugin.by_call()}{ask(plugin.by_jump)}{ask(plugin.hipGetDevice)}" for plugin in loaded))
"""


def two_plugins(*flags):
    return [plugin(*flags, *linked_to(stand_in(f"libamdhip64-{copy}abc.so.7", copy))) for copy in (1, 2)]


@pytest.mark.parametrize("flags", [(), ("-fno-plt", "-Wl,-z,now,-z,relro")])
@pytest.mark.parametrize("options", [HIP, ("--marker-trace",)])
def test_each_wheel_reaches_its_own_copy_of_the_runtime(flags, options):
    assert python(TWO_COPIES, 0, *two_plugins(*flags), options=options) == ["111", "111", "222"]
    assert options != HIP or len(named("hipGetDevice")) == 9


def test_a_global_copy_comes_before_a_wheels_own_as_it_does_untraced():
    assert python(TWO_COPIES, 0x100, *two_plugins()) == ["111", "111", "112"]


def test_a_child_that_is_not_traced_reaches_the_right_copies_too():
    command = ("env", "-u", "WEFT_SPOOL", sys.executable, "-Sc", "import ctypes, sys\n" + TWO_COPIES, 0, *two_plugins())
    assert trace(*command, options=HIP).stdout.split() == ["111", "111", "222"]


def test_a_runtime_may_be_unloaded_and_another_loaded():
    script = """
import _ctypes
for path in sys.argv[1:]:
    plugin, device = ctypes.CDLL(path), ctypes.c_int()
    plugin.by_jump(ctypes.byref(device))
    copies = {line.split()[-1] for line in open("/proc/self/maps") if "amdhip64" in line}
    print(plugin.by_call(), device.value, len(copies))
    _ctypes.dlclose(plugin._handle)
"""
    assert python(script, *two_plugins(), *two_plugins()) == list("111221111221")


def test_another_tool_that_wraps_the_same_function_still_sees_it(tmp_path):
    source = tmp_path / "tool.c"
    source.write_text("int hipGetDevice(int *device) { *device = 42; return 0; }")
    tool, script = build(source, "-shared", "-fPIC"), "print(ctypes.CDLL(sys.argv[1]).by_call())"
    env = {"LD_PRELOAD": tool, "ASAN_OPTIONS": "verify_asan_link_order=0"}
    assert python(script, two_plugins()[0], env=env) == ["42"]
    assert len(named("hipGetDevice")) == 1

    lazily = "print(ctypes.CDLL(None).dlopen(sys.argv[1].encode(), os.RTLD_LAZY) != 0)\n"
    assert python(lazily + script, two_plugins()[0], options=(*HIP, "--preload", tool)) == ["True", "42"]


def test_collectives_keep_their_communicator_rank_count_and_type():
    identities = []
    for rank in (1, 2, 3):
        assert trace(caller(), "reduce", rank, options=RCCL).stdout == "id !\n"
        assert {call.name for call in calls()} == {
            "ncclCommInitRank",
            "ncclAllReduce",
            "ncclCommSplit",
            "ncclCommDestroy",
        }
        world, first, second = reductions = named("ncclAllReduce")
        assert [
            [call.arguments[key] for key in ("count", "datatype", "op", "rank", "nranks")] for call in reductions
        ] == [
            ["1000", "ncclFloat32", "ncclSum", str(rank), "4"],
            ["10", "ncclBfloat16", "ncclAvg", str(rank % 2), "2"],
            ["11", "ncclBfloat16", "ncclAvg", str((rank + 1) % 2), "2"],
        ]
        assert world.arguments["comm"] != first.arguments["comm"] == second.arguments["comm"]
        assert world.details["function"] == "reduce"
        identities.append([call.details["comm_id"] for call in reductions])
    assert identities[1] == identities[2]
    assert identities[0][0] == identities[1][0]
    assert len({*identities[0], *identities[1]}) == 5


def test_each_of_many_communicators_is_asked_for_its_rank_once():
    script = """
communicators = [(ctypes.c_int * 2)(0, 4) for _ in range(1100)]
all_reduce = ctypes.CDLL(sys.argv[1]).ncclAllReduce
for communicator in communicators * 2:
    all_reduce(None, None, 1, 0, 0, communicator, None)
    communicator[0] = 3
"""
    python(script, stand_in("librccl.so.1"), options=RCCL)
    assert [call.arguments["rank"] for call in calls()] == ["0"] * 2200


# NVIDIA's library has the same API, and answers these calls without a GPU.
@pytest.mark.parametrize("is_real", [False, True])
def test_a_linked_program_and_ctypes_are_traced_with_the_librarys_own_answers(is_real):
    library = nvidia.package("nccl/lib/libnccl.so.2") if is_real else stand_in("librccl.so.1")
    script = """
version = ctypes.c_int()
ctypes.CDLL(sys.argv[1]).ncclGetVersion(ctypes.byref(version))
print(version.value, ctypes.CDLL(sys.argv[2], os.RTLD_LAZY).reduce())
"""
    hip = linked_to(stand_in(versioned=False))
    version, result = python(script, library, plugin(*linked_to(library), *hip), options=RCCL)
    assert int(version) > 20000
    assert int(result) == (4 if is_real else 0)  # ncclInvalidArgument
    assert [(call.name, call.result) for call in calls()] == [("ncclGetVersion", 0), ("ncclAllReduce", int(result))]


@pytest.mark.parametrize(
    ("api", "count", "digest"), [("hip", 532, "183f1375"), ("hsa", 218, "816d009c"), ("rccl", 43, "4fd7f4bf")]
)
def test_operation_numbers_are_those_of_older_spools(api, count, digest):
    symbols = re.findall(r"^(?!type |#)[^(\n]* (\w+)\(", (ROOT / f"src/apis/{api}.txt").read_text(), re.M)
    assert hashlib.sha256(" ".join(symbols[:count]).encode()).hexdigest()[:8] == digest


def test_the_wrappers_give_the_loader_little_to_do():
    relocations = run("readelf", "--relocs", "--wide", BUILD / "lib/weft/libweft-probes.so").stdout
    assert not re.search(r" (hip|nccl)\w+", relocations)
