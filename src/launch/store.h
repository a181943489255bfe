/*
 * Where a run's spool is kept: a hidden folder among the outputs, which is all that conversion and recovery need.
 *
 * Shared mappings are slow and unsafe on a network file system. There the processes write to a second, "live" folder
 * on the node's own disk, and the watch (watch.h) moves what they write into the kept one.
 *
 * Besides the files of spool/run.h the kept folder has:
 *   lock      flock()ed by whoever works on the spool; holds the boot id of the host that recorded it
 *   origin    the path of the live folder, if there is one. That has a file of this name too, with the way back.
 *   settings  how to finish the run. Written last and removed first: a folder without it holds nothing of value.
 */
#pragma once

#include "base/error.h"
#include "spool/run.h"

struct store {
    char *kept; /* absolute */
    char *live; /* the same string unless they are apart; NULL if it is gone or on another host */
    int lock;
    enum spool_clock clock; /* this and the rest are as in the control page, but only for whoever created it */
    uint64_t time_namespace;
    bool is_standby, is_ring;
};

struct store_plan {
    const char *home;         /* the folder to make it in; absolute, and created if missing */
    const char *local_parent; /* where to put the live folder; NULL to decide by the file system of `home` */
    const char *settings;     /* NULL for a spool that is never to be recovered */
    size_t settings_size;
    const struct spool_control *control; /* what to record, with the triggers' times in ns; the rest is filled in */
};

/* Makes and locks a spool that is ready for processes. */
bool store_create(struct store *store, const struct store_plan *plan, struct error *err);

/* Makes and locks an empty one in `home`, for the caller to fill, or to remove on failure. It holds nothing of value
 * until it has settings. */
bool store_create_bare(struct store *store, const char *home, struct error *err);
bool store_write_settings(const struct store *store, const char *settings, size_t size, struct error *err);

/* Creates or replaces a private file. */
bool store_write_file(const char *folder, const char *name, const void *bytes, size_t size, struct error *err);

/* The same in one step, so that nobody sees a part of it. */
bool store_replace_file(const char *folder, const char *name, const void *bytes, size_t size, struct error *err);

/* Whether the path is that of the lock of a run's own spool, as opposed to a bare one's. */
bool store_is_own_lock(const char *path);

bool store_is_on_network(const char *folder);

/* Whether a folder of this name is a kept one. */
bool store_is_kept_name(const char *name);

/* The settings given at creation, which the caller frees. */
char *store_read_settings(const struct store *store, size_t *size, struct error *err);

static inline bool store_is_apart(const struct store *store)
{
    return store->live && store->live != store->kept;
}

/* Deletes both folders. */
void store_remove(const struct store *store);

void store_close(struct store *store);
