/* Users' regular expressions. rocprofv3's are ECMAScript, of which PCRE2's are a superset for all that names need. */
#pragma once

#include "base/error.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* `options` are PCRE2's. NULL on failure. */
pcre2_code *regex_compile(const char *pattern, uint32_t options, struct error *err);

/* Sets whether the expression is found in `name`. Fails if finding out takes more than the limits of PCRE2 allow. */
bool regex_find(const pcre2_code *regex, const char *name, bool *is_found, struct error *err);

/* Whether it would compile. */
bool regex_check(const char *pattern, struct error *err);
