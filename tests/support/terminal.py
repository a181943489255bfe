"""What weft shows on a terminal."""

import fcntl
import os
import pty
import struct
import subprocess
import termios
import unicodedata
from contextlib import suppress

from . import WEFT


def on_terminal(*arguments, columns):
    """The lines that weft shows on a terminal of that width, but for its messages."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 50, columns, 0, 0))
    shown = b""
    with subprocess.Popen([WEFT, *arguments], stdin=subprocess.DEVNULL, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        with suppress(OSError):
            while piece := os.read(ours, 1 << 16):
                shown += piece
    os.close(ours)
    assert process.returncode == 0, shown
    return [line for line in shown.decode().split("\r\n") if "weft: " not in line]


def width(line):
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in line)
