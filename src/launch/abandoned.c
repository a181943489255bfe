#include "launch/abandoned.h"

#include "base/array.h"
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
    bool same = file_read_at(store->lock, theirs, sizeof theirs - 1, 0) >= 0 && strcmp(ours, theirs) == 0;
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

/* The live folder is going to be deleted, so it has to prove that it is this run's. */
static char *find_live_folder(struct store *store)
{
    char *live = file_read_in(store->kept, ORIGIN_FILE, PATH_MAX, NULL);
    if (!live)
        return store->kept;
    struct stat status, kept_status;
    struct spool_clock_sample ours, theirs;
    if (strncmp(path_base_name(live), LIVE_PREFIX, strlen(LIVE_PREFIX)) == 0 && lstat(live, &status) == 0 &&
        stat(store->kept, &kept_status) == 0 && status.st_uid == kept_status.st_uid &&
        read_first_sample(store->kept, &ours) && read_first_sample(live, &theirs) &&
        memcmp(&ours, &theirs, sizeof ours) == 0)
        return live;
    free(live);
    return NULL;
}

/* A folder without settings is being made or removed, unless whoever did so was killed long ago. */
static enum store_state clear_remnant(const struct store *store)
{
    time_t changed = change_time(store->kept, ".");
    if (changed && time(NULL) - changed > SETUP_S)
        path_remove(store->kept);
    return STORE_GONE;
}

enum store_state store_adopt(struct store *store, const char *kept, bool wait, struct error *err)
{
    *store = (struct store){.kept = realpath(kept, NULL), .lock = -1};
    if (!store->kept || !store_open_lock(store, 0)) {
        if (errno == ENOENT)
            return store->kept ? clear_remnant(store) : STORE_GONE;
        error_from_errno(err, "cannot lock it");
        return STORE_REFUSED;
    }
    bool locked = flock(store->lock, LOCK_EX | (wait ? 0 : LOCK_NB)) == 0;
    if (!locked && errno == EWOULDBLOCK)
        return STORE_BUSY;
    if (!(locked && was_recorded_here(store)) && !keeper_is_silent(store, wait))
        return STORE_BUSY;
    if (!change_time(store->kept, SETTINGS_FILE))
        return clear_remnant(store);
    store->live = find_live_folder(store);
    return STORE_OURS;
}

/* Subfolders that cannot be read, and links, are passed over. */
static bool search(const char *folder, bool deep, char ***found)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        bool is_spool = store_is_kept_name(entry->d_name);
        if ((!is_spool && !deep) || (entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN) ||
            strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        char *path = path_join(folder, entry->d_name);
        struct stat status;
        bool is_folder = entry->d_type == DT_DIR || (lstat(path, &status) == 0 && S_ISDIR(status.st_mode));
        if (is_folder && is_spool)
            arrput(*found, xstrdup(path));
        else if (is_folder)
            search(path, deep, found);
        free(path);
    }
    closedir(listing);
    return true;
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
