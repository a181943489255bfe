"""Where the fuzzers start: bundles (harness.h) of what weft records and writes, and of what people write.

Each function works in an empty folder, and yields its bundles.
"""

import gzip
import json
import re
import shutil
import signal
import struct
import subprocess
from pathlib import Path

from support import ROCTX, ROOT, amd, build, calls, counters, nvidia, opencl, openmp, weft
from support.archives import generate
from support.databases import make_database
from support.full_database import make_full_database
from support.launchers import LAUNCHERS
from support.other_tools import BASE_NS, kineto, launch, span
from support.spools import chunk_offsets


def bundle(*parts):
    return b"".join(
        b"\n==> %s\n%s" % (name.encode(), content if isinstance(content, bytes) else content.encode())
        for name, content in parts
    )


def scenes():
    """The programs that the tests trace: a shell command, more options for weft, and variables."""
    recorder, cuda = build("recorder.c", *ROCTX), nvidia.StandIn()
    yield build("roctx_calls.c", *ROCTX), [], {}
    for story in ("threads 2", "execs 2", "deep 20", "forks 2"):
        yield f"{recorder} {story}", [], {}
    yield f"{recorder} plain 5", ["--keep-last", "1M"], {}
    yield f"{recorder} plain 5", ["--collection-period", "0:1:2"], {}
    yield build("nvtx_calls.c", *nvidia.headers(), *ROCTX, "-ldl"), [], {}
    for scene in ("everything 0", "nest 5", "reduce"):
        yield f"{calls.caller()} {scene}", ["--rccl-trace"], {}
    for scene in ("launches 3", "graphs 2", "memory", "peer", "abandon"):
        yield f"{cuda.program()} {scene}", [], cuda.environment()
    hip, hsa = amd.gpu_work(), amd.hsa_work()
    yield f"{hsa} copies", ["--hsa-trace"], amd.environment()
    for scene in ("graphs 2 2", "copies", "marked"):
        yield f"{hip} {scene}", ["--hip-graph-trace"], amd.environment()
    yield f"{hip} launches 1 3 0", ["--pmc", "SQ_WAVES,TCC_HIT"], counters.environment()
    for scene in ("launches 3", "copies"):
        yield f"{build('opencl_work.c', *ROCTX, '-lOpenCL')} {scene}", [], opencl.ENVIRONMENT
    yield build("openmp_constructs.c", compiler=openmp.CLANG), ["--ompt-trace"], openmp.ENVIRONMENT
    offload = build("openmp_offload.c", *openmp.OFFLOAD, compiler=openmp.CLANG)
    yield offload, ["--ompt-trace"], openmp.ENVIRONMENT | {"LD_LIBRARY_PATH": ""}
    stories = build("mpi_stories.c", *ROCTX, compiler=("mpicc.mpich", "-O1", "-w", "-pthread"))
    for story in ("messages", "polls"):
        yield f"{LAUNCHERS['mpich']} -n 2 {stories} {story}", ["--mpi-trace"], {}


def recordings():
    """Folders that each hold the spool of one scene, whose weft was killed. They are kept for the next target."""
    if not (done := Path("../recordings")).exists():
        for number, (command, options, variables) in enumerate(scenes()):
            output = ("-d", done.resolve() / str(number), "-o", "out", "-f", "csv", "json", "rocpd", "otf2")
            program = ("sh", "-c", f"{command}; kill -KILL 0")
            killed = {"status": -signal.SIGKILL, "start_new_session": True}
            weft("--runtime-trace", *options, *output, "--", *program, env=variables, **killed)
            (spool,) = (done / str(number)).glob(".weft-spool-*")
            Path(done, str(number), "bundle").write_bytes(bundle(*spool_parts(spool)))
            shutil.copy(spool / "settings", spool.parent)
            weft("recover", spool)
    return sorted(done.iterdir())


def spool_parts(spool):
    """As fuzz_spool.c takes them."""
    longest_chunk, most_chunks = 6000, 4
    yield "control", (spool / "control").read_bytes().rstrip(b"\0")
    yield "clock", (spool / "clock").read_bytes()[: 4 * 24]
    yield "host", (spool / "host").read_bytes()
    for path in sorted(spool.glob("*.spool")):
        *starts, end = chunk_offsets(path)
        with path.open("rb") as file:
            content = bytearray(file.read(end))
        content[128:136] = bytes(8)
        if starts:
            yield "process", bytes(content[: starts[0]].rstrip(b"\0"))
        for start in starts[:most_chunks]:
            (committed,) = struct.unpack_from("<I", content, start + 12)
            content[start + 8 : start + 16] = bytes(8)
            yield "chunk", bytes(content[start : start + min(committed, longest_chunk)])


def spool():
    for folder in recordings():
        yield (folder / "bundle").read_bytes()


def converted(ending):
    """Folders with both layouts of a format: the tracer's, and that of `weft convert`."""
    ranges = [(name, 100 + i, 900 - i) for i, name in enumerate(["=1+1", 'a "b", c; d', "two\nlines", "café"])]
    weft("convert", "-f", ending, "-d", "full", make_full_database("full.db"))
    weft("convert", "-f", ending, "-d", "two", make_database("a.db", 2, ranges=ranges, rank=3), make_database("b.db"))
    return [Path("full"), Path("two"), *recordings()]


def csv():
    for folder in converted("csv"):
        files = [(path.name, b"".join(path.read_bytes().splitlines(True)[:8])) for path in sorted(folder.glob("*.csv"))]
        yield bundle(*files[:8])
        if folder.name == "full":
            for name, content in files:
                yield bundle((name, content))
                yield bundle((name, b"\xef\xbb\xbftitle\r\n" + content.replace(b",", b";").replace(b"\n", b"\r\n")))
                yield bundle((name + ".gz", gzip.compress(content, mtime=0)))


def shortened(value):
    if isinstance(value, dict):
        return {key: shortened(item) for key, item in value.items() if item != []}
    return [shortened(item) for item in value[:4]] if isinstance(value, list) else value


def rocprof_json():
    for path in (path for folder in converted("json") for path in sorted(folder.glob("*results.json"))[:1]):
        document = json.loads(path.read_bytes())
        for process in document["rocprofiler-sdk-tool"]:
            process["metadata"].pop("config", None)
            for key in ("buffer_records", "callback_records", "agents"):
                process[key] = shortened(process[key])
        yield bundle((path.name, json.dumps(document, separators=(",", ":"), sort_keys=path.parent.name == "two")))


def kineto_json():
    on_gpu = {"place": (1, 7), "device": 1, "stream": 7}
    memory = {"Bytes": 512, "Addr": 4096, "Device Type": 1, "Device Id": 0}
    collective = {"Collective name": "allreduce", "In msg nelems": 8, "Group size": 2, "dtype": "Float"}
    groups = [
        [*launch(1, 10.5), *launch(2, 20, "_Z4axpyPf"), span("user_annotation", "step", 1, 100)],
        [span("cpu_op", "aten::mm", 1, 9, **{"Input Dims": [[2, 3], []], "x": {"y": "\u00e9\U0001f600\n", "z": 1e-3}})],
        [span("gpu_memcpy", "Memcpy HtoD (Pageable -> Device)", 5, 2, **on_gpu, bytes=64, correlation=3)],
        [
            span("gpu_memcpy", "Memcpy PtoP", 5, 2, fromDevice=0, toDevice=1),
            span("gpu_memset", "Memset", 8, 1, **on_gpu),
        ],
        [span("cuda_runtime", "cudaDeviceSynchronize", 1, 90), *launch(4, 1), span("Trace", "Profiler", 0, 100)],
        [span("kernel", "ncclDevKernel_AllReduce", 5, 2, **on_gpu, **collective), span("python_function", "f", 1, 2)],
        [span("cpu_instant_event", "[memory]", 3, 0, **memory) | {"ph": "i"}, {"ph": "s", "id": 1}],
        [
            span("", "thread_name", 0, 0) | {"ph": "M", "args": {"name": "main"}},
            span("Kernel", "k", 1, 2, ("1", "stream 7")),
        ],
    ]

    def text(events, rank=0):
        return json.dumps(kineto(events, distributedInfo={"rank": rank}, baseTimeNanoseconds=BASE_NS)).encode()

    for events in (*groups, [event for group in groups for event in group]):
        yield bundle(("a_trace.json", text(events)))
    yield bundle(("a_trace.json", text(groups[5])), ("b_trace.json", text(groups[5], 1)))
    plain = text(groups[0])
    yield bundle(
        ("a_trace.json.gz", gzip.compress(plain[:90], 0, mtime=0) + gzip.compress(plain[90:], mtime=0) + bytes(3))
    )
    for options in (["--no-check"], ["--long=20"]):
        packed = subprocess.run(["zstd", *options], input=plain, capture_output=True, check=True).stdout
        yield bundle(("a_trace.json.zst", b"\x50\x2a\x4d\x18\1\0\0\0x" + packed))


def otf2():
    folders = [generate("job", 2, 1, "device", "unbalanced").parent, *converted("otf2")]
    for anchor in (anchor for folder in folders for anchor in sorted(folder.glob("*.otf2"))[:1]):
        parts = [(path.name, path.read_bytes()) for path in sorted(anchor.with_suffix("").iterdir())]
        yield bundle(("a.otf2", anchor.read_bytes()), ("a.def", anchor.with_suffix(".def").read_bytes()), *parts)


JOB_FILES = {
    "job.yaml": """# two passes
common: &common {sys_trace: true, output_format: [csv, json], output_file: "%tag%_{rank}"}
jobs:
  - <<: *common
    pmc: [SQ_WAVES, GRBM_COUNT]
    kernel_include_regex: 'gemm.*'
    kernel_iteration_range: "[1-2], 5"
  - <<: [*common]
    collection_period: ["0:1.5:2", "3:4:0"]
    collection_period_unit: msec
    pmc_groups: [[A, B], [C]]
    output_directory: ~/out
    summary: ~
    summary_groups: >
      KERNEL|MEMORY
---
""",
    "job.json": '{"jobs": [{"hip_trace": true, "ompt_trace": ["task"], "minimum_output_data": 4, "preload": []}]}',
    "job.yml": "jobs:\n  marker-trace: yes\n  keep_last: 64M\n  profile_mpi_ranks: 0-3,8\n",
    "job.txt": "# counters\npmc: SQ_WAVES GRBM_COUNT\r\npmc : TCC_HIT[0]\nrange: 0:1\n",
}

INDEXES = [
    'rocprofiler-sdk:\n  rocpd:\n    path: .\n    files:\n      - a.db\n      - "*.db"\n',
    "{rocprofiler-sdk: {rocpd: {path: /runs, files: &f a.db, more: [*f]}}}",
]


def job_files():
    for name, content in JOB_FILES.items():
        yield bundle((name, content), ("trace", "--\napp"))
        yield bundle((name, content), ("trace", "--sys-trace\n--pmc\nA\n-o\n/x/y"))
    for index in INDEXES:
        yield bundle(("index", index))


COMMAND_LINES = [
    "trace -P 0:1.5:2 3:4:0 --collection-period-unit msec -- app",
    "trace -rS -f csv json -o %tag%/{rank}_%env{HOME}% -d=out --profile-mpi-ranks 0-3,8 -- app 'a' b\\",
    "trace --keep-last 1.5G --snapshot-when step*>1.5ms --snapshot-interval 2s --marker-trace -- app",
    "trace --pmc A,B C --pmc D --kernel-iteration-range [1-2],5 --kernel-include-regex a.*b --ompt-trace task",
    "trace --attach 12 --attach-duration-msec 100 --summary --summary-groups KERNEL|HIP --summary-units usec",
    "convert -f pftrace --split-size 500M --start 10% --end 1.5ms --ranks 0-3,8 --inclusive false a.db",
    "summary --start 1000 --end 99.5% --region-categories KERNEL HIP -f csv -i a.db b.db",
    "analyze --threshold 2.5% --rows 3 --start-marker a --end-marker b",
    "diff --fail-above 5% --skip-first 2 --match a.* a b",
]


def options():
    for line in COMMAND_LINES:
        command, *words = line.split()
        yield bundle((command, "\n".join(words)))
    for pattern in ("%tag%/%pid%_{rank}_%size%", "%env{A}%$ENV{B}%q{A}%h", "%argv%%argt%%arg1%%launch_time%%cwd%"):
        yield bundle(("pattern", f"{pattern}\n./app\nA=%env{{B}}%\nB={{hostname}}"))
    yield bundle(("settings", (recordings()[0] / "settings").read_bytes()))


def dictionary(*sources):
    """The short strings of those files of src/, which are the keys and words that their parsers look for."""
    text = "".join(path.read_text() for source in sources for path in sorted(ROOT.glob(f"src/{source}")))
    words = set(re.findall(r'"([\w%{$][\w %{}$:/.-]{1,38})"', text)) - set(re.findall(r'#include "(.*)"', text))
    edges = [0, -1, 255, 65536, 2**31, 2**32 - 1, 2**32, 2**53, 2**63 - 1, 2**63, -(2**63), 2**64 - 1, 2**64]
    words |= {*map(str, edges), "9223372036854775.807", "1e308", "1e-9", "NaN", "-inf", "null", "true", r"\\ud800"}
    return "".join(f'"{word}"\n' for word in sorted(words))
