/* The launcher's side of launch.h. */
#include "launch/launch.h"

#include "base/escape.h"
#include "base/files.h"
#include "base/log.h"
#include "base/memory.h"
#include "launch/environment.h"
#include "launch/keeper.h"
#include "launch/program.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* A Ctrl+C that comes sooner after the program's end was still meant for the program. */
static const uint64_t IMPATIENCE_AFTER_NS = 1000000000;

struct launcher {
    int signals, from_keeper, to_keeper;
    pid_t keeper, program;
    int status;        /* the program's, as wait() gives it */
    int start_failure; /* an errno */
    uint64_t ended_ns; /* when the program ended, or 0 */
    int stop_request;  /* the last signal that asked the job to end, or 0 */
    bool may_leave;
};

void launch_suggest_recovery(const char *kept)
{
    if (access(kept, F_OK) != 0 && errno == ENOENT) {
        log_warning("the recording was deleted while the program ran; give -d a folder that nothing empties");
        return;
    }
    char *word = escape_shell(kept);
    log_warning("the recording is kept; to write its files, run: weft recover %s", word);
    free(word);
}

/* Takes a blocked signal's default action, unless `veto` (a descriptor, or -1) has input once it is pending. */
static void obey(int number, int veto)
{
    sigset_t only;
    struct sigaction before;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &before);
    raise(number);
    if (poll(&(struct pollfd){veto, POLLIN, 0}, 1, 0) > 0)
        sigtimedwait(&only, NULL, &(struct timespec){0});
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
    sigaction(number, &before, NULL);
}

/* Only the terminal's keys count while the files are written. A scheduler's TERM is a reason to finish, not to go. */
static void hear_while_finishing(struct launcher *launcher, const struct receipt *receipt)
{
    if (receipt->code != SI_KERNEL || getpid() == 1 ||
        spool_clock_ns(CLOCK_MONOTONIC) - launcher->ended_ns < IMPATIENCE_AFTER_NS)
        return;
    if (receipt->number == SIGTSTP) {
        obey(SIGTSTP, -1);
    } else if (receipt->number == SIGINT || receipt->number == SIGQUIT) {
        if (isatty(STDERR_FILENO))
            file_write_all(STDERR_FILENO, "\n", 1); /* ends the keeper's progress line */
        log_warning("the trace is still being written, now in the background; `weft recover` waits for it");
        launcher->status = receipt->number;
        launcher->may_leave = true;
    }
}

static void hear_signals(struct launcher *launcher)
{
    for (struct receipt receipt; receipt_read(launcher->signals, &receipt);) {
        if (receipt.number == SIGCHLD || (receipt.number == SIGCONT && receipt.sender == launcher->keeper))
            continue;
        if (receipt.number == SIGINT || receipt.number == SIGTERM || receipt.number == SIGQUIT ||
            receipt.number == SIGHUP)
            launcher->stop_request = receipt.number;
        if (launcher->ended_ns)
            hear_while_finishing(launcher, &receipt);
        else
            message_send(launcher->to_keeper, (struct message){.kind = MESSAGE_SIGNAL, .receipt = receipt});
    }
}

/* As the first process of a container, the launcher inherits everybody's orphans. */
static void reap_strangers(const struct launcher *launcher)
{
    for (;;) {
        siginfo_t child = {0};
        waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT);
        if (!child.si_pid || child.si_pid == launcher->keeper || child.si_pid == launcher->program)
            return;
        waitpid(child.si_pid, NULL, 0);
    }
}

static void act_on(struct launcher *launcher, const struct message *message)
{
    switch (message->kind) {
    case MESSAGE_STARTED:
        launcher->program = message->number;
        break;
    case MESSAGE_NOT_STARTED:
        launcher->start_failure = message->number;
        break;
    case MESSAGE_STOPPED:
        /* The keeper writes before it sends SIGCONT, so a continuation is never missed. */
        obey(message->number, launcher->from_keeper);
        break;
    case MESSAGE_ENDED:
        launcher->status = message->number;
        launcher->ended_ns = spool_clock_ns(CLOCK_MONOTONIC);
        break;
    case MESSAGE_LINGERING:
        launcher->may_leave = true;
        break;
    case MESSAGE_FINISHED:
        /* Collecting the keeper adds the program's processor time and memory to what time(1) reports. */
        waitpid(launcher->keeper, NULL, 0);
        launcher->may_leave = true;
        break;
    case MESSAGE_SIGNAL:
    case MESSAGE_CONTINUED:
        break;
    }
}

/* False if the keeper died. */
static bool follow_keeper(struct launcher *launcher)
{
    while (!launcher->may_leave) {
        struct pollfd sources[] = {{launcher->signals, POLLIN, 0}, {launcher->from_keeper, POLLIN, 0}};
        poll(sources, COUNT_OF(sources), -1);
        hear_signals(launcher);
        reap_strangers(launcher);
        struct message message;
        if (!sources[1].revents)
            continue;
        if (!message_receive(launcher->from_keeper, &message))
            return false;
        act_on(launcher, &message);
    }
    return true;
}

static void outlive_keeper(struct launcher *launcher, struct keeper *keeper)
{
    int status = 0;
    waitpid(launcher->keeper, &status, 0);
    if (!launcher->program) {
        launcher->start_failure = ECHILD;
        store_remove(keeper->store);
    } else if (launcher->ended_ns) {
        if (WIFSIGNALED(status)) /* if not, it has said why */
            log_error("the process that writes the trace died: %s", strsignal(WTERMSIG(status)));
        launch_suggest_recovery(keeper->store->kept);
    } else {
        launcher->status = keeper_stand_in(keeper, launcher->program);
    }
}

static bool start_keeper(struct launcher *launcher, struct keeper *keeper)
{
    int down[2], up[2];
    if (pipe2(down, O_CLOEXEC) != 0 || pipe2(up, O_CLOEXEC) != 0)
        return false;
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* to take the keeper's place if it is killed */
    launcher->keeper = fork();
    if (launcher->keeper == 0) {
        close(down[1]);
        close(up[0]);
        keeper->from_launcher = down[0];
        keeper->to_launcher = up[1];
        keeper_run(keeper);
        exit(EXIT_SUCCESS);
    }
    close(down[0]);
    close(up[1]);
    launcher->to_keeper = down[1];
    launcher->from_keeper = up[0];
    /* A keeper that is busy or stopped must not hold up the launcher. */
    fcntl(launcher->to_keeper, F_SETFL, O_NONBLOCK);
    return launcher->keeper > 0;
}

/* MPICH's launcher kills the whole job as soon as a crashed rank's socket closes. It can wait for the trace. */
static int descriptor_to_hold(const struct launch *launch)
{
    const char *pmi = getenv("PMI_FD");
    int fd = pmi ? (int)strtol(pmi, NULL, 10) : -1;
    return fd > STDERR_FILENO ? fd : launch->needs_stdout ? STDOUT_FILENO : -1;
}

int launch_explain_start_failure(const char *name, int cause, struct error *err)
{
    char *found = cause == ENOENT ? program_find(name) : NULL;
    if (found)
        error_set(err, "cannot run %s: its interpreter (the #! line, or the dynamic loader) was not found", name);
    else if (cause == ENOENT && !strchr(name, '/'))
        error_set(err, "%s: command not found", name);
    else
        error_set(err, "cannot run %s: %s", name, strerror(cause));
    free(found);
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static int end_as(int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    prctl(PR_SET_DUMPABLE, 0); /* the launcher's core would replace the program's */
    obey(WTERMSIG(status), -1);
    return 128 + WTERMSIG(status); /* the first process of a container cannot kill itself */
}

/* Leaves this process as it was before the run, unless it was asked to end, whatever the program made of that. */
static void make_way(struct launcher *launcher, const struct keeper *keeper)
{
    hear_signals(launcher);
    close(launcher->to_keeper);
    close(launcher->from_keeper);
    close(launcher->signals);
    inheritance_restore(keeper->inheritance);
    if (launcher->stop_request)
        raise(launcher->stop_request);
}

static int supervise(struct keeper *keeper, struct error *err)
{
    struct launcher launcher = {.signals = keeper->signals};
    if (start_keeper(&launcher, keeper)) {
        if (!keeper->launch->more_follow)
            inheritance_release(descriptor_to_hold(keeper->launch));
        if (!follow_keeper(&launcher))
            outlive_keeper(&launcher, keeper);
    } else {
        launcher.start_failure = errno;
        store_remove(keeper->store);
    }
    store_close(keeper->store);
    if (launcher.start_failure)
        return launch_explain_start_failure(keeper->launch->arguments[0], launcher.start_failure, err);
    if (keeper->launch->more_follow && !launcher.status)
        make_way(&launcher, keeper);
    return end_as(launcher.status);
}

int launch_run(const struct launch *launch, struct error *err)
{
    struct inheritance inheritance;
    struct store store;
    struct keeper keeper = {.launch = launch, .inheritance = &inheritance, .store = &store, .launcher = getpid()};
    char *probes = environment_find_probes(err);
    int status = EXIT_FAILURE;
    if (probes) {
        program_advise(launch->arguments[0]);
        keeper.probes = probes;
        keeper.signals = inheritance_set_aside(&inheritance);
        if (keeper.signals < 0)
            error_from_errno(err, "cannot listen for signals");
        else if (store_create(&store, &launch->store, err))
            status = supervise(&keeper, err);
    }
    free(probes);
    return status;
}
