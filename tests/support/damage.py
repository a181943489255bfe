"""Damaged input, which may be refused but must crash nothing."""

import random
import shutil
from pathlib import Path

from . import weft


def survive(*arguments):
    """Runs weft, which must succeed or say why not. A sanitizer ends it with 1 too, so that status is not enough."""
    done = weft(*arguments, status=None)
    assert done.returncode == 0 or (done.returncode == 1 and "weft: error: " in done.stderr), done.stderr
    assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
    return done


def recover_scrambled_copies():
    """Of the one spool under the working directory. None may crash the reader."""
    (spool,) = {path.parent for path in Path().rglob("*.spool")}
    files = {}
    for path in spool.glob("*.spool"):
        with path.open("r+b") as file:
            files[path] = file.read(file.truncate(1 << 17))
    spool.rename("kept")
    generator = random.Random(1)
    for _ in range(15):
        shutil.copytree("kept", spool, dirs_exist_ok=True)
        for path, content in files.items():
            scrambled = bytearray(content)
            used = [offset for offset in range(4096, len(content), 4) if any(content[offset : offset + 4])]
            for offset in generator.sample(used, min(len(used), 10)):
                scrambled[offset + generator.randrange(4)] = generator.randrange(256)
            path.write_bytes(scrambled)
        survive("recover", spool)
