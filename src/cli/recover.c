/* weft recover */
#include "base/array.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/finish/finish.h"
#include "launch/abandoned.h"

#include <unistd.h>

enum { DYING_MS = 3000, DYING_STEP_MS = 20 };

/* Processes that were killed along with their keeper take a moment to let go of their files. */
static bool harvest_when_ended(struct watch *watch, struct harvest *harvest, struct error *err)
{
    for (int waited_ms = 0;; waited_ms += DYING_STEP_MS) {
        if (!watch_harvest(watch, false, harvest, err))
            return false;
        harvest->is_last = !harvest->running;
        if (harvest->is_last || waited_ms >= DYING_MS)
            return true;
        harvest_free(harvest);
        usleep(DYING_STEP_MS * 1000);
    }
}

/* Sets `err` unless the finisher has reported the failure itself. */
static bool finish_store(struct store *store, struct finisher *finisher, struct error *err)
{
    struct watch *watch = watch_open(store);
    struct harvest harvest;
    bool ok = harvest_when_ended(watch, &harvest, err) && finisher_harvest(&harvest, finisher);
    if (ok && harvest.running)
        ok = error_set(err, "its program is still running; run this again when it has ended");
    harvest_free(&harvest);
    watch_close(watch);
    if (ok)
        store_remove(store);
    return ok;
}

static bool recover_store(struct store *store, struct error *err)
{
    size_t size;
    char *saved = store_read_settings(store, &size, err);
    if (!saved)
        return false;
    struct invocation call;
    struct traced_run run;
    struct finisher finisher = {0};
    bool ok = traced_run_load(&run, &call, saved, size, err) && finisher_init(&finisher, &run, err);
    finisher.is_recovery = true;
    ok = ok && finish_store(store, &finisher, err);
    finisher_free(&finisher);
    traced_run_free(&run);
    options_free(&call);
    free(saved);
    return ok;
}

static enum store_state recover_spool(const char *kept, bool wait)
{
    struct store store;
    struct error err = {0};
    enum store_state state = store_adopt(&store, kept, wait, &err);
    if (state == STORE_OURS && !recover_store(&store, &err))
        state = STORE_REFUSED;
    if (state == STORE_REFUSED && err.text[0])
        log_error("%s: %s", kept, err.text);
    store_close(&store);
    return state;
}

/* Abandoned spools come first, so that none of them waits for somebody else's run. */
static bool recover_all(char **spools)
{
    const char **busy = NULL;
    bool ok = true;
    for (size_t i = 0; i < arrlenu(spools); i++) {
        enum store_state state = recover_spool(spools[i], false);
        if (state == STORE_BUSY)
            arrput(busy, spools[i]);
        ok &= state != STORE_REFUSED;
    }
    if (busy)
        log_notice("waiting for %zu %s still at work, such as %s", arrlenu(busy),
                   arrlenu(busy) == 1 ? "run that is" : "runs that are", busy[0]);
    for (size_t i = 0; i < arrlenu(busy); i++)
        ok &= recover_spool(busy[i], true) != STORE_REFUSED;
    arrfree(busy);
    return ok;
}

static int run_recover(struct invocation *call, struct error *err)
{
    char **spools = NULL;
    bool ok = call->operand_count || store_find(".", &spools, err);
    for (size_t i = 0; ok && i < call->operand_count; i++)
        ok = store_find(call->operands[i], &spools, err);
    if (ok && !spools)
        log_notice("nothing to recover");
    ok = ok && recover_all(spools);
    array_free_strings(spools);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command recover_command = {
    .name = "recover",
    .usage = "[DIR...]",
    .summary = "write the files of runs in which weft itself was killed",
    .description = "Finds the recordings that are left in or under each DIR (by default the working directory), and\n"
                   "writes the files that their runs were asked for. Works on any host that sees the folder, waits\n"
                   "for runs that are still at work, and may be repeated.",
    .operands = OPERANDS_FILES,
    .run = run_recover,
};
