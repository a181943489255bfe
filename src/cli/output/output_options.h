/* -o and -d of the commands that read traces. */
#pragma once

#include "base/destination.h"
#include "cli/options/options.h"

struct output_options {
    const char *prefix, *folder;
};

/* Both fill in a struct output_options. */
extern const struct option_group output_path_options;   /* -o and -d */
extern const struct option_group output_folder_options; /* -d alone */

/* Where they say, with their placeholders expanded. A signal discards what is not published. NULL on failure. */
struct destination *output_options_open(const struct output_options *options, struct error *err);

/* Whether the folder is there already, and may be written in. */
bool output_folder_exists(const struct output_options *options);

/* Where to write a command's only file: PREFIX and `ending`, unless the prefix ends so. The caller frees it. */
char *output_single_file(const struct destination *destination, const char *ending);
