/* What store.c, which makes a store, shares with abandoned.c, which takes one over. */
#pragma once

#include "launch/store.h"

#define KEPT_PREFIX ".weft-spool-"
#define BARE_PREFIX KEPT_PREFIX "copy-"
#define LIVE_PREFIX "weft-live-"
#define LOCK_FILE "lock"
#define ORIGIN_FILE "origin"
#define SETTINGS_FILE "settings"

/* What the lock holds; the caller frees it. */
char *store_read_boot_id(void);

/* Sets store->lock, but does not take it. */
bool store_open_lock(struct store *store, int flags);
