/* weft convert */
#include "cli/commands.h"
#include "cli/output/one_database.h"
#include "cli/output/pipeline.h"
#include "cli/team/input_shares.h"
#include "cli/team/mpi_team.h"
#include "formats/rocpd/rocpd.h"

struct convert_settings {
    struct input_options input;
    struct output_options output;
    unsigned formats;
    struct write_options write;
    bool omit_kfd;
    enum mpi_use mpi;
};

#define SETTING(member) OPTION_FIELD(struct convert_settings, member)

static const struct option_group format_options = {
    "Output",
    (const struct command_option[]){
        {"output-format", 'f', OPTION_CHOICES, SETTING(formats), .alias = "format", .argument = "FORMAT",
         .choices = output_format_names, .help = "the formats to write"},
        {0},
    },
};

static const struct option_group timeline_options = {
    "Perfetto",
    (const struct command_option[]){
        {"group-by-queue", 0, OPTION_FLAG, SETTING(write.group_by_queue),
         .help = "a GPU track for each hardware queue, not for each stream"},
        {"annotate-args", 0, OPTION_FLAG, SETTING(write.annotate_args), .help = "add each call's arguments"},
        {"annotate-pmc", 0, OPTION_FLAG, SETTING(write.annotate_pmc), .help = "add the counter values of regions"},
        {"no-annotate-kfd", 0, OPTION_FLAG, SETTING(omit_kfd), .help = "leave out the fields of driver events"},
        {"split-size", 0, OPTION_SIZE, SETTING(write.split_bytes),
         .help = "cut the output into files of about this size, such as 500M, that each open alone"},
        {.name = "perfetto-backend",
         .kind = OPTION_CHOICE,
         .traits = OPTION_HIDDEN,
         .choices = (const char *const[]){"inprocess", NULL},
         .refused_choices = perfetto_backends_refused},
        {0},
    },
};

static bool check_settings(const struct invocation *call, struct error *err)
{
    enum { SMALLEST_PIECE = 4 << 10 };
    const struct convert_settings *settings = call->settings;
    if (!settings->formats)
        return error_set(err, "say which formats to write: -f csv, json, pftrace, otf2 or rocpd");
    if (!options_given(call, "split-size"))
        return true;
    if (!(settings->formats & 1U << FORMAT_PFTRACE))
        return error_set(err, "--split-size cuts only Perfetto output; add -f pftrace");
    return settings->write.split_bytes >= SMALLEST_PIECE ||
           error_set(err, "--split-size must be at least 4K; give a unit, as in 500M");
}

/* An archive has files for each process, so a team can share it. Every other format is the leader's to write. */
static enum sharing choose_sharing(unsigned formats)
{
    return formats == 1U << FORMAT_OTF2  ? SHARE_AMONG_ALL
           : formats & 1U << FORMAT_OTF2 ? SHARE_AMONG_FOLLOWERS
                                         : SHARE_NOTHING;
}

static bool write_formats(struct inputs *inputs, const struct destination *destination, unsigned formats,
                          const struct write_options *options, struct error *err)
{
    const struct team *team = options->team;
    const struct trace *trace = inputs_trace(inputs);
    struct sink *shared = NULL, *own = NULL;
    bool ok = true;
    if (team && formats & 1U << FORMAT_OTF2) {
        ok = (shared = output_writers[FORMAT_OTF2].open(trace, destination, options, err));
        formats &= ~(1U << FORMAT_OTF2);
    }
    formats = team_leads(team) ? formats : 0;
    if (ok && (formats || !shared))
        ok = (own = pipeline_open(trace, destination, formats, options, NULL, err));
    ok = team_agree(team, ok, err) && inputs_read_shared(inputs, own ? own : shared, team, err) &&
         team_agree(team, (!shared || sink_finish(shared, err)) && (!own || sink_finish(own, err)), err);
    sink_close(shared);
    sink_close(own);
    /* The leader must not remove the folder under a follower that is still closing files. */
    return team_agree(team, true, err) && ok;
}

static bool publish(const struct invocation *call, struct destination *destination, const struct write_options *options,
                    struct error *err)
{
    const struct convert_settings *settings = call->settings;
    char *database = destination_path(destination, ROCPD_FILE_NAME);
    bool ok = !(settings->formats & 1U << FORMAT_ROCPD) ||
              rocpd_apply_naming(database, merge_naming(call, &settings->input), err);
    free(database);
    output_formats_supersede(settings->formats, destination, options);
    return ok && destination_publish(destination, err);
}

static bool convert(struct inputs *inputs, const struct invocation *call, const struct team *team, struct error *err)
{
    const struct convert_settings *settings = call->settings;
    struct write_options options = settings->write;
    options.layout = LAYOUT_CONVERTED;
    options.agent_index = settings->input.agent_index;
    options.kernel_rename = settings->input.kernel_rename;
    options.annotate_kfd = !settings->omit_kfd;
    options.team = team;

    struct destination *destination = inputs_open_shared_destination(inputs, &settings->output, team, err);
    bool ok = destination && write_formats(inputs, destination, settings->formats, &options, err) &&
              (!team_leads(team) || publish(call, destination, &options, err));
    destination_close(destination);
    return ok;
}

static int convert_in_team(struct invocation *call, const struct team *team, struct error *err)
{
    const struct convert_settings *settings = call->settings;
    if (!check_settings(call, err))
        return EXIT_USAGE;
    struct inputs *inputs;
    int status = inputs_open_shared(&inputs, call, &settings->input, team, choose_sharing(settings->formats), err);
    if (status == EXIT_SUCCESS && !convert(inputs, call, team, err))
        status = EXIT_FAILURE;
    inputs_close(inputs);
    return status;
}

static int run_convert(struct invocation *call, struct error *err)
{
    return mpi_team_run(convert_in_team, ((const struct convert_settings *)call->settings)->mpi, call, err);
}

const struct command convert_command = {
    .name = "convert",
    .usage = "-f FORMAT... [options] INPUT...",
    .summary = "write traces as CSV, JSON, Perfetto, OTF2 or rocpd",
    .description = "Writes one or more traces in other formats, in a single pass. For example:\n"
                   "  weft convert -f pftrace out_results.db\n"
                   "  weft convert -f rocpd --start 40% --end 45% --ranks 0-3 run/",
    .groups =
        (const struct group_use[]){
            {&input_path_options, offsetof(struct convert_settings, input)},
            {&input_filter_options, offsetof(struct convert_settings, input)},
            {&format_options, 0},
            {&output_path_options, offsetof(struct convert_settings, output)},
            {&input_naming_options, offsetof(struct convert_settings, input)},
            {&timeline_options, 0},
            {&perfetto_buffer_options, 0},
            {&mpi_team_options, offsetof(struct convert_settings, mpi)},
            {0},
        },
    .settings_size = sizeof(struct convert_settings),
    .operands = OPERANDS_FILES,
    .run = run_convert,
};
