"""Tab at a real prompt of bash and of zsh, and the man pages as `man` shows them."""

import os
import pty
import re
import select
import subprocess
from pathlib import Path

import pytest

from support import BUILD, COMPAT, ROOT, WEFT, run, weft

SCRIPTS = ROOT / "src/cli/completion"

# Ctrl+T prints the line between marks, and clears it.
BASH = f"""
source '{SCRIPTS}/weft.bash'
complete -F _weft rocprofv3 rocpd rocpd2csv
complete -W its-own-argument own-tool
bind -x '"\\C-t": printf "<%s%s>" "<$READLINE_LINE" ">"; READLINE_LINE='
"""
ZSH = """
fpath=($HOME/functions $fpath)
autoload -U compinit && compinit -u -D
compdef _weft rocprofv3 rocpd rocpd2csv
compdef 'compadd its-own-argument' own-tool
show() { printf '<%s%s>' "<$BUFFER" '>'; BUFFER= }
zle -N show; bindkey -e '^T' show
"""
SHELLS = {
    "bash": (["bash", "--rcfile", "home/.zshrc", "-i"], BASH),
    "bash-completion": (
        ["bash", "--rcfile", "home/.zshrc", "-i"],
        "source /usr/share/bash-completion/bash_completion" + BASH,
    ),
    "zsh": (["zsh", "-d", "-i"], ZSH),
}

# What is typed, with @ for Tab, and the line that results.
LINES = {
    "weft conv@": "weft convert",
    "weft help rep@": "weft help report",
    "weft --vers@": "weft --version",
    "weft --marker-t@": "weft --marker-trace",
    "weft --nccl@": "weft --nccl-trace",
    "weft --marker-trace f@": "weft --marker-trace false",
    "weft -rf csv pf@": "weft -rf csv pftrace",
    "weft -f csv json pftrace otf2 @": "weft -f csv json pftrace otf2 rocpd",
    "weft --output-format=ot@": "weft --output-format=otf2",
    "weft --ompt-trace task par@": "weft --ompt-trace task parallel",
    "weft -P 1:2:3 --collection-period-unit h@": "weft -P 1:2:3 --collection-period-unit hour",
    "weft -d tr@": "weft -d traces/",
    "weft --output-directory=tr@": "weft --output-directory=traces/",
    "weft -i jo@": "weft -i job.yaml",
    "weft -o jo@": "weft -o jo",
    "weft -o out -- own-t@": "weft -o out -- own-tool",
    "weft -o out -- ./ap@": "weft -o out -- ./app",
    "weft -- ./app jo@": "weft -- ./app job.yaml",
    "weft -- ./app --marker-t@": "weft -- ./app --marker-t",
    "weft convert --spl@": "weft convert --split-size",
    "weft convert --marker-t@": "weft convert --marker-t",
    "weft convert -f csv two@": r"weft convert -f csv two\ words.db",
    r"weft diff trace.db two\ w@": r"weft diff trace.db two\ words.db",
    "weft diff 'two w@": "weft diff 'two words.db'",
    "weft convert -f csv pf@": "weft convert -f csv pftrace",
    "weft convert -f csv trace.db pf@": "weft convert -f csv trace.db pf",
    "weft summary --region-categories ker@": "weft summary --region-categories KERNEL",
    "weft recover tr@": "weft recover traces/",
    "weft convert --spl trace.db" + "\x02" * 9 + "@": "weft convert --split-size trace.db",
    "~/bin/weft doc@": "~/bin/weft doctor",
    "rocprofv3 --sys@": "rocprofv3 --sys-trace",
    "rocprofv3 conv@": "rocprofv3 conv",
    "rocpd que@": "rocpd query",
    "rocpd2csv -i trace.@": "rocpd2csv -i trace.db",
}


def type_lines(shell, lines):
    command, startup = SHELLS[shell]
    home = Path("home").resolve()
    for folder in (home / "functions", home / "bin", Path("traces")):
        folder.mkdir(parents=True)
    (home / ".zshrc").write_text(f"{startup}\nPS1='ready '")
    (home / "functions/_weft").symlink_to(SCRIPTS / "weft.zsh")
    (home / "bin/weft").symlink_to(WEFT)
    for name in ("app", "home/bin/own-tool"):
        Path(name).touch(0o755)
    for name in ("trace.db", "two words.db", "job.yaml"):
        Path(name).touch()
    env = {"HOME": str(home), "PATH": f"{home}/bin:{COMPAT}:/usr/bin:/bin", "TERM": "xterm"}
    terminal, side = pty.openpty()

    def read(pattern):
        seen = ""
        while not (found := re.search(pattern, seen)):
            assert select.select([terminal], [], [], 60)[0], seen
            seen += os.read(terminal, 4096).decode()
        return found

    with subprocess.Popen(["setsid", "-c", *command], stdin=side, stdout=side, stderr=side, env=env) as process:
        try:
            read("ready ")
            results = {}
            for line in lines:
                os.write(terminal, line.replace("@", "\t").encode() + b"\x14")
                results[line] = " ".join(read("<<(.*)>>")[1].split())
            return results
        finally:
            process.kill()
            os.close(terminal)
            os.close(side)


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes(shell):
    lines = dict(LINES)
    if shell != "bash":
        lines["weft -P 1:2:3 -- own-tool its@"] = "weft -P 1:2:3 -- own-tool its-own-argument"
    assert type_lines(shell, lines) == lines


def offers(*words):
    return [line.split("\t")[0] for line in weft("--complete", *words).stdout.splitlines()[1:]]


def test_a_running_trace_is_offered_by_its_pid():
    command = [WEFT, "--standby", "--", "sh", "-c", "echo; read line"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdout.readline()
        assert str(server.pid) in offers("snapshot", "")
        assert str(server.pid) in offers("--attach", "")


def test_help_completion_and_the_man_pages_have_the_same_options():
    subcommands = offers("")
    assert {"convert", "doctor"} < set(subcommands)
    for words in [[], *([name] for name in subcommands)]:
        headings = re.findall(r"^  (?:-\w,|   ) (--[\w-]+)(?:, (--[\w-]+))?", weft(*words, "--help").stdout, re.M)
        options = {name for names in headings for name in names if name} | {"--help"}
        assert set(offers(*words, "--")) - {"--", "--version"} == options

        env = {"MANPATH": BUILD / "share/man", "MANWIDTH": 80, "LC_ALL": "C.UTF-8"}
        page = run("man", "--warnings=w", "weft", *words, env=env)
        assert not page.stderr
        assert page.stdout.isascii()
        assert page.stdout.startswith("-".join(["weft", *words]) + "(1)")
        assert options <= set(re.findall(r"--[\w-]+", page.stdout))
        assert words or all(f"weft-{name}(1)" in page.stdout for name in subcommands)
