/* weft merge */
#include "cli/output/one_database.h"

#include "base/array.h"
#include "cli/commands.h"
#include "formats/rocpd/rocpd.h"

static bool copy_and_warn(struct inputs *inputs, const struct input_file *databases, const char *path,
                          struct error *err)
{
    sqlite3 *db = merge_verbatim(databases, path, err) ? rocpd_open_for_query(path, err) : NULL;
    bool ok = db && merge_warn(inputs, databases, db, err);
    sqlite3_close(db);
    return ok;
}

struct merge_settings {
    struct input_options input;
    struct output_options output;
};

static bool merge(struct inputs *inputs, const struct output_options *output, struct rocpd_naming naming,
                  struct error *err)
{
    struct destination *destination = inputs_open_destination(inputs, output, err);
    if (!destination)
        return false;
    char *path = output_single_file(destination, ".db");
    struct input_file *databases = inputs_window(inputs) ? NULL : merge_whole_databases(inputs);
    bool ok = (databases ? copy_and_warn(inputs, databases, path, err) : merge_through_model(inputs, path, err)) &&
              rocpd_apply_naming(path, naming, err) && destination_publish(destination, err);
    arrfree(databases);
    free(path);
    destination_close(destination);
    return ok;
}

static int run_merge(struct invocation *call, struct error *err)
{
    const struct merge_settings *settings = call->settings;
    struct inputs *inputs;
    int status = inputs_open(&inputs, call, &settings->input, err);
    if (status == EXIT_SUCCESS && !merge(inputs, &settings->output, merge_naming(call, &settings->input), err))
        status = EXIT_FAILURE;
    inputs_close(inputs);
    return status;
}

static const struct option_group name_options = {
    "Output",
    (const struct command_option[]){
        {"output-file", 'o', OPTION_TEXT, OPTION_FIELD(struct output_options, prefix), .argument = "NAME",
         .variable = "ROCPD_OUTPUT_NAME", .fallback = "merged", .help = "write NAME.db"},
        {0},
    },
};

const struct command merge_command = {
    .name = "merge",
    .usage = "[options] INPUT...",
    .summary = "join traces into one database",
    .description = "Writes one rocpd database that holds all processes of the inputs.",
    .groups =
        (const struct group_use[]){
            {&input_path_options, offsetof(struct merge_settings, input)},
            {&input_filter_options, offsetof(struct merge_settings, input)},
            {&name_options, offsetof(struct merge_settings, output)},
            {&output_folder_options, offsetof(struct merge_settings, output)},
            {&input_naming_options, offsetof(struct merge_settings, input)},
            {0},
        },
    .settings_size = sizeof(struct merge_settings),
    .operands = OPERANDS_FILES,
    .run = run_merge,
};
