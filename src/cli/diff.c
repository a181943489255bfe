/* weft diff */
#include "analysis/run_groups.h"
#include "analysis/tally.h"
#include "analysis/warm_up.h"
#include "base/array.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/input/inputs.h"
#include "cli/options/decimal.h"
#include "launch/abandoned.h"
#include "model/shortfalls.h"
#include "report/comparison_tables.h"
#include "report/regex.h"

#include <unistd.h>

/* As diff(1) and cmp(1) have them. */
enum { EXIT_SLOWER = 1, EXIT_TROUBLE = 2 };

enum diff_format { DIFF_CONSOLE, DIFF_JSON };

struct diff_settings {
    struct input_options input;
    const char *match, *fail_above;
    uint64_t skip_first;
    enum diff_format format;
    bool shows_all, allows_incomplete, truncate_kernels;
};

static bool parse_percent(const char *word, double *percent, struct error *err)
{
    const char *end = decimal_real(word, percent);
    return (end && strcmp(end, "%") == 0) || error_set(err, "'%s' is not a percentage such as 5%%", word);
}

static bool check_percent(const char *word, struct error *err)
{
    return parse_percent(word, &(double){0}, err);
}

#define SETTING(member) OPTION_FIELD(struct diff_settings, member)

static const struct option_group choice_options = {
    "What to compare",
    (const struct command_option[]){
        {"match", 0, OPTION_TEXT, SETTING(match), .argument = "REGEX", .check = regex_check,
         .help = "only the names in which this regular expression is found"},
        {"skip-first", 0, OPTION_NUMBER, SETTING(skip_first), .argument = "N",
         .help = "leave out the first N instances of each name in each process, as warm-up"},
        {"ranks", 0, OPTION_TEXT, SETTING(input.ranks), .argument = "LIST", .help = "only these ranks, such as 0-3,8"},
        {"truncate-kernels", 0, OPTION_FLAG, SETTING(truncate_kernels),
         .help = "group kernels by their bare function name"},
        {"kernel-rename", 0, OPTION_FLAG, SETTING(input.kernel_rename),
         .help = "group kernels by the range that they were launched in"},
        {"allow-incomplete", 0, OPTION_FLAG, SETTING(allows_incomplete),
         .help = "compare even traces that lost events or were cut short"},
        {0},
    },
};

static const struct option_group verdict_options = {
    "Output",
    (const struct command_option[]){
        {"fail-above", 0, OPTION_TEXT, SETTING(fail_above), .argument = "PERCENT", .check = check_percent,
         .help = "exit with 1 if total device time, or a row with at least 1% of its table's time, slowed by more than "
                 "this (5%) and more than its noise"},
        {"format", 'f', OPTION_CHOICE, SETTING(format), .alias = "output-format", .argument = "FORMAT",
         .choices = (const char *const[]){"console", "json", NULL}, .fallback = "console",
         .help = "either goes to standard output"},
        {"all", 0, OPTION_FLAG, SETTING(shows_all), .help = "show every row, changed or not"},
        {0},
    },
};

struct diff {
    const struct invocation *call;
    const struct diff_settings *settings;
    pcre2_code *regex; /* NULL to take every name */
    struct error regex_failure;
    struct sides sides;
};

static bool name_matches(const char *name, void *context)
{
    struct diff *diff = context;
    bool is_found = !diff->regex;
    if (diff->regex && !*diff->regex_failure.text)
        regex_find(diff->regex, name, &is_found, &diff->regex_failure);
    return is_found;
}

static const char *source_of(const struct trace *trace, uint32_t process)
{
    return trace_text(trace, trace_process(trace, process)->source);
}

/* Missing events would pass for a gain in speed. */
static bool check_complete(const struct trace *trace, const struct run_set *set, struct error *err)
{
    static const char remedy[] = "--allow-incomplete compares it all the same";
    for (uint32_t i = 0; i < trace->processes.count; i++)
        for_each_in (loss, trace_process(trace, i)->losses)
            if (!loss_is_of_detail(trace, loss))
                return error_set(err, "%s: events were lost: %s; %s", source_of(trace, i),
                                 trace_text(trace, loss->cause), remedy);
    if (set->unfinished_count)
        return error_set(err, "%s: the run was cut short: '%.200s' is unfinished; %s",
                         source_of(trace, set->unfinished.process), set->unfinished.name, remedy);
    for (uint32_t i = 0; i < trace->processes.count; i++) {
        const char *death = process_death(trace, trace_process(trace, i));
        if (death)
            return error_set(err, "%s: the run was cut short: it was %s; %s", source_of(trace, i), death, remedy);
    }
    return true;
}

/* A spool is a run, or some ranks of one, that has no trace yet. */
static bool check_no_spool(const char *folder, struct error *err)
{
    char **spools = NULL;
    store_find(folder, &spools, &(struct error){0});
    enum store_debt debt = DEBT_NONE;
    for_each_in (spool, spools) {
        enum store_debt own = store_find_debt(*spool);
        debt = MAX(debt, own);
    }
    array_free_strings(spools);
    return !debt || store_explain_debt(debt, folder, err);
}

static bool check_runs(const struct diff *diff, const struct trace *trace, const struct run_set *set, struct error *err)
{
    size_t *events = xcalloc(set->run_count + 1, sizeof *events), *sizes = xcalloc(set->run_count + 1, sizeof *sizes);
    for (size_t i = 0; i < arrlenu(set->has_events); i++)
        events[set->run_of[i]] += set->has_events[i];
    const char *empty = set->run_count ? NULL : set->path;
    for (uint32_t i = 0; i < arrlenu(set->run_of); i++) {
        sizes[set->run_of[i]]++;
        if (!empty && !events[set->run_of[i]])
            empty = source_of(trace, i);
    }
    if (!empty && sizes[0] != sizes[set->run_count - 1])
        log_warning("%s: its first run has %zu processes, but its last has %zu", set->path, sizes[0],
                    sizes[set->run_count - 1]);
    free(events);
    free(sizes);
    return !empty || error_set(err, "%s: there are no events to compare%s", empty,
                               diff->settings->skip_first ? " after --skip-first" : "");
}

static bool gather(struct diff *diff, enum side side, struct trace *trace, struct error *err)
{
    const struct diff_settings *settings = diff->settings;
    struct invocation one_side = {.operands = &diff->call->operands[side], .operand_count = 1};
    struct input_options options = settings->input;
    options.clock_sync = CLOCK_SYNC_NONE; /* durations need no common timeline, and separate runs have none */
    struct inputs *inputs;
    if (inputs_open(&inputs, &one_side, &options, err) != EXIT_SUCCESS)
        return false;
    struct grouping_options grouping = {
        .kernel_rename = options.kernel_rename,
        .kernel_naming = settings->truncate_kernels ? KERNEL_NAMES_TRUNCATED : KERNEL_NAMES_DEMANGLED,
    };
    struct sink *sink = sink_after_warm_up(sides_sink(&diff->sides, side, trace, &grouping), settings->skip_first);
    bool ok = inputs_scan(inputs, trace, sink, err) && sink_finish(sink, err);
    sink_close(sink);
    inputs_close(inputs);
    return ok;
}

static bool read_side(struct diff *diff, enum side side, struct error *err)
{
    struct run_set *set = &diff->sides.sets[side];
    struct trace trace;
    trace_init(&trace);
    set->path = diff->call->operands[side];
    bool ok = (diff->settings->allows_incomplete || check_no_spool(set->path, err)) && gather(diff, side, &trace, err);
    if (ok) {
        set->run_of = run_groups_find(&trace, &set->run_count);
        ok = (diff->settings->allows_incomplete || check_complete(&trace, set, err)) &&
             check_runs(diff, &trace, set, err);
    }
    if (ok)
        tally_warn(&(struct tally){.unfinished_count = set->unfinished_count}, &trace);
    trace_free(&trace);
    return ok;
}

static bool print(const struct diff *diff, const struct comparison *comparison, struct error *err)
{
    struct buffer out;
    buffer_attach(&out, STDOUT_FILENO, "standard output");
    if (diff->settings->format == DIFF_JSON)
        comparison_put_json(&out, comparison, diff->sides.sets);
    else
        comparison_put_console(&out, comparison, diff->sides.sets, diff->settings->shows_all);
    return buffer_close(&out, err);
}

static int name_failure(const struct comparison *comparison, struct error *err)
{
    const struct change *worst = &comparison->device_time;
    for (size_t i = 0; i < arrlenu(comparison->changes); i++) {
        const struct change *change = comparison_at(comparison, i);
        if (change->fails && (!worst->fails || change->rise_ns > worst->rise_ns))
            worst = change;
    }
    error_set(err, "%zu %s slowed by more than %g%% and more than the noise; the costliest is '%.200s'",
              comparison->failure_count, comparison->failure_count == 1 ? "row" : "rows", comparison->limit_percent,
              worst->name);
    return EXIT_SLOWER;
}

static int conclude(const struct diff *diff, const struct comparison *comparison, struct error *err)
{
    if (!comparison->changes && diff->settings->match)
        error_set(err, "--match '%s': no kernel, call or range has such a name", diff->settings->match);
    else if (!comparison->changes)
        error_set(err, "%s: nothing in it took any time", diff->sides.sets[SIDE_BASE].path);
    else if (print(diff, comparison, err))
        return comparison->failure_count ? name_failure(comparison, err) : EXIT_SUCCESS;
    return EXIT_TROUBLE;
}

static int compare(struct diff *diff, struct error *err)
{
    const struct diff_settings *settings = diff->settings;
    double limit_percent = -1;
    if ((settings->fail_above && !parse_percent(settings->fail_above, &limit_percent, err)) ||
        !read_side(diff, SIDE_BASE, err) || !read_side(diff, SIDE_NEW, err))
        return EXIT_TROUBLE;
    struct comparison comparison;
    bool ok = comparison_make(&comparison, &diff->sides, (struct name_filter){name_matches, diff}, limit_percent, err);
    if (ok && *diff->regex_failure.text)
        ok = error_set(err, "--match: %s", diff->regex_failure.text);
    int status = ok ? conclude(diff, &comparison, err) : EXIT_TROUBLE;
    comparison_free(&comparison);
    return status;
}

static int run_diff_command(struct invocation *call, struct error *err)
{
    struct diff diff = {.call = call, .settings = call->settings};
    if (call->operand_count != SIDE_COUNT) {
        error_set(err, "name two inputs, BASE and NEW; for several runs, name their folder or quote a pattern");
        return EXIT_USAGE;
    }
    if (diff.settings->match && !(diff.regex = regex_compile(diff.settings->match, 0, err)))
        return EXIT_USAGE;
    sides_init(&diff.sides);
    int status = compare(&diff, err);
    sides_free(&diff.sides);
    pcre2_code_free(diff.regex);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .usage = "[options] BASE NEW",
    .summary = "show what became slower, faster, new or gone between two traces",
    .description =
        "Compares the time of each kernel, call and range, and tells change from noise. Each side is a trace,\n"
        "or a folder of several runs. Errors, and traces that are empty, lossy or cut short, exit with 2.\n"
        "  weft diff before.db after.db\n"
        "  weft diff --fail-above 5% --skip-first 3 main/ branch/",
    .groups = (const struct group_use[]){{&choice_options, 0}, {&verdict_options, 0}, {0}},
    .settings_size = sizeof(struct diff_settings),
    .operands = OPERANDS_FILES,
    .run = run_diff_command,
};
