"""However a child is started, it is traced, or weft says why it was not."""

import os
import sys
from pathlib import Path

import pytest

from support import build, trace
from support.jobs import names, puppet


@pytest.mark.parametrize(
    "starter",
    [
        ["env", "-i"],
        ["env", "-u", "WEFT_SPOOL"],
        ["bash", "-c", 'LD_PRELOAD= "$@"', "bash"],
        [sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:], env={})"],
        [sys.executable, "-c", "import os, sys; os.posix_spawn(sys.argv[1], sys.argv[1:], {}); os.wait()"],
    ],
)
def test_a_child_without_wefts_variables_is_reported(starter):
    done = trace(*starter, *puppet("range work say fine"))
    assert done.stdout == "fine\n"
    assert "puppet was started without LD_PRELOAD or WEFT_SPOOL" in done.stderr
    assert "did nothing" not in done.stderr


STARTERS = ["execl", "execle", "execlp", "execvp", "fexecve", "execveat", "posix_spawnp", "system", "popen"]


@pytest.mark.parametrize("way", STARTERS)
def test_every_way_to_start_a_child_is_followed_or_reported(way):
    starter = build("starter.c")
    done = trace(starter, way, "keep", *puppet("range work"))
    assert (names(), "warning" in done.stderr) == (["work"], False)
    assert "was started without LD_PRELOAD" in trace(starter, way, "clear", *puppet("range work")).stderr
    done = trace(starter, way, "keep", build("starter.c", "-static", name="alone"), "say", "fine")
    assert "alone was statically linked, so weft could not load its probes into it" in done.stderr


def test_a_static_child_is_found_on_the_path_and_behind_a_script():
    alone = build("starter.c", "-static", name="alone")
    Path("script").write_text(f"#! {alone} x\n")
    Path("script").chmod(0o755)
    done = trace("sh", "-c", "env alone; ./script", env={"PATH": f"{alone.parent}:{os.environ['PATH']}"})
    assert "2 programs, first alone, were statically linked" in done.stderr


def test_a_child_that_cannot_reach_the_spool_is_reported():
    done = trace("unshare", "-rm", "sh", "-c", 'mount -t tmpfs none "$PWD" && env true; env true')
    assert "2 programs, first env, were started as another user or out of sight of the spool" in done.stderr


def test_a_child_that_failed_to_start_is_not_called_untraced():
    assert "was started" not in trace("env", "-i", "no-such-program", status=127).stderr
