/* Which format a file has. */
#pragma once

#include "cli/input/input_formats.h"

enum content { CONTENT_TRACE, CONTENT_COMPANION, CONTENT_UNKNOWN, CONTENT_UNREADABLE };

/* Goes by the content alone. For all but a trace, `err` says what is wrong with the file. */
enum content input_recognise(const char *path, const struct input_format **format, struct error *err);

enum name_promise { NAME_OF_NO_TRACE, NAME_OF_POSSIBLE_TRACE, NAME_OF_TRACE };

/* What to expect of a file with this name in a folder of traces. */
enum name_promise input_promise_of_name(const char *path);
