#include "launch/store.h"

#include "base/array.h"
#include "base/files.h"
#include "base/memory.h"
#include "launch/host_facts.h"
#include "launch/mirror.h"
#include "launch/store_layout.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { SETTINGS_LIMIT = 16 << 20 };

bool store_is_on_network(const char *folder)
{
    static const uint32_t types[] = {
        0x6969,     /* NFS */
        0x0bd00bd0, /* Lustre */
        0x47504653, /* GPFS */
        0x19830326, /* BeeGFS */
        0xaad7aaea, /* PanFS */
        0x00c36400, /* Ceph */
        0x20030528, /* OrangeFS */
        0x18031977, /* Weka */
        0x5346414f, /* AFS */
        0x6b414653, /* kAFS */
        0xff534d42, /* CIFS */
        0xfe534d42, /* SMB2 */
        0x01021997, /* 9P */
        0x65735546, /* FUSE: DAOS, sshfs, virtiofs, object stores */
    };
    struct statfs status;
    if (statfs(folder, &status) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if ((uint32_t)status.f_type == types[i])
            return true;
    return false;
}

static const char *choose_local_parent(const struct store_plan *plan)
{
    if (plan->local_parent || !store_is_on_network(plan->home))
        return plan->local_parent;
    const char *candidates[] = {getenv("TMPDIR"), "/tmp", "/dev/shm"};
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (candidates[i] && access(candidates[i], W_OK | X_OK) == 0 && !store_is_on_network(candidates[i]))
            return candidates[i];
    return NULL;
}

static char *make_private_folder(const char *parent, const char *pattern, struct error *err)
{
    if (!folder_create(parent, err))
        return NULL;
    char *path = path_join(parent, pattern);
    char *real = mkdtemp(path) ? realpath(path, NULL) : NULL;
    if (!real)
        error_from_errno(err, "cannot write in %s", parent);
    free(path);
    return real;
}

bool store_write_file(const char *folder, const char *name, const void *bytes, size_t size, struct error *err)
{
    char *path = path_join(folder, name);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    bool ok = file_close_after(fd, fd >= 0 && file_write_all(fd, bytes, size)) ||
              error_from_errno(err, "cannot write %s", path);
    free(path);
    return ok;
}

bool store_replace_file(const char *folder, const char *name, const void *bytes, size_t size, struct error *err)
{
    char *path = path_join(folder, name), *partial = xasprintf("%s.partial", path);
    bool ok = store_write_file("", partial, bytes, size, err) &&
              (rename(partial, path) == 0 || error_from_errno(err, "cannot write %s", path));
    free(partial);
    free(path);
    return ok;
}

char *store_read_boot_id(void)
{
    char *id = file_read_all("/proc/sys/kernel/random/boot_id", 64, NULL);
    return id ? id : xstrdup("");
}

bool store_open_lock(struct store *store, int flags)
{
    store->lock = file_open_in(store->kept, LOCK_FILE, O_RDWR | O_NOFOLLOW | flags);
    return store->lock >= 0;
}

static bool create_lock(struct store *store, struct error *err)
{
    char *boot_id = store_read_boot_id();
    /* Locked first: whoever gets the lock and finds it filled knows that its maker is dead. Where there are no locks,
     * recovery goes by the clock table's age. */
    bool ok = store_open_lock(store, O_CREAT);
    if (ok)
        flock(store->lock, LOCK_EX);
    ok = (ok && file_write_all(store->lock, boot_id, strlen(boot_id))) ||
         error_from_errno(err, "cannot write in %s", store->kept);
    free(boot_id);
    return ok;
}

/* It is named in the kept folder before it is made, so that no kill leaves it unknown. */
static bool create_live_folder(struct store *store, const char *parent, struct error *err)
{
    if (!parent)
        return (store->live = store->kept);
    if (!folder_create(parent, err))
        return false;
    uint64_t number = spool_clock_ns(CLOCK_REALTIME);
    (void)!getrandom(&number, sizeof number, GRND_NONBLOCK);
    char *real = realpath(parent, NULL), *live = xasprintf("%s/" LIVE_PREFIX "%" PRIx64, real ? real : parent, number);
    bool ok = store_write_file(store->kept, ORIGIN_FILE, live, strlen(live), err) &&
              (mkdir(live, 0700) == 0 || error_from_errno(err, "cannot write in %s", parent));
    store->live = ok ? xstrdup(live) : NULL;
    free(live);
    free(real);
    return ok;
}

static enum spool_clock choose_clock(void)
{
    char *source = file_read_all("/sys/devices/system/clocksource/clocksource0/current_clocksource", 256, NULL);
    bool steady = source && strcmp(source, SPOOL_CYCLE_CLOCKSOURCE "\n") == 0;
    free(source);
    return steady ? SPOOL_CLOCK_CYCLES : SPOOL_CLOCK_BOOTTIME;
}

static void set_trigger_ticks(struct spool_control *control, const struct spool_clock_sample samples[2])
{
    control->ticks_per_ns =
        (double)(samples[1].ticks - samples[0].ticks) / (double)MAX(samples[1].boot_ns - samples[0].boot_ns, 1);
    control->trigger_pause_ticks = (uint64_t)((double)control->trigger_pause_ticks * control->ticks_per_ns);
    for (uint32_t i = 0; i < control->trigger_count; i++)
        control->triggers[i].ticks = (uint64_t)((double)control->triggers[i].ticks * control->ticks_per_ns);
}

/* The two clock samples stand around the slowest step: if weft is killed at once, they alone give the rate. */
static bool write_run_files(struct store *store, const struct store_plan *plan, struct error *err)
{
    struct spool_control control = *plan->control;
    control.magic = SPOOL_CONTROL_MAGIC;
    control.version = SPOOL_VERSION;
    control.clock = store->clock = choose_clock();
    control.time_namespace = store->time_namespace = spool_own_namespace("time");
    store->is_standby = control.standby;
    store->is_ring = control.keep_bytes;

    struct spool_clock_sample samples[2] = {spool_sample_clock(control.clock)};
    char *host = path_join(store->kept, SPOOL_HOST_FILE);
    bool ok = host_facts_write(host, err);
    free(host);
    samples[1] = spool_sample_clock(control.clock);
    set_trigger_ticks(&control, samples);
    /* The table comes first, as it is what proves whose a live folder is. */
    return ok &&
           (!store_is_apart(store) || store_write_file(store->kept, SPOOL_CLOCK_FILE, samples, sizeof samples, err)) &&
           store_write_file(store->live, SPOOL_CLOCK_FILE, samples, sizeof samples, err) &&
           store_write_file(store->live, SPOOL_CONTROL_FILE, &control, sizeof control, err) &&
           (!store_is_apart(store) ||
            (store_write_file(store->live, ORIGIN_FILE, store->kept, strlen(store->kept), err) &&
             mirror_run_files(store->live, store->kept, err)));
}

bool store_create(struct store *store, const struct store_plan *plan, struct error *err)
{
    *store = (struct store){.kept = make_private_folder(plan->home, KEPT_PREFIX "XXXXXX", err), .lock = -1};
    if (!store->kept)
        return false;
    if (create_lock(store, err) && create_live_folder(store, choose_local_parent(plan), err) &&
        store_write_file(store->kept, ".gitignore", "*\n", 2, err) && write_run_files(store, plan, err) &&
        (!plan->settings || store_write_settings(store, plan->settings, plan->settings_size, err)))
        return true;
    store_remove(store);
    store_close(store);
    return false;
}

bool store_create_bare(struct store *store, const char *home, struct error *err)
{
    *store = (struct store){.kept = make_private_folder(home, BARE_PREFIX "XXXXXX", err), .lock = -1};
    store->live = store->kept;
    return store->kept && create_lock(store, err);
}

bool store_write_settings(const struct store *store, const char *settings, size_t size, struct error *err)
{
    return store_replace_file(store->kept, SETTINGS_FILE, settings, size, err);
}

bool store_is_kept_name(const char *name)
{
    return strncmp(name, KEPT_PREFIX, strlen(KEPT_PREFIX)) == 0;
}

bool store_is_own_lock(const char *path)
{
    char *folder = path_folder(path);
    const char *name = path_base_name(folder);
    bool is_own = strcmp(path_base_name(path), LOCK_FILE) == 0 && store_is_kept_name(name) &&
                  strncmp(name, BARE_PREFIX, strlen(BARE_PREFIX)) != 0;
    free(folder);
    return is_own;
}

char *store_read_settings(const struct store *store, size_t *size, struct error *err)
{
    char *settings = file_read_in(store->kept, SETTINGS_FILE, SETTINGS_LIMIT, size);
    if (!settings)
        error_from_errno(err, "cannot read the run's settings");
    return settings;
}

/* `last` is what lets a recovery finish the removal, so it stays while anything else does. */
static bool remove_folder(const char *folder, const char *last)
{
    char **names;
    bool ok = folder_list(folder, &names, &(struct error){0}) || errno == ENOENT;
    for_each_in (name, names) {
        char *path = path_join(folder, *name);
        /* NFS and FUSE hide a deleted file that is still open under a name like these. */
        ok &= strcmp(*name, last) == 0 || path_remove(path) || strncmp(*name, ".nfs", 4) == 0 ||
              strncmp(*name, ".fuse", 5) == 0;
        free(path);
    }
    array_free_strings(names);
    if (ok) {
        file_remove_in(folder, last);
        path_remove(folder);
    }
    return ok;
}

void store_remove(const struct store *store)
{
    file_remove_in(store->kept, SETTINGS_FILE);
    if (!store_is_apart(store) || remove_folder(store->live, SPOOL_CLOCK_FILE))
        remove_folder(store->kept, LOCK_FILE);
}

/* NFS and FUSE keep a deleted file under another name until a moment after it was last closed. So the folder of a
 * removed spool is left for whoever is the last to let go of its lock. */
static void release_lock(const struct store *store)
{
    enum { TRIES = 10, PAUSE_US = 1000 };
    close(store->lock);
    char *lock = path_join(store->kept, LOCK_FILE);
    if (access(lock, F_OK) != 0 && errno == ENOENT)
        for (int i = 0; i < TRIES && !path_remove(store->kept); i++)
            usleep(PAUSE_US);
    free(lock);
}

void store_close(struct store *store)
{
    if (store->lock >= 0)
        release_lock(store);
    if (store_is_apart(store))
        free(store->live);
    free(store->kept);
    *store = (struct store){.lock = -1};
}
