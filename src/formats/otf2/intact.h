/* libotf2 trusts its files. These keep it from those that it would stall on, and speak for it if it crashes. */
#pragma once

#include "base/error.h"

#include <stdint.h>

bool intact_check_anchor(const char *path, struct error *err);

/* For a file of definitions or events. Adds its size. The error names it. */
bool intact_check_file(const char *path, uint64_t *total_size, struct error *err);
