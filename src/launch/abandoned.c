#include "launch/abandoned.h"

#include "base/array.h"
#include "base/escape.h"
#include "base/files.h"
#include "launch/store_layout.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SILENCE_S = 30, /* a keeper copies its clock table far more often than this */
    SETUP_S = 600,  /* no launcher takes this long to make a spool */
};

/* When the file last changed, or 0. Opening it makes a network file system ask its server. */
static time_t change_time(const char *folder, const char *name)
{
    int fd = file_open_in(folder, name, O_RDONLY);
    struct stat status;
    time_t changed = fd >= 0 && fstat(fd, &status) == 0 ? status.st_mtime : 0;
    if (fd >= 0)
        close(fd);
    return changed;
}

static bool was_recorded_here(const struct store *store)
{
    char *ours = store_read_boot_id(), theirs[64] = {0};
    bool same = file_read_at(store->lock, theirs, sizeof theirs - 1, 0) > 0 && strcmp(ours, theirs) == 0;
    free(ours);
    return same;
}

/* Lustre and others may be mounted without locks, or with locks that only one host sees. */
static bool keeper_is_silent(const struct store *store, bool wait)
{
    time_t seen = 0;
    for (int unchanged_s = 0; unchanged_s < SILENCE_S; unchanged_s++) {
        time_t changed = change_time(store->kept, SPOOL_CLOCK_FILE);
        if (time(NULL) - changed > SILENCE_S)
            return true;
        if (!wait)
            return false;
        if (changed != seen)
            unchanged_s = 0;
        seen = changed;
        sleep(1);
    }
    return true;
}

static bool read_first_sample(const char *folder, struct spool_clock_sample *sample)
{
    int fd = file_open_in(folder, SPOOL_CLOCK_FILE, O_RDONLY);
    return file_close_after(fd, fd >= 0 && file_read_at(fd, sample, sizeof *sample, 0) == sizeof *sample);
}

/* One that was being made or removed holds at most an empty table, and so no proof. */
static void remove_if_blank(const char *live)
{
    char *table = path_join(live, SPOOL_CLOCK_FILE);
    struct stat status;
    if (lstat(table, &status) == 0 && !status.st_size)
        unlink(table);
    rmdir(live);
    free(table);
}

/* Whether `kept` is a copy of a spool that is still there, and may still be running. */
static bool belongs_to_another(const char *live, const char *kept)
{
    char *owner = file_read_in(live, ORIGIN_FILE, PATH_MAX, NULL);
    struct stat theirs, ours;
    bool is_another = owner && stat(owner, &theirs) == 0 && stat(kept, &ours) == 0 &&
                      (theirs.st_dev != ours.st_dev || theirs.st_ino != ours.st_ino);
    free(owner);
    return is_another;
}

/* The live folder is going to be deleted, so it has to prove that it is this run's. */
static char *find_live_folder(const struct store *store)
{
    char *live = file_read_in(store->kept, ORIGIN_FILE, PATH_MAX, NULL);
    if (!live)
        return store->kept;
    struct stat status, kept_status;
    struct spool_clock_sample ours, theirs;
    bool is_plausible = strncmp(path_base_name(live), LIVE_PREFIX, strlen(LIVE_PREFIX)) == 0 &&
                        lstat(live, &status) == 0 && S_ISDIR(status.st_mode) && stat(store->kept, &kept_status) == 0 &&
                        status.st_uid == kept_status.st_uid && !belongs_to_another(live, store->kept);
    if (is_plausible && read_first_sample(store->kept, &ours) && read_first_sample(live, &theirs) &&
        memcmp(&ours, &theirs, sizeof ours) == 0)
        return live;
    if (is_plausible)
        remove_if_blank(live);
    free(live);
    return NULL;
}

/* A folder without settings is being made or removed, unless whoever did so is dead, or began long ago. */
static enum store_state clear_remnant(struct store *store, bool is_orphaned)
{
    time_t changed = change_time(store->kept, ".");
    if (is_orphaned || (changed && time(NULL) - changed > SETUP_S)) {
        store->live = find_live_folder(store);
        store_remove(store);
    }
    return STORE_GONE;
}

enum store_state store_adopt(struct store *store, const char *kept, bool wait, struct error *err)
{
    *store = (struct store){.kept = realpath(kept, NULL), .lock = -1};
    if (!store->kept || !store_open_lock(store, 0)) {
        if (errno == ENOENT)
            return store->kept ? clear_remnant(store, false) : STORE_GONE;
        error_from_errno(err, "cannot lock it");
        return STORE_REFUSED;
    }
    bool locked = flock(store->lock, LOCK_EX | (wait ? 0 : LOCK_NB)) == 0;
    if (!locked && errno == EWOULDBLOCK)
        return STORE_BUSY;
    file_faults_forget();
    bool is_orphaned = locked && was_recorded_here(store);
    bool is_busy = !is_orphaned && !keeper_is_silent(store, wait);
    bool is_whole = change_time(store->kept, SETTINGS_FILE);
    if (is_whole && !is_busy)
        store->live = find_live_folder(store);
    if (!file_faults_check("it", err))
        return STORE_REFUSED;
    return is_busy ? STORE_BUSY : is_whole ? STORE_OURS : clear_remnant(store, is_orphaned);
}

/* Links, and subfolders that are private or gone, are passed over. */
static bool search(const char *folder, bool deep, char ***found)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    int failure = 0;
    for (const struct dirent *entry; !failure && (errno = 0, entry = readdir(listing));) {
        bool is_spool = store_is_kept_name(entry->d_name);
        if ((!is_spool && !deep) || (entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN) ||
            strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        char *path = path_join(folder, entry->d_name);
        struct stat status;
        bool is_folder = entry->d_type == DT_DIR || (lstat(path, &status) == 0 && S_ISDIR(status.st_mode));
        if (is_folder && is_spool)
            arrput(*found, xstrdup(path));
        else if (is_folder && !search(path, deep, found) && (errno == EIO || errno == EMFILE || errno == ENOMEM))
            failure = errno;
        free(path);
    }
    failure = failure ? failure : errno;
    closedir(listing);
    errno = failure;
    return !failure;
}

bool store_find(const char *folder, char ***found, struct error *err)
{
    char *real = realpath(folder, NULL);
    bool is_spool = real && store_is_kept_name(path_base_name(real));
    free(real);
    if (is_spool)
        arrput(*found, xstrdup(folder));
    return is_spool || search(folder, true, found) || error_from_errno(err, "%s", folder);
}

enum store_debt store_find_debt(const char *kept)
{
    errno = 0;
    if (!change_time(kept, SETTINGS_FILE) && errno == ENOENT)
        return DEBT_NONE;
    int lock = file_open_in(kept, LOCK_FILE, O_RDONLY | O_NOFOLLOW);
    bool is_held = lock >= 0 && flock(lock, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (lock >= 0)
        close(lock);
    return is_held ? DEBT_RUNNING : DEBT_OPEN;
}

bool store_explain_debt(enum store_debt debt, const char *folder, struct error *err)
{
    if (debt == DEBT_RUNNING)
        return error_set(err,
                         "%s: a recording in it is still running, and is written when it ends; weft status and "
                         "weft snapshot, on its host, give what it has so far",
                         folder);
    char *word = escape_shell(folder);
    error_set(err, "%s: a recording in it was cut off, or runs on another host; to write it out, run: weft recover %s",
              folder, word);
    free(word);
    return false;
}

size_t store_count_abandoned(const char *home)
{
    char **spools = NULL;
    size_t count = 0;
    search(home, false, &spools);
    for (size_t i = 0; i < arrlenu(spools); i++) {
        struct store store;
        struct error ignored;
        count += store_adopt(&store, spools[i], false, &ignored) == STORE_OURS;
        store_close(&store);
    }
    array_free_strings(spools);
    return count;
}
