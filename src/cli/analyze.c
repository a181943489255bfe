/* weft analyze */
#include "cli/commands.h"
#include "cli/input/inputs.h"
#include "cli/options/decimal.h"
#include "report/analysis_text.h"

#include <unistd.h>

enum { CONSOLE_ROWS = 8 };

struct analyze_settings {
    struct input_options input;
    enum { AS_CONSOLE, AS_JSON } format;
    const char *threshold;
    uint64_t rows;
};

#define SETTING(member) OPTION_FIELD(struct analyze_settings, member)

static bool parse_threshold(const char *word, double *percent)
{
    const char *end = decimal_real(word, percent);
    return end && (!*end || strcmp(end, "%") == 0) && *percent <= 100;
}

static bool check_threshold(const char *word, struct error *err)
{
    double percent;
    return parse_threshold(word, &percent) || error_set(err, "'%s' is not a percentage from 0 to 100", word);
}

static const struct option_group analysis_options = {
    "Output",
    (const struct command_option[]){
        {"format", 'f', OPTION_CHOICE, SETTING(format), .alias = "output-format", .argument = "FORMAT",
         .choices = (const char *const[]){"console", "json", NULL}, .fallback = "console",
         .help = "what to print on standard output"},
        {"threshold", 0, OPTION_TEXT, SETTING(threshold), .argument = "PERCENT", .check = check_threshold,
         .help = "the share of the run that a loss must reach to be a finding (default: 5%)"},
        {"rows", 0, OPTION_NUMBER, SETTING(rows),
         .help = "the most rows of each table, and 0 for the findings alone (default: 8, and all in JSON)"},
        {0},
    },
};

static bool print(const struct invocation *call, const struct analysis *analysis, struct error *err)
{
    const struct analyze_settings *settings = call->settings;
    bool has_limit = options_given(call, "rows");
    struct buffer out;
    buffer_attach(&out, STDOUT_FILENO, "standard output");
    if (settings->format == AS_JSON)
        analysis_put_json(&out, analysis, has_limit ? settings->rows : SIZE_MAX);
    else if (analysis->event_count)
        analysis_put_console(&out, analysis, has_limit ? settings->rows : CONSOLE_ROWS);
    return buffer_close(&out, err);
}

static int run_analyze(struct invocation *call, struct error *err)
{
    const struct analyze_settings *settings = call->settings;
    double threshold = DEFAULT_THRESHOLD_PERCENT;
    if (settings->threshold)
        parse_threshold(settings->threshold, &threshold);
    struct inputs *inputs;
    int status = inputs_open(&inputs, call, &settings->input, err);
    if (status != EXIT_SUCCESS)
        return status;
    struct analysis analysis;
    struct sink *sink = analysis_open(&analysis, inputs_trace(inputs), threshold);
    bool ok = inputs_read_matched(inputs, sink, &analysis.matches, err);
    sink_close(sink);
    ok = ok && print(call, &analysis, err);
    analysis_free(&analysis);
    inputs_close(inputs);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command analyze_command = {
    .name = "analyze",
    .usage = "[options] INPUT...",
    .summary = "say what to fix: the losses that cost the most time, with their evidence",
    .description = "Finds idle devices, late ranks, uneven threads and hangs in one or more traces. For example:\n"
                   "  weft analyze out_results.db\n"
                   "  weft analyze --start 20% -f json run/",
    .groups =
        (const struct group_use[]){
            {&input_path_options, offsetof(struct analyze_settings, input)},
            {&input_filter_options, offsetof(struct analyze_settings, input)},
            {&analysis_options, 0},
            {0},
        },
    .settings_size = sizeof(struct analyze_settings),
    .operands = OPERANDS_FILES,
    .run = run_analyze,
};
