"""Runs each target for some processor time, or until its first finding."""

import argparse
import hashlib
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import namedtuple
from pathlib import Path

from fuzz import scramble, seeds

Target = namedtuple("Target", "program seeds longest sources")
Outcome = namedtuple("Outcome", "seconds runs edges finding")

IMPORTER = ("importer/importer.c", "model/category.h", "analysis/roles.c")
TARGETS = {
    "spool": Target("fuzz_spool", seeds.spool, 32 << 10, ["formats/spool/host.c", "formats/spool/agents.c"]),
    "csv": Target("fuzz_traces", seeds.csv, 12 << 10, ["formats/csv/*.c", *IMPORTER]),
    "json": Target("fuzz_traces", seeds.rocprof_json, 32 << 10, ["formats/json/read*.c", *IMPORTER]),
    "kineto": Target("fuzz_traces", seeds.kineto_json, 8 << 10, ["formats/kineto/*.c", *IMPORTER]),
    "otf2": Target("fuzz_traces", seeds.otf2, 32 << 10, ["formats/otf2/read*.c", "formats/otf2/catalogue.c"]),
    "job-files": Target("fuzz_options", seeds.job_files, 2 << 10, ["cli/trace/*options*.c", "cli/input/package*.c"]),
    "options": Target("fuzz_options", seeds.options, 1 << 10, ["cli/*/*options*.c", "cli/options/*.c"]),
}
NAMES = [*TARGETS, "scramble"]
LIMITS = ["-timeout=60", "-rss_limit_mb=1000"]
SANITIZERS = scramble.LEAKS | {
    "ASAN_OPTIONS": f"quarantine_size_mb=32:malloc_context_size=4:{scramble.SANITIZER}",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}


def sow(target, folder):
    shutil.rmtree(folder / "seeds", ignore_errors=True)
    for name in ("seeds", "corpus"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for seed in target.seeds():
        (folder / "seeds" / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    (folder / "dictionary").write_text(seeds.dictionary(*target.sources))


def processor_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def fuzz(target, folder, programs, seconds):
    """libFuzzer's own limit is on the wall clock, which a busy machine would cheat."""
    options = [f"-max_len={target.longest}", f"-dict={folder}/dictionary", f"-artifact_prefix={folder}/", *LIMITS]
    options += [
        "-close_fd_mask=3",
        "-reload=0",
        "-entropic_scale_per_exec_time=1",
        "-print_funcs=0",
        "-print_final_stats=1",
    ]
    command = [programs / target.program, *options, folder / "corpus", folder / "seeds"]
    spent = 0.0
    with open(folder / "log", "w") as file:
        fuzzer = subprocess.Popen(command, stderr=file, env=SANITIZERS | {"TMPDIR": os.getcwd()})
    while fuzzer.poll() is None:
        if (spent := processor_seconds(fuzzer.pid)) >= seconds:
            fuzzer.send_signal(signal.SIGUSR1)
        time.sleep(0.05)
    log = (folder / "log").read_text(errors="replace")
    runs, edges = ([0, *re.findall(pattern, log)][-1] for pattern in (r"executed_units: (\d+)", r" cov: (\d+)"))
    report = re.sub(r"(?m)^(#\d|Base64).*\n", "", log)[-8000:]
    return Outcome(spent, int(runs), int(edges), report if fuzzer.returncode else None)


def scramble_files(folder, program, seconds):
    originals = [scramble.originals(kind, seeds.recordings()) for kind in scramble.KINDS]
    start, runs, finding = sum(os.times()[:4]), 0, None
    while not finding and (spent := sum(os.times()[:4]) - start) < seconds:
        finding = scramble.attempt(program, originals[runs % len(originals)], random.getrandbits(32))
        runs += 1
    if finding:
        shutil.rmtree(folder, ignore_errors=True)
        finding += f"\nThe files are in {shutil.copytree(scramble.GIVEN, folder / scramble.GIVEN)}"
    return Outcome(spent, runs, 0, finding)


def run_target(name, build, seconds):
    folder = build / "targets" / name
    if name not in TARGETS:
        return scramble_files(folder, build / "bin/weft", seconds)
    sow(TARGETS[name], folder)
    return fuzz(TARGETS[name], folder, build / "tests/fuzz", seconds)


def main():
    parser = argparse.ArgumentParser(prog="make fuzz", description=__doc__)
    parser.add_argument("build", type=lambda path: Path(path).resolve(), help="the build folder of the fuzzers")
    parser.add_argument("seconds", type=float, help="for each target")
    parser.add_argument("targets", nargs="*")
    arguments = parser.parse_args()
    if unknown := set(arguments.targets) - set(NAMES):
        parser.error(f"there is no target {min(unknown)}; choose from {' '.join(NAMES)}")
    failed = False
    with tempfile.TemporaryDirectory(prefix="weft-fuzz-") as scratch:
        for name in arguments.targets or NAMES:
            os.chdir(tempfile.mkdtemp(dir=scratch))
            seconds, runs, edges, finding = run_target(name, arguments.build, arguments.seconds)
            print(f"{name:10}{seconds:6.0f} s {runs:11,} runs", f"{edges:7,} edges" if edges else "", flush=True)
            if finding:
                print(finding, flush=True)
                failed = True
    return failed


if __name__ == "__main__":
    sys.exit(main())
