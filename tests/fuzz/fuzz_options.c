/*
 * What people type, and the files that stand for it. A part's name says what it holds:
 *
 *   trace, convert...   that command's arguments, one on each line
 *   job.ENDING          a job file, which the next `trace` gets with -i
 *   index               a package's index
 *   pattern             a name with placeholders, then the variables that it may use, one on each line
 *   settings            the options that a spool keeps
 *
 * No program is started and no output is written, and the paths in an input are never followed.
 */
#include "base/array.h"
#include "base/files.h"
#include "cli/finish/traced_run.h"
#include "cli/input/inputs.h"
#include "cli/input/package_index.h"
#include "cli/options/placeholders.h"
#include "cli/options/rank_list.h"
#include "cli/trace/passes.h"
#include "harness.h"

/* An array for array_free_strings(), without a final NULL. */
static char **split_lines(struct text_span content)
{
    char *text = xstrndup(content.text, content.length), **lines = NULL;
    for (char *rest = text; rest;)
        arrput(lines, xstrdup(strsep(&rest, "\n")));
    free(text);
    return lines;
}

static void expand(const char *pattern, char *const *words)
{
    struct placeholder_context context = {
        .pid = 7, .hostname = "node", .folder = "/home/a", .arguments = words, .environment = words, .rank = 3};
    char **names = NULL;
    free(placeholders_expand(pattern, &context, &(struct error){0}));
    placeholders_list_variables(pattern, &names);
    array_free_strings(names);
}

static void expand_lines(struct text_span content)
{
    char **lines = split_lines(content);
    arrput(lines, NULL);
    expand(lines[0], lines + 1);
    array_free_strings(lines);
}

static bool all_passes_echo(const struct invocation *call, struct error *err)
{
    struct pass *passes;
    bool ok = passes_plan(&passes, call, err);
    for (size_t i = 0; ok && i < arrlenu(passes); i++) {
        const struct trace_settings *settings = passes[i].call.settings;
        ok = settings->echoes == TRISTATE_TRUE || error_set(err, "it would run");
        expand(settings->prefix ? settings->prefix : "", NULL);
    }
    passes_free(passes);
    return ok;
}

/* With --echo the command checks all that it would otherwise, and runs nothing. */
static void check_trace(struct text_span content, const char *job_name)
{
    char **arguments = split_lines(content), *job_path = job_name ? path_join(INPUT_FOLDER, job_name) : NULL;
    if (job_path) {
        arrins(arguments, 0, job_path);
        arrins(arguments, 0, xstrdup("-i"));
    }
    arrins(arguments, 0, xstrdup("--echo"));
    arrput(arguments, NULL);
    struct invocation call;
    struct error err = {0};
    bool ok = options_parse(&call, &trace_command, arguments, &err);
    const char *named = ((const struct trace_settings *)call.settings)->job_file;
    if (ok && !call.wants_help && (!named || (job_path && strcmp(named, job_path) == 0)))
        ok = all_passes_echo(&call, &err) && trace_command.run(&call, &err) == EXIT_SUCCESS;
    harness_require(ok || err.text[0], "a refusal gives no reason");
    options_free(&call);
    array_free_strings(arguments);
}

static void check_input_options(const struct input_options *options)
{
    struct error err;
    struct rank_range *ranks = NULL;
    if (options->ranks && rank_list_parse(options->ranks, &ranks, &err))
        rank_list_contains(ranks, 3);
    arrfree(ranks);
    bool needs_survey;
    struct survey survey = {.record_count = 1, .first_ns = 1000, .last_ns = INT64_MAX};
    if (window_options_check(&options->window, &needs_survey, &err))
        window_options_resolve(&options->window, &survey, &(struct window){0}, &err);
}

static void check_subcommand(const struct command *command, struct text_span content)
{
    char **arguments = split_lines(content);
    arrput(arguments, NULL);
    struct invocation call;
    struct error err = {0};
    bool ok = options_parse(&call, command, arguments, &err);
    harness_require(ok || err.text[0], "a refusal gives no reason");
    for (const struct group_use *use = command->groups; ok && use && use->group; use++)
        if (use->group == &input_filter_options)
            check_input_options((const struct input_options *)((const char *)call.settings + use->offset));
    options_free(&call);
    array_free_strings(arguments);
}

static void check_index(struct text_span content)
{
    struct package_index index;
    struct buffer text = {0};
    struct error err;
    harness_write(INPUT_FOLDER, PACKAGE_INDEX_NAME, content);
    if (package_index_read(&index, INPUT_FOLDER "/" PACKAGE_INDEX_NAME, &err))
        package_index_write(&index, &text, &err);
    package_index_free(&index);
    buffer_free(&text);
}

static void check_settings(struct text_span content)
{
    struct traced_run run;
    struct invocation call;
    char *saved = memcpy(xcalloc(content.length + 1, 1), content.text, content.length);
    traced_run_load(&run, &call, saved, content.length, &(struct error){0});
    traced_run_free(&run);
    options_free(&call);
    free(saved);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct command *const subcommands[] = {&convert_command, &summary_command, &analyze_command,
                                                        &diff_command,    &query_command,   &snapshot_command};
    struct part *parts = harness_begin(data, size);
    const char *job_name = NULL;
    for_each_in (part, parts) {
        if (strncmp(part->name, "job.", 4) == 0)
            harness_write(INPUT_FOLDER, job_name = part->name, part->content);
        else if (strcmp(part->name, "trace") == 0)
            check_trace(part->content, job_name);
        else if (strcmp(part->name, "index") == 0)
            check_index(part->content);
        else if (strcmp(part->name, "pattern") == 0)
            expand_lines(part->content);
        else if (strcmp(part->name, "settings") == 0)
            check_settings(part->content);
        for (size_t i = 0; i < COUNT_OF(subcommands); i++)
            if (strcmp(part->name, subcommands[i]->name) == 0)
                check_subcommand(subcommands[i], part->content);
    }
    arrfree(parts);
    return 0;
}
