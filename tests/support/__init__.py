"""What the tests share: running weft, building small programs, and reading results.

Benchmarks know this package as tests.support, so its modules import each other by relative names.
"""

import fcntl
import hashlib
import os
import re
import resource
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WEFT_BUILD", ROOT / "build")).resolve()
WEFT = BUILD / "bin/weft"
COMPAT = BUILD / "libexec/weft/compat"
PROGRAMS = ROOT / "tests/programs"

# Links a program to the ROCTx library that weft ships.
ROCTX = (f"-I{ROOT}/include", f"-L{BUILD}/lib", "-lweft-roctx", f"-Wl,-rpath,{BUILD}/lib")


def run(*command, env=None, status=0, timeout=120, **options):
    """Runs a command in the test's folder and checks its exit status, unless `status` is None."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run(
        [word if isinstance(word, bytes) else str(word) for word in command],
        env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        capture_output=True,
        text=True,
        errors="surrogateescape",
        timeout=timeout,
        check=False,
        **options,
    )
    assert status is None or done.returncode == status, f"{done.args} exited {done.returncode}:\n{done.stderr[-3000:]}"
    return done


def weft(*arguments, **options):
    return run(WEFT, *arguments, **options)


def trace(*command, options=("--marker-trace",), **run_options):
    """Traces a command into ./out_results.db."""
    return weft(*options, "-o", "out", "--", *command, **run_options)


def limit(kind, most):
    """The option of run() that sets one of the command's limits, such as "FSIZE"."""
    return {"preexec_fn": lambda: resource.setrlimit(getattr(resource, f"RLIMIT_{kind}"), (most, most))}


def linked_to(library):
    return ("-Wl,--no-as-needed", library, f"-Wl,-rpath,{library.parent}")


def line_of(source, mark):
    """In a file of tests/programs, the number of the line whose comment is `mark`."""
    lines = (PROGRAMS / source).read_text().splitlines()
    (number,) = (i for i, line in enumerate(lines, 1) if line.removesuffix(" */").endswith(f" {mark}"))
    return number


def _with_headers(path):
    """The content of a file, and of the project's own files that it includes."""
    content = path.read_bytes()
    names = [name.decode() for name in re.findall(rb'^#include [<"]([\w./]+)[>"]', content, re.M)]
    headers = (folder / name for name in names for folder in (path.parent, PROGRAMS, ROOT / "include"))
    return content + b"".join(_with_headers(header) for header in headers if header.is_file())


def build(source, *flags, compiler=("cc", "-O2", "-g", "-pthread", "-D_GNU_SOURCE"), name=None):
    """Compiles a file of tests/programs, once for all tests and workers, and returns the result's path."""
    source = PROGRAMS / source
    command = [str(word) for word in (*compiler, source, *flags)]
    sources = [source, *(flag for flag in flags if isinstance(flag, Path) and flag.suffix == ".c")]
    key = hashlib.sha256(repr(command).encode() + b"".join(map(_with_headers, sources)))
    folder = BUILD / "test-programs" / key.hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    result = folder / (name or source.stem)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "done").exists() or not result.exists():
            run(*command, "-o", result)
            (folder / "done").touch()
    return result


def query(sql: str, *parameters: object, database: str | Path = "out_results.db") -> list[Any]:
    with closing(sqlite3.connect(f"{Path(database).resolve().as_uri()}?mode=ro", uri=True)) as connection:
        return connection.execute(sql, parameters).fetchall()


def scalar(sql: str, *parameters: object, database: str | Path = "out_results.db") -> Any:
    ((value,),) = query(sql, *parameters, database=database)
    return value
