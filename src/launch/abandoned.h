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

/* What a spool means to somebody who reads the traces beside it, the most pressing last. */
enum store_debt {
    DEBT_NONE,    /* it is being made or removed */
    DEBT_RUNNING, /* its keeper is at work */
    DEBT_OPEN,    /* its run was cut off, or goes on where its lock cannot be seen from */
};

/* Changes nothing. */
enum store_debt store_find_debt(const char *kept);

/* Says what to do about a spool in or under `folder`. Returns false. */
bool store_explain_debt(enum store_debt debt, const char *folder, struct error *err);

/* How many spools directly in `home` have lost their keeper. */
size_t store_count_abandoned(const char *home);
