"""Each figure of docs/limits.md is read from there, and tried from both sides with little memory and time."""

import json
import os
import re
import resource
import struct
import sys
from pathlib import Path

import pytest

from support import ROCTX, ROOT, WEFT, build, query, run, scalar, trace, weft
from support.calls import linked_to, named, plugin, stand_in
from support.commands import refusal
from support.other_tools import RPD, kineto, span, write_json, write_sqlite

KIB, MIB = 1 << 10, 1 << 20
ROWS = re.findall(r"^\| (.+?) \| (([\d,]+)(?: ([KM])iB)?) \|", (ROOT / "docs/limits.md").read_text(), re.MULTILINE)
IS_SANITIZED = b"__asan_init" in WEFT.read_bytes()
COVERED = set()


def limit(start):
    """The figure in the one row that starts so."""
    ((what, _, digits, unit),) = [row for row in ROWS if row[0].startswith(start)]
    COVERED.add(what)
    return int(digits.replace(",", "")) * {"": 1, "K": KIB, "M": MIB}[unit]


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (30 if IS_SANITIZED else 8,) * 2)
    if not IS_SANITIZED:  # which reserves terabytes
        resource.setrlimit(resource.RLIMIT_AS, (1024 * MIB,) * 2)


# glibc would set 64 MiB of addresses aside for each thread.
CAPPED = {"preexec_fn": cap, "env": {"MALLOC_ARENA_MAX": 1}}
EVENT = span("cpu_op", "add", 10, 5)
HEADINGS = "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp"
ROW = "HIP_RUNTIME_API,hipInit,5,5,1,10,20"
INDEX = "rocprofiler-sdk:\n  rocpd:\n    files: a.json\n"


def write(path, content):
    Path(path).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def padded(text, size):
    return text + "#" * (size - len(text))


def events(items, **members):
    return write_json("a.json", kineto(items, **members))


def summary(*inputs):
    return ("summary", "-d", "written", *inputs)


def convert(path, kind="json"):
    return ("convert", "-f", kind, "-d", "written", path)


def index(text):
    events([EVENT])
    return summary(write("index.yaml", text))


def tracing(*options):
    return ("--marker-trace", "-d", "written", *options, "--", "true")


def snapshots(*conditions):
    return tracing("--keep-last", "1M", "--snapshot-when", *conditions)


def zstd_frame(content, window=MIB):
    """Stored as it is, behind a header that asks for that window."""
    header = struct.pack("<IBB", 0xFD2FB528, 0, (window.bit_length() - 11) << 3)
    return header + (len(content) << 3 | 1).to_bytes(3, "little") + content


def packed(head, filler, size, packed_size=0):
    """A zstd file that unpacks to `head` and then one byte over and over, `size` in all."""
    whole, rest = divmod(size - len(head), 128 * KIB)
    runs = [(length << 3 | 2).to_bytes(3, "little") + filler for length in (128 * KIB, rest)]
    empty = zstd_frame(b"")
    content = zstd_frame(head) + empty[:-3] + runs[0] * whole + runs[1] + empty[-3:]
    skipped = max(0, packed_size - len(content) - 8)
    return content + struct.pack("<II", 0x184D2A50, skipped) + bytes(skipped)


def packed_json(size, packed_size=0):
    return summary(write("a.json.zst", packed(json.dumps(kineto([EVENT])).encode(), b" ", size, packed_size)))


def packed_database(size):
    Path("a.rpd").unlink(missing_ok=True)
    return summary(write("a.rpd.zst", packed(Path(write_sqlite("a.rpd", RPD)).read_bytes(), b"\0", size)))


def long_cell(size):
    Path("a.rpd").unlink(missing_ok=True)
    update = f"UPDATE rocpd_string SET string = printf('%.*c', {size}, 'x') WHERE id = 4"
    return convert(write_sqlite("a.rpd", RPD + update), "csv")


def many_inputs(count):
    for number in range(1000):
        if not os.path.exists(f"{number}.link"):
            os.link(events([EVENT]) if number == 0 else "a.json", f"{number}.link")
    files = ["*.link"] * (count // 1000) + ["0.link"] * (count % 1000)
    return index(INDEX.replace("a.json", json.dumps(files)))


def deep_folder(depth):
    folder = Path(f"runs{depth}", *["sub"] * depth)
    folder.mkdir(parents=True)
    return summary(write_json(folder / "a.json", kineto([EVENT])).parts[0])


def rocprofv3_json(**members):
    return write_json("a.json", {"rocprofiler-sdk-tool": [{"metadata": {"pid": 5}, "buffer_records": {}, **members}]})


def table(*lines):
    return summary(write("a.csv", "\n".join(lines) + "\n"))


def kernels_on_agents(count):
    rows = (f"k,Agent {number},{number + 1},10,20" for number in range(count))
    return table("Kernel_Name,Agent_Id,Correlation_Id,Start_Timestamp,End_Timestamp", *rows)


def nested(depth):
    return "[" * depth + "]" * depth


def script(size):
    return ("query", "--script", write("a.sql", "--" + " " * (size - 2)), "-q", "SELECT 1", events([EVENT]))


def refused(start, make, words, below=0, past=1):
    """`make` gives weft's arguments for a size. The refusal has `words`, in which {} is the limit."""
    return pytest.param(limit(start), make, words, below, past, id=f"{start}: {words}")


VALUE = "A JSON value, a CSV row"
RATIO = "times its size and over {} MiB"
LARGE_FILE = 270_000

REFUSED = [
    refused("Input files", many_inputs, "0.link: the inputs are over {} files"),
    refused("Levels of subfolders", deep_folder, "the folder holds no trace"),
    refused("Size that any compressed", packed_json, "a.json.zst: it unpacks to over 1000 " + RATIO),
    refused("Size that any compressed", packed_database, "a.rpd.zst: it unpacks to over 1000 " + RATIO),
    refused("Times its own size", lambda n: packed_json(n * LARGE_FILE, LARGE_FILE), "unpacks to over {} times"),
    refused(
        "The window of a zstd",
        lambda n: summary(write("a.zst", zstd_frame(json.dumps(kineto([EVENT])).encode(), n))),
        "a.zst: it was compressed with a window of over {} MiB",
        past=128 * MIB,
    ),
    refused(VALUE, lambda n: summary(events([EVENT], note="x" * n)), "a.json: it holds a value of over {} MiB", 100),
    refused(VALUE, lambda n: table(HEADINGS, ROW + " " * n), "a.csv: it holds a value of over {} MiB", 100),
    refused(VALUE, long_cell, "it holds a value of over {} MiB", 100),
    refused(
        "The arguments and counter values",
        lambda n: convert(events([span("cpu_op", "add", 10, 5, a="x" * (n // 2), b="y" * (n // 2))])),
        "a.json: an event has over {} MiB",
        200,
    ),
    refused(
        "Categories",
        lambda n: ("summary", events([span(f"c{number}", "add", number, 1) for number in range(n)])),
        "a.json: events are of over {} categories",
    ),
    refused("Nesting of JSON", lambda n: summary(events([EVENT], note=json.loads(nested(n - 1)))), "over {} deep"),
    refused(
        "Kinds of records",
        lambda n: summary(rocprofv3_json(strings={"buffer_records": [{"kind": "K"}] * n})),
        "it has over {} kinds of records",
    ),
    refused("Lines down to", lambda n: table(*["title"] * (n - 1), HEADINGS, ROW), "its first {} lines lack"),
    refused(
        "Columns of a CSV",
        lambda n: table(HEADINGS + "".join(f",c{number}" for number in range(7, n)), ROW + "," * (n - 7)),
        "a.csv: it has over {} columns",
    ),
    refused("Cells of a CSV", lambda n: table(HEADINGS, ROW + "," * (n - 7)), "a.csv: row 2: it has over {} cells"),
    refused("Agents of one process", kernels_on_agents, "a.csv: a process has over {} agents"),
    refused(
        "A job file",
        lambda n: tracing("-i", write("job.yaml", padded("jobs: [stats: on]\n", n))),
        "job.yaml: larger than {} MiB",
    ),
    refused("A package's index", lambda n: index(padded(INDEX, n)), "index.yaml: larger than {} MiB"),
    refused(
        "Counter definitions",
        lambda n: tracing("--pmc", "SQ_WAVES", "-E", write("mine.yaml", padded("rocprofiler-sdk: {}\n", n))),
        "mine.yaml: larger than {} MiB",
    ),
    refused("Nesting in any", lambda n: index(f"{INDEX}x: {nested(n - 1)}"), "line 4: nested more than {} levels"),
    refused(
        "Anchors",
        lambda n: index(INDEX + "".join(f"k{number}: &a{number} x\n" for number in range(n))),
        "index.yaml: more than {} anchors",
    ),
    refused(
        "`%TAG`",
        lambda n: index(("".join(f"%TAG !t{number}! x\n" for number in range(n)) + f"---\n{INDEX}").encode("utf-16")),
        "index.yaml: more than {} %TAG directives",
    ),
    refused("Keys, values", lambda n: index(f"{INDEX}x: [{'a,' * (n - 9)}]"), "index.yaml: more than {} values"),
    refused("A file for `query", script, "a.sql: larger than {} MiB"),
    refused("Counters in one group", lambda n: tracing("--pmc", *(f"C{i}" for i in range(n))), "at most {} counters"),
    refused("Periods", lambda n: tracing("--collection-period", *["1:1:1"] * n), "takes at most {} periods"),
    refused("Conditions", lambda n: snapshots(*["a>1s"] * n), "--snapshot-when takes at most {} conditions"),
    refused("Bytes of the name in", lambda n: snapshots("a" * n + ">1s"), "a name has at most {} bytes"),
    refused("Days", lambda n: snapshots(f"a>{24 * n}h"), "is more than a year"),
    refused("A name in OTF2", lambda n: convert(events([span("cpu_op", "x" * n, 10, 5)]), "otf2"), "{} MiB", 100),
]


@pytest.mark.parametrize(("most", "make", "words", "below", "past"), REFUSED)
def test_up_to_a_limit_it_works_and_past_it_is_refused(most, make, words, below, past):
    done = weft(*make(most + past), status=None, **CAPPED)
    (line,) = done.stderr.splitlines()
    assert done.returncode in (1, 2)
    assert words.format(most // MIB if "{} MiB" in words else most) in line
    assert not done.stdout
    assert not any(Path("written").glob("*"))
    weft(*make(most - below), **CAPPED)
    run("find", "-type", "f", "-size", "+1M", "-delete")


@pytest.mark.parametrize(
    ("most", "passes"),
    [
        (limit("Groups"), lambda n: ["--pmc", "A"] * n),
        (limit("Jobs"), lambda n: ["-i", write("a.txt", "pmc: A\n" * n)]),
    ],
)
def test_passes(most, passes):
    assert f"more than {most} " in weft(*passes(most + 1), "--", "false", status=None, **CAPPED).stderr
    assert f"pass 1 of {most} ended" in weft(*passes(most), "--", "false", status=1, **CAPPED).stderr


def test_a_json_value_is_as_large_as_its_parts_together():
    path = events([span("cpu_op", "add", 10, 5, parts=["x" * MIB] * (limit(VALUE) // MIB))])
    assert "a.json: it holds a value of over" in weft(*convert(path), status=1, **CAPPED).stderr
    os.unlink(path)


MOST_STEPS = limit("Steps to match")


def test_a_regular_expression_that_takes_too_many_steps_is_refused():
    # It takes some three steps for each way to split the name.
    many = events([span("cpu_op", "a" * MOST_STEPS.bit_length() + "!", 10, 5)])
    assert "--match: it takes too many steps" in refusal("diff", "--match", "^(a+)+$", many, many, status=2, **CAPPED)
    few = events([span("cpu_op", "a" * (MOST_STEPS.bit_length() - 4) + "!", 10, 5)])
    assert "aaa!" in weft("diff", "--all", "--match", "^(a+)+$|!", few, few, **CAPPED).stdout
    groups = tracing("--summary-groups", r"(.|.|.|.|.|.)*\d")
    assert "--summary-groups: it takes too many steps" in refusal(*groups, status=2, **CAPPED)


LONGEST_NAME, LONGEST_ARGUMENT, LONGEST_COMMAND = map(limit, ("A name or message", "A string arg", "The command line"))


@pytest.mark.parametrize("is_past", [False, True])
def test_a_long_name_is_cut_and_counted(is_past):
    done = trace(build("recorder.c", *ROCTX), "long_name", LONGEST_NAME - 1 + is_past, **CAPPED)
    assert scalar("SELECT max(length(name)) FROM regions") == LONGEST_NAME - 1
    assert ("too long, and are cut" in done.stderr) == is_past


@pytest.mark.parametrize("is_past", [False, True])
def test_a_long_argument_is_cut_and_counted(is_past):
    length = LONGEST_ARGUMENT - 1 + is_past
    call = f"import ctypes; ctypes.CDLL('{stand_in()}').hipModuleGetFunction(None, None, b'k' * {length})"
    done = trace(sys.executable, "-Sc", call, options=["--hip-trace"], **CAPPED)
    assert named("hipModuleGetFunction")[0].arguments["kname"] == "k" * (LONGEST_ARGUMENT - 1)
    assert ("too long, and are cut" in done.stderr) == is_past


@pytest.mark.parametrize("is_past", [False, True])
def test_a_long_command_line_is_cut_with_a_warning(is_past):
    command = [str(build("named_ranges.c", *ROCTX)), "1", "a" * (LONGEST_COMMAND // 2)]
    command.append("b" * (LONGEST_COMMAND + is_past - sum(len(word) + 1 for word in command) - 1))
    done = trace(*command, **CAPPED)
    assert scalar("SELECT count(*) FROM regions") == 2
    assert ("its command line was too long" in done.stderr) == is_past


MOST_LIBRARIES = limit("Libraries that")
LOAD_EACH = """
import _ctypes, ctypes, os, sys
runtime = ctypes.CDLL(sys.argv[1])
for number in range(int(sys.argv[3])):
    os.symlink(sys.argv[2], f"{number}.so")
    library = ctypes.CDLL(f"./{number}.so")
    library.reduce()
    _ctypes.dlclose(library._handle)
    os.unlink(f"{number}.so")
"""


@pytest.mark.parametrize("is_past", [False, True])
def test_calls_from_further_libraries_lack_only_their_place(is_past):
    library = plugin("-fno-optimize-sibling-calls", *linked_to(stand_in()))
    arguments = (stand_in(), library, MOST_LIBRARIES + is_past)
    done = trace(sys.executable, "-Sc", LOAD_EACH, *arguments, options=["--rccl-trace"], **CAPPED)
    places = [call.details.get("function") for call in named("ncclAllReduce")]
    assert places == ["reduce"] * MOST_LIBRARIES + [None] * is_past
    assert (f"loaded over {MOST_LIBRARIES} libraries" in done.stderr) == is_past


MANY = 30_000
SHAPES = {
    "threads": lambda i: span("cpu_op", "add", i, 1, (70, 100 + i)),
    "streams": lambda i: span("kernel", "k", i, 1, device=1, stream=i),
    "devices": lambda i: span("kernel", "k", i, 1, device=i, stream=7),
    "names": lambda i: span("cpu_op", f"add {i}", i, 1),
    "nesting": lambda i: span("user_annotation", "step", i, 2 * (MANY - i)),
    "overlap": lambda i: span("user_annotation", "step", i, MANY),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_what_has_no_limit_needs_little(shape):
    path = events([SHAPES[shape](i) for i in range(MANY)])
    weft("convert", "-f", "rocpd", "pftrace", "-d", ".", path, **CAPPED)
    weft("report", "out_results.db", **CAPPED)
    assert query("SELECT (SELECT count(*) FROM regions) + (SELECT count(*) FROM kernels)") == [(MANY,)]


def test_counters_losses_and_notices_have_no_limit():
    count = 200_000
    rows = (f"1,1,k,C{number},1,10,20" for number in range(count))
    table("Correlation_Id,Dispatch_Id,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp", *rows)
    weft(*convert("a.csv", "csv"), **CAPPED)
    assert Path("written/out_counter_collection_trace.csv").read_text().count("\n") == count + 1
    words = [str(number) for number in range(count)]
    path = rocprofv3_json(notices=words, losses=[{"cause": word, "count": 1} for word in words])
    assert weft("summary", path, **CAPPED).stderr.count("weft: warning: a.json") == 2 * count


def test_a_list_of_ranks_has_no_limit():
    path = events([EVENT], distributedInfo={"rank": 7})
    assert "add" in weft("summary", "--ranks", "0-999999999999", path, **CAPPED).stdout


def test_links_that_lead_back_to_their_folder_are_followed_once():
    os.mkdir("run")
    for number in range(300):
        os.symlink(".", f"run/{number}")
    assert "run: the folder holds no trace" in weft("summary", "run", status=2, **CAPPED).stderr


# Too costly to reach here, or tried by the tests of their own topic: the figure must be the one in the code.
CONSTANTS = [
    (limit("Signal handlers") + 1, "recorder/fast_path.h", "RECORDER_LEVELS"),
    (limit("Functions that"), "probes/calls/bindings.c", "BINDING_LIMIT"),
    (limit("Members of an MPI"), "probes/mpi/communicators.c", "MOST_LISTED"),
    (limit("Depth at which"), "recorder/fast_path.h", "RECORDER_TRACKED_DEPTH"),
    (limit("Started ranges") * 256, "recorder/file.c", "LASTING_LIMIT"),
    (limit("A demangled symbol"), "model/demangle.c", "LONGEST_NAME"),
    (limit("Ranks that OTF2"), "formats/otf2/communicators.c", "MOST_ABSENT_RANKS"),
    (limit("Depth of a Perfetto"), "formats/pftrace/writer.c", "MAX_DEPTH"),
    (limit("Events drawn"), "page/sketch.c", "MOST_SPANS"),
    (limit("Rows in a track"), "page/timeline_data.c", "MOST_ROWS"),
    (limit("Threads of a process"), "page/sketch.c", "MOST_TRACKS_PER_KIND"),
    (limit("Processes drawn"), "page/sketch.c", "MOST_PROCESSES"),
    (limit("Rows of a table"), "page/results_data.c", "MOST_ROWS"),
    (limit("Ranks along"), "page/results_data.c", "MATRIX_SIDE"),
    (limit("Bytes of a name"), "page/data.h", "LONGEST_PAGE_TEXT"),
]


@pytest.mark.parametrize(("figure", "path", "name"), CONSTANTS)
def test_the_other_figures_are_those_of_the_code(figure, path, name):
    number, shift = re.search(rf"\b{name} (?:= )?(\d+)(?: << (\d+))?", (ROOT / "src" / path).read_text()).groups("0")
    assert int(number) << int(shift) == figure


def test_no_figure_of_the_page_goes_unchecked():
    assert {row[0] for row in ROWS} == COVERED
