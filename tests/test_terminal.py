"""Job control at a real shell's prompt: Ctrl+C, Ctrl+Z, bg and fg."""

import fcntl
import os
import pty
import select
import shlex
import signal
import subprocess
import termios

import pytest

from support import WEFT
from support.jobs import PATIENCE_S, names, puppet, state, wait_until


class Terminal:
    """An interactive shell on a pseudo-terminal."""

    def __init__(self):
        self.master, slave = pty.openpty()
        self.unread = ""
        self.shell = subprocess.Popen(
            ["bash", "--norc", "--noediting", "-i"],
            env=os.environ | {"PS1": "prompt> ", "HISTFILE": "/dev/null"},
            start_new_session=True,
            preexec_fn=self.take_terminal,  # noqa: PLW1509
            **dict.fromkeys(("stdin", "stdout", "stderr"), slave),
        )
        os.close(slave)
        self.expect("prompt> ")

    @staticmethod
    def take_terminal():
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP):
            signal.signal(number, signal.SIG_DFL)

    def type(self, keys):
        os.write(self.master, keys.encode())

    def trace(self, steps, wrapper=()):
        self.type(shlex.join(map(str, (WEFT, "--marker-trace", "-o", "out", "--", *wrapper, *puppet(steps)))) + "\n")

    def expect(self, text):
        """Returns what came before it."""
        while text not in self.unread:
            assert select.select([self.master], [], [], PATIENCE_S)[0], f"no {text!r} in {self.unread!r}"
            self.unread += os.read(self.master, 4096).decode()
        before, _, self.unread = self.unread.partition(text)
        return before

    def status(self):
        self.expect("prompt> ")
        self.type("echo status $? .\n")
        return int(self.expect("prompt> ").split()[-2])


@pytest.fixture
def terminal():
    opened = Terminal()
    yield opened
    os.close(opened.master)
    opened.shell.wait(PATIENCE_S)


def test_ctrl_c_ends_the_program_and_keeps_the_trace(terminal):
    terminal.trace("push waiting say ready echo")
    terminal.expect("\nready")
    terminal.type("\x03")
    assert (terminal.status(), names()) == (130, ["waiting"])


def test_ctrl_c_reaches_a_handler_once(terminal):
    terminal.trace("handle say ready echo")
    terminal.expect("\nready")
    terminal.type("\x03")
    terminal.expect("signal 2\r")
    os.kill(os.tcgetpgrp(terminal.master), signal.SIGUSR1)
    assert "signal" not in terminal.expect("signal 10")
    terminal.type("done\n")
    assert terminal.status() == 0


def test_ctrl_z_bg_and_fg(terminal):
    terminal.trace("range work say ready echo exit 5")
    terminal.expect("\nready")
    terminal.type("\x1a")
    assert terminal.status() == 128 + signal.SIGTSTP
    terminal.type("bg; wait %1\n")  # reading the terminal stops it again
    assert terminal.status() == 128 + signal.SIGTTIN
    terminal.type("fg\nback\n")
    terminal.expect("heard back")
    assert (terminal.status(), names()) == (5, ["work"])


@pytest.mark.parametrize(("wrapper", "steps"), [(["timeout", "99"], ""), ([], "setpgid")])
def test_a_program_that_makes_its_own_group_keeps_the_terminal(terminal, wrapper, steps):
    terminal.trace(f"{steps} range work echo pids echo push waiting say ready echo", wrapper)
    terminal.type("first\n")
    terminal.expect("heard first\r\n")
    reader = int(terminal.expect("\n").split()[-2])
    terminal.type("\x1a")
    wait_until(lambda: state(reader) == "T")  # or it might still take the next line
    assert terminal.status() == 128 + signal.SIGTSTP
    terminal.type("fg\nback\n")
    terminal.expect("heard back")
    terminal.expect("\nready")
    terminal.type("\x03")
    assert (terminal.status(), names()) == (130, ["work", "waiting"])


def test_an_interactive_shell_and_its_jobs_are_traced(terminal):
    terminal.type(f"PS1='inner$((1))> ' {shlex.quote(str(WEFT))} --marker-trace -o out -- bash --norc --noediting -i\n")
    terminal.expect("inner1> ")
    terminal.type(shlex.join(map(str, puppet("range work echo"))) + "\nwords\n")
    terminal.expect("heard words")
    terminal.type("exit 4\n")
    assert (terminal.status(), names()) == (4, ["work"])
