#include "cli/output/output_options.h"

#include "base/files.h"
#include "base/memory.h"
#include "cli/options/placeholders.h"

#include <unistd.h>

static const struct command_option prefix_and_folder[] = {
    {"output-file", 'o', OPTION_TEXT, OPTION_FIELD(struct output_options, prefix), .argument = "PREFIX",
     .variable = "ROCPD_OUTPUT_NAME", .fallback = "out", .help = "the start of each file's name"},
    {"output-path", 'd', OPTION_TEXT, OPTION_FIELD(struct output_options, folder), .alias = "output-directory",
     .argument = "FOLDER", .variable = "ROCPD_OUTPUT_PATH", .fallback = "rocpd-output-data",
     .help = "where the files go"},
    {0},
};

const struct option_group output_path_options = {"Output", prefix_and_folder};
const struct option_group output_folder_options = {"Output", prefix_and_folder + 1};

static char *expand_folder(const struct output_options *options, struct error *err)
{
    return placeholders_expand_here(*options->folder ? options->folder : ".", err);
}

static bool check_prefix(const char *prefix, struct error *err)
{
    const char *name = path_base_name(prefix);
    return name[strspn(name, ".")] || error_set(err, "-o '%s' names no file; a folder goes after -d", prefix);
}

struct destination *output_options_open(const struct output_options *options, struct error *err)
{
    char *folder = expand_folder(options, err);
    char *prefix = folder ? placeholders_expand_here(options->prefix, err) : NULL;
    struct destination *destination =
        prefix && check_prefix(prefix, err) ? destination_open(folder, prefix, err) : NULL;
    if (destination)
        destination_discard_on_signal(destination);
    free(folder);
    free(prefix);
    return destination;
}

bool output_folder_exists(const struct output_options *options)
{
    char *folder = expand_folder(options, &(struct error){0});
    bool exists = folder && access(folder, W_OK) == 0;
    free(folder);
    return exists;
}

char *output_single_file(const struct destination *destination, const char *ending)
{
    const char *stem = destination_stem(destination);
    return xasprintf("%s/%s%s", destination_staging_folder(destination), stem,
                     path_ends_with(stem, ending) ? "" : ending);
}
