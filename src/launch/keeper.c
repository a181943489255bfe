#include "launch/keeper.h"

#include "base/files.h"
#include "base/log.h"
#include "base/memory.h"
#include "launch/census.h"
#include "launch/environment.h"
#include "launch/foreground.h"
#include "launch/steward.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STRAGGLER_MS = 100, /* children that one signal killed along with the program end about when it does */
    LINGER_INTERVAL_MS = 1000,
};

bool message_receive(int fd, struct message *message)
{
    ssize_t count;
    while ((count = read(fd, message, sizeof *message)) < 0 && errno == EINTR)
        continue;
    return count == sizeof *message;
}

void message_send(int fd, struct message message)
{
    if (fd >= 0)
        file_write_all(fd, &message, sizeof message);
}

static void tell_launcher(const struct keeper *keeper, enum message_kind kind, int number)
{
    message_send(keeper->to_launcher, (struct message){.kind = kind, .number = number});
}

/* In the child. It waits for the keeper's word, and answers only if it cannot become the program. */
static _Noreturn void become_program(const struct keeper *keeper, int channel)
{
    char word;
    if (read(channel, &word, 1) == 1) {
        inheritance_restore(keeper->inheritance);
        execvp(keeper->launch->arguments[0], keeper->launch->arguments);
        int cause = errno;
        file_write_all(channel, &cause, sizeof cause);
    }
    _exit(EXIT_NOT_FOUND);
}

/* Returns 0, or the errno of the failure. */
static int start_program(struct keeper *keeper)
{
    int channel[2], cause = 0;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) != 0)
        return errno;
    pid_t child = keeper->relay.program = fork();
    if (child == 0) {
        close(channel[0]);
        become_program(keeper, channel[1]);
    }
    cause = child < 0 ? errno : 0;
    close(channel[1]);
    if (child > 0) {
        /* What the keeper has witnessed so far may have come before the fork. If not, it is still pending in the
         * child, and the two merge. */
        for (struct receipt receipt; receipt_read(keeper->signals, &receipt);) {
            receipt_send(&receipt, child);
            relay_from_keeper(&keeper->relay, receipt);
        }
        tell_launcher(keeper, MESSAGE_STARTED, child);
        if (write(channel[0], "", 1) == 1 && read(channel[0], &cause, sizeof cause) == sizeof cause)
            waitpid(child, NULL, 0);
    }
    close(channel[0]);
    return cause;
}

static void wake_launcher(struct keeper *keeper)
{
    if (keeper->launcher_stopped && keeper->to_launcher >= 0) {
        tell_launcher(keeper, MESSAGE_CONTINUED, 0);
        kill(keeper->launcher, SIGCONT);
    }
    keeper->launcher_stopped = false;
}

static void follow_program(struct keeper *keeper, const siginfo_t *change)
{
    if (change->si_code == CLD_STOPPED || change->si_code == CLD_TRAPPED) {
        if ((change->si_status == SIGTTIN || change->si_status == SIGTTOU) && relay_lend_terminal(&keeper->relay))
            return;
        keeper->launcher_stopped = true;
        if (change->si_status != SIGSTOP)
            tell_launcher(keeper, MESSAGE_STOPPED, change->si_status);
        else if (keeper->to_launcher >= 0)
            kill(keeper->launcher, SIGSTOP);
        return;
    }
    wake_launcher(keeper);
    if (change->si_code != CLD_CONTINUED) {
        keeper->program_ended = true;
        relay_reclaim_terminal(&keeper->relay);
        keeper->status = change->si_code == CLD_EXITED ? W_EXITCODE(change->si_status, 0) : change->si_status;
        tell_launcher(keeper, MESSAGE_ENDED, keeper->status);
    }
}

static void reap_children(struct keeper *keeper)
{
    for (;;) {
        siginfo_t change = {0};
        if (waitid(P_ALL, 0, &change, WEXITED | WSTOPPED | WCONTINUED | WNOHANG | WNOWAIT) != 0)
            keeper->childless = errno == ECHILD;
        if (!change.si_pid)
            return;
        bool died = change.si_code == CLD_EXITED || change.si_code == CLD_KILLED || change.si_code == CLD_DUMPED;
        if (died)
            watch_note_death(keeper->watch, change.si_pid,
                             change.si_code == CLD_EXITED ? 0 : (uint32_t)change.si_status);
        if (change.si_pid == keeper->relay.program && !keeper->program_ended)
            follow_program(keeper, &change);
        int kind = died ? WEXITED : change.si_code == CLD_CONTINUED ? WCONTINUED : WSTOPPED;
        waitid(P_PID, (id_t)change.si_pid, &change, kind | WNOHANG);
    }
}

/* Schedulers and terminals warn with one of these before they kill. */
static void heed_warning(const struct keeper *keeper, int number)
{
    if (number == SIGTERM || number == SIGHUP || number == SIGXCPU)
        watch_hurry(keeper->watch);
}

static void hear_signals(struct keeper *keeper)
{
    for (struct receipt receipt; receipt_read(keeper->signals, &receipt);) {
        heed_warning(keeper, receipt.number);
        if (receipt.number == SIGCHLD || keeper->program_ended)
            continue;
        if (keeper->launcher != getpid())
            relay_from_keeper(&keeper->relay, receipt);
        else if (receipt.code != SI_KERNEL) /* standing in, with no witness: only the terminal's are surely shared */
            receipt_send(&receipt, keeper->relay.program);
    }
    reap_children(keeper);
}

static void part_from_launcher(struct keeper *keeper)
{
    if (keeper->from_launcher >= 0) {
        close(keeper->from_launcher);
        close(keeper->to_launcher);
    }
    keeper->from_launcher = keeper->to_launcher = -1;
}

static void hear_launcher(struct keeper *keeper)
{
    struct message message;
    if (!message_receive(keeper->from_launcher, &message)) {
        part_from_launcher(keeper);
        if (!keeper->program_ended)
            kill(keeper->relay.program, SIGKILL);
    } else if (!keeper->program_ended) {
        heed_warning(keeper, message.receipt.number);
        relay_from_launcher(&keeper->relay, message.receipt);
    }
}

static void attend(struct keeper *keeper, int timeout_ms)
{
    struct pollfd sources[] = {{keeper->signals, POLLIN, 0}, {keeper->from_launcher, POLLIN, 0}};
    poll(sources, COUNT_OF(sources), timeout_ms);
    hear_signals(keeper);
    if (sources[1].revents)
        hear_launcher(keeper);
}

static void wait_for_program(struct keeper *keeper)
{
    reap_children(keeper);
    while (!keeper->program_ended && !keeper->childless)
        attend(keeper, relay_pass_on(&keeper->relay));
    uint64_t start_ns = spool_clock_ns(CLOCK_MONOTONIC);
    while (!keeper->childless && spool_clock_ns(CLOCK_MONOTONIC) - start_ns < STRAGGLER_MS * 1000000ULL)
        attend(keeper, STRAGGLER_MS / 10);
}

enum outcome { OUTCOME_MORE_TO_COME, OUTCOME_COMPLETE, OUTCOME_FAILED };

/* What has failed is tried once more, at the very end, and not every second. */
static enum outcome gather(struct keeper *keeper, bool is_first, bool failed_before)
{
    /* A container's other processes die with its first, so nothing can be left for later. */
    bool is_last = keeper->childless || keeper->launcher == 1;
    if (failed_before && !is_last)
        return OUTCOME_FAILED;
    if (!steward_take_over(keeper->steward, is_first || is_last))
        return OUTCOME_MORE_TO_COME;
    struct harvest harvest;
    struct error err;
    bool ok = watch_harvest(keeper->watch, is_last, &harvest, &err);
    if (!ok)
        log_error("%s", err.text);
    else if (is_first || harvest.ripe)
        ok = keeper->launch->finish(&harvest, keeper->launch->context);
    harvest_free(&harvest);
    steward_hand_back(keeper->steward);
    return !ok ? OUTCOME_FAILED : is_last ? OUTCOME_COMPLETE : OUTCOME_MORE_TO_COME;
}

/* From here on nobody waits for the keeper, and what is sent to the job no longer reaches it. */
static void go_into_background(struct keeper *keeper)
{
    inheritance_release_stream(STDOUT_FILENO);
    inheritance_release_stream(STDERR_FILENO);
    setsid();
    tell_launcher(keeper, MESSAGE_LINGERING, 0);
    part_from_launcher(keeper);
}

static void keep(struct keeper *keeper)
{
    keeper->watch = watch_start(keeper->store, keeper->relay.program);
    steward_start(keeper->steward, keeper->watch);
    wait_for_program(keeper);
    enum outcome outcome = gather(keeper, true, false);
    bool may_linger = keeper->launcher != 1 && keeper->launcher != getpid();
    if (outcome == OUTCOME_FAILED || (outcome == OUTCOME_MORE_TO_COME && !may_linger))
        launch_suggest_recovery(keeper->store->kept);
    if (may_linger && !keeper->childless) {
        go_into_background(keeper);
        while (!keeper->childless && access(keeper->store->kept, F_OK) == 0) {
            attend(keeper, LINGER_INTERVAL_MS);
            outcome = gather(keeper, false, outcome == OUTCOME_FAILED);
        }
    }
    steward_close(keeper->steward);
    watch_close(keeper->watch);
    relay_free(&keeper->relay);
    if (outcome == OUTCOME_COMPLETE || access(keeper->store->kept, F_OK) != 0)
        store_remove(keeper->store);
}

void keeper_run(struct keeper *keeper)
{
    /* `pkill weft` and `killall weft` are meant for the program, so they must not reach the witness. */
    prctl(PR_SET_NAME, KEEPER_NAME);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    keeper->relay.launcher_leads_group = getpgrp() == keeper->launcher;
    keeper->relay.job_group = getpgrp();
    keeper->relay.terminal = foreground_open();
    environment_apply(keeper->launch, keeper->probes, keeper->store->live);

    keeper->steward = steward_open(keeper->store, keeper->launch);
    int cause = start_program(keeper);
    if (cause) {
        steward_close(keeper->steward);
        tell_launcher(keeper, MESSAGE_NOT_STARTED, cause);
        relay_free(&keeper->relay);
        store_remove(keeper->store);
    } else {
        inheritance_release(keeper->launch->needs_stdout ? STDOUT_FILENO : -1);
        keep(keeper);
    }
    store_close(keeper->store);
    tell_launcher(keeper, MESSAGE_FINISHED, 0);
}

int keeper_stand_in(struct keeper *keeper, pid_t program)
{
    keeper->from_launcher = keeper->to_launcher = keeper->relay.terminal = -1;
    keeper->relay.program = program;
    keeper->steward = steward_open(keeper->store, keeper->launch);
    keep(keeper);
    return keeper->status;
}
