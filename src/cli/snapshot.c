/* weft snapshot */
#include "cli/commands.h"
#include "cli/finish/capture.h"
#include "cli/trace/live_options.h"

static bool take_snapshot(const struct invocation *call, pid_t pid, const struct running_trace *source,
                          struct error *err)
{
    struct capture capture;
    bool ok = capture_visit(&capture, source, err);
    if (ok && capture.panel.control->standby)
        ok = error_set(err, "process %d is on standby, and keeps no events; to record some, run: weft --attach %d", pid,
                       pid);
    ok = ok && capture_prepare(&capture, CAPTURE_SNAPSHOT, call, err) &&
         capture_write(&capture, &(struct excerpt){0}, err);
    capture_close(&capture);
    return ok;
}

static int run_snapshot(struct invocation *call, struct error *err)
{
    pid_t pid;
    if (call->operand_count != 1) {
        error_set(err, "give one process id; weft status lists the running traces");
        return EXIT_USAGE;
    }
    if (!live_options_parse_pid(call->operands[0], &pid, err))
        return EXIT_USAGE;
    struct running_trace source;
    bool ok = census_find(pid, "--keep-last 256M", &source, err) && take_snapshot(call, pid, &source, err);
    running_trace_free(&source);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command snapshot_command = {
    .name = "snapshot",
    .usage = "PID [options]",
    .summary = "write the events that a running trace holds, without pausing it",
    .description = "Writes the newest events of every process of a run that was started with --keep-last, or all so\n"
                   "far of any other. PID is that of weft or of any process under it. Options that are left out are\n"
                   "the run's own; without -d, the files go in a new folder snapshot_N among the run's.",
    .groups = (const struct group_use[]){{&trace_output_options, 0}, {&trace_statistics_options, 0}, {0}},
    .settings_size = sizeof(struct trace_settings),
    .operands = OPERANDS_FILES,
    .borrows_defaults = true,
    .run = run_snapshot,
};
