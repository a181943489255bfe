/* libotf2 trusts its files. These keep it from those that it would crash or stall on. */
#pragma once

#include "base/error.h"

#include <otf2/otf2.h>

bool intact_check_anchor(const char *path, struct error *err);

/* For a file of definitions or events. Adds its size. The error names it. */
bool intact_check_file(OTF2_Reader *reader, const char *path, uint64_t *total_size, struct error *err);
