/* What every run needs: the probes, a place for the spool, and a clock. */
#include "base/files.h"
#include "base/memory.h"
#include "doctor/checkup.h"
#include "launch/abandoned.h"
#include "launch/environment.h"

#include <sys/statvfs.h>

#define LITTLE_ROOM_GB 1.0

static void inspect_probes(struct checkup *checkup)
{
    struct error err = {0};
    char *probes = environment_find_probes(&err);
    if (probes) {
        checkup_report(checkup, VERDICT_OK, "probes: %s", probes);
    } else {
        checkup_report(checkup, VERDICT_BROKEN, "%s", err.text);
        checkup_advise(checkup, "run `make install` again, and move bin/ and lib/ only together");
    }
    free(probes);
}

static void inspect_clock(struct checkup *checkup)
{
    if (checkup->store.clock == SPOOL_CLOCK_CYCLES) {
        checkup_report(checkup, VERDICT_OK, "clock: the processor's cycle counter");
        return;
    }
    checkup_report(checkup, VERDICT_LIMITED,
                   "clock: clock_gettime(), so events cost more: the kernel does not keep time by the cycle counter");
    checkup_advise(checkup, "if that is steady here, write " SPOOL_CYCLE_CLOCKSOURCE
                            " to /sys/devices/system/clocksource/clocksource0/current_clocksource");
}

static void inspect_spool(struct checkup *checkup)
{
    const struct store *store = &checkup->store;
    struct statvfs status = {0};
    statvfs(store->live, &status);
    double free_gb = (double)status.f_bavail * (double)status.f_frsize / 1e9;
    bool is_remote = store_is_on_network(store->live), is_fine = !is_remote && free_gb >= LITTLE_ROOM_GB;
    char *parent = path_folder(store->live);
    checkup_report(checkup, is_fine ? VERDICT_OK : VERDICT_LIMITED, "spool: in %s, on %s with %.1f GB free%s", parent,
                   is_remote ? "a network file system" : "a local file system", free_gb,
                   store_is_apart(store) ? "; moved to the output folder as it fills" : "");
    if (!is_fine)
        checkup_advise(checkup, "set ROCPROF_TMPDIR to a folder on a local disk with room");
    free(parent);
}

static void inspect_installation(struct checkup *checkup)
{
    inspect_probes(checkup);
    if (checkup->has_store)
        inspect_clock(checkup);
    if (checkup->can_write_here) {
        inspect_spool(checkup);
    } else {
        checkup_report(checkup, checkup->has_store ? VERDICT_LIMITED : VERDICT_BROKEN, "spool: %s",
                       checkup->store_error.text);
        checkup_advise(checkup, "name an output folder that you may write in with -d, and check ROCPROF_TMPDIR");
    }
    if (store_count_abandoned(".")) {
        checkup_report(checkup, VERDICT_LIMITED, "this folder holds the recording of a run that was killed");
        checkup_advise(checkup, "run `weft recover`");
    }
}

const struct check installation_check = {"weft", .inspect = inspect_installation};
