"""The program behaves as it does untraced."""

import os
import resource
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

from support import BUILD, WEFT, run, scalar, trace, weft
from support.jobs import PATIENCE_S, Job, files, has_ended, job, names, puppet, spools, state, wait_until


@pytest.mark.parametrize("status", [0, 3, 127, 255])
def test_exit_status_is_the_programs(status):
    done = trace(*puppet(f"range work say hello exit {status}"), status=status)
    assert (done.stdout, names(), files()) == ("hello\n", ["work"], ["out_results.db"])


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGKILL, signal.SIGTERM, signal.SIGABRT, signal.SIGRTMIN])
def test_weft_dies_by_the_signal_that_killed_the_program(number):
    done = trace(*puppet(f"range before push crashing raise {number}"), status=-number)
    assert names() == ["before", "crashing"]
    assert "1 event is unfinished" in done.stderr


def test_a_program_that_cannot_run():
    Path("data").write_text("")
    Path("script").write_text("#!/no/such/shell\n")
    Path("script").chmod(0o755)
    for program, status, cause in [
        ("no-such-program", 127, "no-such-program: command not found"),
        ("./absent", 127, "No such file"),
        ("./script", 127, "interpreter"),
        ("./data", 126, "Permission denied"),
        ("/", 126, "Permission denied"),
    ]:
        (line,) = trace(program, status=status).stderr.splitlines()
        assert cause in line
    assert files() == ["data", "script"]


def test_signal_state_limits_and_descriptors_are_inherited_unchanged():
    def arrange():
        for number in (signal.SIGCHLD, signal.SIGHUP, signal.SIGPIPE):
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
        resource.setrlimit(resource.RLIMIT_NOFILE, (99, 199))
        os.umask(0o027)
        os.close(0)

    with open("extra", "w") as extra:
        options = {"preexec_fn": arrange, "pass_fds": [extra.fileno()], "env": {"PMI_FD": extra.fileno()}}
        for command in (
            ["grep", "-E", "^(Sig(Blk|Ign|Cgt|Pnd)|ShdPnd|Umask)", "/proc/self/status"],
            ["cat", "/proc/self/limits"],
            ["ls", "/proc/self/fd"],
        ):
            assert trace(*command, **options).stdout == run(*command, **options).stdout


def test_stdin_reaches_the_program():
    assert trace(*puppet("range work echo"), input="words\n").stdout == "heard words\n"


def test_weft_works_with_its_standard_streams_closed():
    run("sh", "-c", '"$@" <&- >&- 2>&-', "sh", WEFT, "--marker-trace", "-S", "-o", "out", "--", *puppet("range work"))
    assert (names(), files()) == (["work"], ["out_results.db"])


def test_the_far_ends_of_pipes_notice_when_the_program_closes_them():
    ours, theirs = socket.socketpair()
    steps = f"close 0 close 1 close {theirs.fileno()} await go"
    with ours, job(puppet(steps), pass_fds=[theirs.fileno()]) as weft_job:
        theirs.close()
        ours.settimeout(PATIENCE_S)
        assert (weft_job.line(), ours.recv(1)) == ("", b"")
        with pytest.raises(BrokenPipeError):
            while True:
                weft_job.stdin.write(b"unread" * 1000)
        Path("go").touch()
        assert weft_job.wait(PATIENCE_S) == 0


def test_a_reader_that_leaves_kills_the_program_but_not_the_trace():
    with job(puppet("range work flood"), options=("-o", "out"), stderr=subprocess.STDOUT) as weft_job:
        assert weft_job.line() == "more"
        weft_job.stdout.close()
        assert weft_job.wait(PATIENCE_S) == -signal.SIGPIPE
    assert (names(), files()) == (["work"], ["out_results.db"])


SENDERS = {
    "launcher": lambda launcher, keeper, program: [launcher],
    "group": lambda launcher, keeper, program: [-launcher],
    "everyone, parents first": lambda launcher, keeper, program: [launcher, keeper, program],
    "everyone, children first": lambda launcher, keeper, program: [program, keeper, launcher],
    "program": lambda launcher, keeper, program: [program],
}
SIGNALS = [signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGUSR1, signal.SIGALRM, signal.SIGTERM, signal.SIGPIPE]


def assert_no_more_signals(weft_job):
    """Signals are passed on in order, so a second copy of an earlier one would come before this one."""
    weft_job.send_signal(signal.SIGRTMAX)
    assert weft_job.line() == f"signal {signal.SIGRTMAX}"


@pytest.mark.parametrize("way", SENDERS)
def test_each_signal_arrives_once(way):
    with job(puppet("range work handle pids echo")) as weft_job:
        program, keeper = weft_job.pids()
        for number in SIGNALS:
            for pid in SENDERS[way](weft_job.pid, keeper, program):
                os.kill(pid, number)
        assert sorted(weft_job.line() for _ in SIGNALS) == sorted(f"signal {number}" for number in SIGNALS)
        assert_no_more_signals(weft_job)
        assert weft_job.finish()[0] == 0
    assert names() == ["work"]


def test_a_time_limit_set_with_timeout_arrives_once():
    command = ["timeout", "-s", "INT", "1h", WEFT, "--marker-trace", "--", *puppet("handle pids echo")]
    with Job(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as limited:
        _, keeper = limited.pids()
        launcher = int(run("ps", "-o", "ppid=", keeper).stdout)
        limited.send_signal(signal.SIGALRM)  # the time is up
        assert limited.line() == f"signal {signal.SIGINT}"
        os.kill(launcher, signal.SIGRTMAX)
        assert limited.line() == f"signal {signal.SIGRTMAX}"


def test_queued_signals_keep_their_number_and_value():
    with job(puppet("handle say ready echo")) as weft_job:
        weft_job.line()
        os.killpg(weft_job.pid, signal.SIGRTMIN)
        assert weft_job.line() == f"signal {signal.SIGRTMIN}"
        for value in (7, 8):
            run("kill", "-q", value, "-s", signal.SIGRTMIN.value, weft_job.pid)
        assert [weft_job.line() for _ in range(2)] == [f"signal {signal.SIGRTMIN} value {value}" for value in (7, 8)]
        assert_no_more_signals(weft_job)


def test_a_program_that_makes_its_own_group_still_hears_the_jobs():
    with job(puppet("range work setpgid handle pids echo")) as weft_job:
        program, keeper = weft_job.pids()
        for way in SENDERS.values():
            for pid in way(weft_job.pid, keeper, program):
                os.kill(pid, signal.SIGTERM)
            assert weft_job.line() == f"signal {signal.SIGTERM}"
            assert_no_more_signals(weft_job)
            wait_until(lambda: os.getpgid(keeper) != weft_job.pid)
        os.killpg(weft_job.pid, signal.SIGKILL)
        wait_until(lambda: has_ended(keeper))
    assert names() == ["work"]


@pytest.mark.parametrize("number", [signal.SIGTSTP, signal.SIGSTOP])
def test_the_caller_sees_the_program_stop_and_go_on(number):
    with job(puppet("pids echo")) as weft_job:
        program, _ = weft_job.pids()
        for woken in (program, weft_job.pid):
            os.kill(program, number)
            assert os.WSTOPSIG(os.waitpid(weft_job.pid, os.WUNTRACED)[1]) == number
            os.kill(woken, signal.SIGCONT)
            wait_until(lambda: "T" not in (state(program), state(weft_job.pid)))
        assert weft_job.finish()[0] == 0


def test_killing_weft_kills_the_program_and_still_writes_the_trace():
    with job(puppet("range work pids await never")) as weft_job:
        program, _ = weft_job.pids()
        weft_job.kill()
        assert "wrote" in weft_job.finish()[1]
    assert has_ended(program)
    assert (names(), files()) == (["work"], ["out_results.db"])


def test_killing_the_keeper_does_not_disturb_the_program():
    with job(puppet("range before handle pids echo range after exit 4")) as weft_job:
        _, keeper = weft_job.pids()
        os.kill(keeper, signal.SIGKILL)
        wait_until(lambda: not state(keeper))
        assert_no_more_signals(weft_job)
        assert weft_job.finish()[0] == 4
    assert (names(), files()) == (["before", "after"], ["out_results.db"])


def test_exec_goes_on_in_the_same_trace():
    trace(*puppet("range first exec sh -c"), 'exec "$@"', "sh", *puppet("range second"))
    assert (names(), files()) == (["first", "second"], ["out_results.db"])


def test_a_child_that_outlives_the_program_holds_nobody_up():
    with job(puppet("range parent fork pids close 0 close 1 close 2 range early await go range late end")) as weft_job:
        child, _ = weft_job.pids()
        assert weft_job.finish()[0] == 0
    try:
        assert names() == ["parent"]
        assert not has_ended(child)
    finally:
        Path("go").touch()
    weft("recover")  # waits for the keeper
    assert names(f"out_{child}_results.db") == ["early", "late"]
    assert not spools()


def test_as_a_containers_first_process_weft_finishes_before_it_exits():
    container = ("unshare", "--user", "--map-root-user", "--pid", "--fork", "--mount-proc")
    steps = "range main fork range child end reap fork range daemon touch up await never end await up raise 15"
    run(*container, WEFT, "--marker-trace", "-o", "out", "--", *puppet(steps), status=128 + signal.SIGTERM)
    assert sorted(names(path) for path in Path().glob("*.db")) == [["child"], ["daemon"], ["main"]]
    assert not spools()


def test_processes_that_record_nothing_do_not_pile_up():
    script = "for i in $(seq 50); do /bin/true; done; echo done; read line; exit 0"
    with job(["sh", "-c", script]) as weft_job:
        weft_job.line()
        wait_until(lambda: len(list(spools()[0].glob("*.spool"))) <= 1)
        status, errors = weft_job.finish()
    assert (status, files(), os.listdir()) == (0, [], [])
    assert "the trace is empty" in errors


def test_preloaded_libraries_come_first_and_inherited_ones_stay():
    inherited = {"LD_PRELOAD": "libutil.so.1", "ASAN_OPTIONS": "verify_asan_link_order=0"}
    done = trace("printenv", "LD_PRELOAD", options=("--preload", "libm.so.6"), env=inherited)
    assert [Path(item).name for item in done.stdout.strip().split(":")] == [
        "libm.so.6",
        "libweft-probes.so",
        "libutil.so.1",
    ]


def test_weft_installed_in_a_path_with_spaces():
    prefix = Path("my tools: new")
    shutil.copytree(BUILD / "lib/weft", prefix / "lib/weft")
    (prefix / "bin").mkdir()
    moved = shutil.copy(WEFT, prefix / "bin")
    done = run(moved, "-d", "my runs", "-o", "out", "--", "sh", "-c", '"$@"; true', "sh", *puppet("range work"))
    assert names("my runs/out_results.db") == ["work"]
    assert "ld.so" not in done.stderr


@pytest.mark.parametrize("starter", ["mpirun", "srun", "mpiexec.hydra"])
def test_a_job_starter_gets_a_hint(starter):
    Path(starter).symlink_to("/bin/true")
    assert f"put weft after it: {starter} ... weft" in trace(f"./{starter}").stderr


def test_a_static_program_runs_with_a_word_on_why_it_is_not_traced():
    run("cc", "-static", "-x", "c", "-", "-o", "alone", input="int main(void) { return 6; }")
    assert "./alone is statically linked" in trace("./alone", status=6).stderr


def test_the_programs_resource_usage_reaches_the_caller():
    with job(["dd", "if=/dev/zero", "of=/dev/null", "bs=100M", "count=1"]) as weft_job:
        assert os.wait4(weft_job.pid, 0)[2].ru_maxrss > 100_000


def test_a_range_that_hung_ends_when_the_program_died():
    with job(puppet("push hung pids echo")) as weft_job:
        program, _ = weft_job.pids()
        hung_until_ns = time.clock_gettime_ns(time.CLOCK_BOOTTIME)
        os.kill(program, signal.SIGKILL)
        weft_job.finish()
    assert hung_until_ns < scalar("SELECT end FROM regions") < time.clock_gettime_ns(time.CLOCK_BOOTTIME)
