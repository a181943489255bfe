#include "cli/trace/attach.h"

#include "base/array.h"
#include "base/log.h"
#include "cli/finish/capture.h"
#include "cli/trace/live_options.h"
#include "launch/inheritance.h"
#include "launch/live_files.h"
#include "launch/relay.h"
#include "spool/cuda.h"

#include <poll.h>
#include <unistd.h>

enum {
    LOOK_MS = 20,
    SETTLE_MS = 150, /* for ranges that were open to end, and for device records to arrive */
};

struct attachment {
    const struct invocation *call;
    pid_t pid;
    struct running_trace source;
    struct capture capture;
    struct excerpt excerpt;
    uint64_t domains;
    uint32_t endings;
};

static bool is_whole_run(const struct attachment *attachment)
{
    return attachment->pid == attachment->source.launcher || attachment->pid == attachment->source.keeper;
}

/* The launcher stands for the program, whose parent is the keeper. Of those with that parent, it is the oldest. */
static bool choose_processes(struct attachment *attachment, struct error *err)
{
    const struct trace_settings *settings = attachment->call->settings;
    struct excerpt *excerpt = &attachment->excerpt;
    excerpt->with_descendants = settings->attaches_children != TRISTATE_FALSE;
    if (is_whole_run(attachment) && excerpt->with_descendants)
        return true;
    uint32_t pid = census_own_pid(is_whole_run(attachment) ? attachment->source.keeper : attachment->pid);
    struct live_file *files = live_files_list(attachment->source.live);
    uint64_t oldest_ns = UINT64_MAX;
    for (const struct live_file *file = files; file < files + arrlenu(files); file++) {
        if ((is_whole_run(attachment) ? file->header.parent_pid : file->header.pid) == pid &&
            file->header.attached.boot_ns < oldest_ns) {
            oldest_ns = file->header.attached.boot_ns;
            excerpt->root = file->header.pid;
        }
    }
    live_files_free(files);
    return excerpt->root || error_set(err, "process %d is not traced itself; for all of its run, use --attach %d",
                                      attachment->pid, attachment->source.launcher);
}

/* Hooks are installed when a runtime starts, so only what the run was started for can be turned on. */
static bool choose_domains(struct attachment *attachment, uint64_t asked, struct error *err)
{
    const struct spool_control *control = attachment->capture.panel.control;
    uint64_t offered = control->domains & ~SPOOL_DOMAIN_BIT(SPOOL_PROCESS);
    asked &= ~SPOOL_DOMAIN_BIT(SPOOL_PROCESS);
    if (((const struct trace_settings *)attachment->call->settings)->domains_are_implied)
        asked = offered;
    attachment->domains = (asked | control->silent_domains) & offered;
    if (!(asked & offered))
        return error_set(err, "process %d was not started for these trace options; give them to its own weft too",
                         attachment->pid);
    if (asked & ~offered)
        log_warning("process %d was started with fewer trace options, and records only those", attachment->pid);
    if (offered & ~asked && !control->standby)
        log_warning("process %d is not on standby, so the files hold all that it records", attachment->pid);
    return true;
}

static bool has_ended(const struct attachment *attachment)
{
    const struct spool_live *live = &attachment->capture.panel.control->live;
    return __atomic_load_n(&live->endings, __ATOMIC_SEQ_CST) != attachment->endings ||
           !census_is_alive(is_whole_run(attachment) ? attachment->source.keeper : attachment->pid);
}

/* Every signal is blocked, so that Ctrl+Z cannot leave the program recording. */
static bool is_interrupted(int signals)
{
    bool is_asked = false;
    for (struct receipt receipt; receipt_read(signals, &receipt);)
        is_asked |= receipt.number == SIGINT || receipt.number == SIGTERM || receipt.number == SIGHUP ||
                    receipt.number == SIGQUIT;
    return is_asked;
}

/* Input that has ended, or that is another job's terminal, is not listened to any more. */
static bool hears_enter(struct pollfd *input)
{
    char key = 0;
    if (input->revents && read(input->fd, &key, 1) != 1)
        input->fd = -1;
    return key == '\n';
}

static void wait_out_window(const struct attachment *attachment, int signals)
{
    const struct trace_settings *settings = attachment->call->settings;
    bool is_timed = options_given(attachment->call, "attach-duration-msec");
    uint64_t start_ns = spool_clock_ns(CLOCK_MONOTONIC), length_ms = is_timed ? settings->attach_ms : UINT64_MAX;
    struct pollfd sources[] = {{signals, POLLIN, 0}, {is_timed ? -1 : STDIN_FILENO, POLLIN, 0}};
    if (is_timed)
        log_notice("capturing process %d", attachment->pid);
    else
        log_notice("capturing process %d; press Enter or Ctrl+C to stop", attachment->pid);
    for (uint64_t past_ms = 0; past_ms < length_ms; past_ms = (spool_clock_ns(CLOCK_MONOTONIC) - start_ns) / 1000000) {
        poll(sources, COUNT_OF(sources), (int)MIN(length_ms - past_ms, LOOK_MS));
        if (is_interrupted(signals) || hears_enter(&sources[1]))
            return;
        if (has_ended(attachment)) {
            log_notice("the program has ended, and the capture with it");
            return;
        }
    }
}

static void wake_cuda(const struct attachment *attachment)
{
    const struct panel *panel = &attachment->capture.panel;
    if (!panel->control->standby || !(attachment->domains & (SPOOL_DOMAIN_BIT(SPOOL_CUDA) | CUDA_WORK_DOMAINS)))
        return;
    uint32_t sleeper = panel_wake(panel, attachment->excerpt.root, attachment->excerpt.with_descendants);
    if (sleeper)
        log_warning("process %u does not answer, so the start of its CUDA work may be missing", sleeper);
}

static void record_window(struct attachment *attachment)
{
    const struct panel *panel = &attachment->capture.panel;
    struct excerpt *excerpt = &attachment->excerpt;
    struct inheritance before;
    int signals = inheritance_set_aside(&before);
    excerpt->from_ticks = spool_ticks(panel->control->clock);
    if (panel->control->standby)
        panel_capture(panel, attachment->domains, excerpt->root, excerpt->with_descendants);
    wait_out_window(attachment, signals);
    if (panel->control->standby) {
        panel_capture(panel, 0, 0, true);
        usleep(SETTLE_MS * 1000);
    }
    is_interrupted(signals);
    close(signals);
    inheritance_restore(&before);
}

static bool attach(struct attachment *attachment, uint64_t asked, struct error *err)
{
    struct capture *capture = &attachment->capture;
    if (!capture_visit(capture, &attachment->source, err))
        return false;
    attachment->endings = __atomic_load_n(&capture->panel.control->live.endings, __ATOMIC_SEQ_CST);
    if (!panel_reserve_capture(&capture->panel))
        return error_set(err, "a capture of process %d's run is active already; try again when it has ended",
                         attachment->pid);
    if (!choose_processes(attachment, err) || !choose_domains(attachment, asked, err) ||
        !capture_prepare(capture, CAPTURE_WINDOW, attachment->call, err))
        return false;
    wake_cuda(attachment);
    record_window(attachment);
    return capture_write(capture, &attachment->excerpt, err);
}

int attach_run(const struct invocation *call, uint64_t domains, struct error *err)
{
    const struct trace_settings *settings = call->settings;
    struct attachment attachment = {.call = call};
    bool ok = live_options_parse_pid(settings->attach_pid, &attachment.pid, err) &&
              census_find(attachment.pid, "--standby", &attachment.source, err);
    if (ok) {
        ok = attach(&attachment, domains, err);
        capture_close(&attachment.capture);
    }
    running_trace_free(&attachment.source);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
