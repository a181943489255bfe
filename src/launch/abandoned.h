/* Finds the spools of earlier runs (store.h), and takes over those that have lost their keeper. */
#pragma once

#include "launch/store.h"

enum store_state {
    STORE_OURS,    /* its run has ended, and it is now locked */
    STORE_BUSY,    /* a keeper, or another recovery, is at work */
    STORE_GONE,    /* nothing is left to do */
    STORE_REFUSED, /* see the error */
};

/* Takes over the spool of an earlier run. With `wait` it is never STORE_BUSY. Call store_close() in any case. */
enum store_state store_adopt(struct store *store, const char *kept, bool wait, struct error *err);

/* Adds the kept folders in and under `folder` to `found`, an array of allocated strings. */
bool store_find(const char *folder, char ***found, struct error *err);

/* How many spools directly in `home` have lost their keeper. */
size_t store_count_abandoned(const char *home);
