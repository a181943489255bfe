/*
 * Looks after a spool while processes write it: samples the clock, notes who is still alive, clears away the files
 * of ended processes that recorded nothing, and moves a live folder into the kept one. It has a thread of its own,
 * so that a slow file system delays no signal and a long conversion no copy.
 */
#pragma once

#include "launch/store.h"

#include <sys/types.h>

struct watch;

/* For a run that is going on. The calling thread has all signals blocked. `store` outlives the watch.
 * The files of `program` stay even if they are empty, since they describe the run. */
struct watch *watch_start(const struct store *store, pid_t program);

/* For a run that has lost its keeper: there is no thread, and no clock is read. */
struct watch *watch_open(const struct store *store);

void watch_close(struct watch *watch);

/* Says that a child has just ended, by a signal unless that is 0. Call it before reaping, while the pid is its own. */
void watch_note_death(const struct watch *watch, pid_t pid, uint32_t fatal_signal);

/* The job may be about to be killed: copies everything now, and often from now on. */
void watch_hurry(struct watch *watch);

/* Whether a process with events has ended since the last harvest. */
bool watch_has_news(struct watch *watch);

/* What the kept folder holds at one moment. */
struct harvest {
    struct watch *watch;
    const char *folder;
    char **ripe;     /* array, sorted: the names of the files that will not change again */
    size_t running;  /* files that may still change */
    size_t growing;  /* those of them that hold events */
    bool is_last;    /* no process can be added, or none can be waited for */
    bool is_interim; /* the program runs on, so nothing is summed up */
};

/* Brings the kept folder up to date. With `is_last`, every file counts as ripe. Call harvest_free() in any case. */
bool watch_harvest(struct watch *watch, bool is_last, struct harvest *harvest, struct error *err);

bool harvest_is_ripe(const struct harvest *harvest, const char *path);

/* Added to the name of a ripe file, for a note on its outputs that is discarded along with it. */
#define HARVEST_RECEIPT_SUFFIX ".published"

/* Deletes an array of ripe files, those of a process whose outputs are complete. Any thread may call. */
void harvest_discard(const struct harvest *harvest, char **paths);

/* The run has all its outputs. Should it be killed before the spool is gone, nobody will take that for a recording. */
void harvest_conclude(const struct harvest *harvest);

void harvest_free(struct harvest *harvest);
