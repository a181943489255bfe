#include "cli/trace/passes.h"

#include "base/array.h"
#include "base/files.h"
#include "cli/options/option_values.h"
#include "cli/options/spelling.h"
#include "cli/trace/job_file.h"
#include "cli/trace/trace_settings.h"
#include "cli/trace/trace_variables.h"

enum { MOST_GROUPS = 256 }; /* the command line is parsed anew for each */

static bool refuse_key(const struct invocation *call, const char *key, struct error *err)
{
    struct spelling search = {.word = key + strspn(key, "-")};
    for (size_t i = 0; i < arrlenu(call->states); i++)
        spelling_offer(&search, call->states[i].option->name);
    if (!search.best)
        return error_set(err, "unknown key; a key is a long option's name, and --help lists those");
    char *nearest = xstrdup(search.best);
    for (char *dash = nearest; (dash = strchr(dash, '-'));)
        *dash = '_';
    error_set(err, "unknown key; did you mean %s?", nearest);
    free(nearest);
    return false;
}

static bool store_entry(struct invocation *call, struct option_state *state, const struct job_entry *entry,
                        struct error *err)
{
    state->origin = ORIGIN_DEFAULT; /* so that a list is replaced, and not added to */
    if (entry->is_list)
        return option_store(call, state, ORIGIN_GIVEN, (const char *const *)entry->words, arrlenu(entry->words), err);
    return option_store_text(call, state, ORIGIN_GIVEN, entry->words[0], err);
}

/* The caller frees it. */
static char *value_of(const struct option_state *state)
{
    struct buffer out = {0};
    char **words = option_words(state);
    for (size_t i = 0; i < arrlenu(words); i++)
        buffer_printf(&out, i ? " %s" : "%s", words[i]);
    array_free_strings(words);
    /* --ompt-trace takes a list, but alone it means what `ompt_trace: true` does. */
    if (state->option->traits & OPTION_MAY_BE_EMPTY && (!out.length || tristate_from_word(buffer_text(&out)))) {
        bool is_off = tristate_from_word(buffer_text(&out)) == TRISTATE_FALSE;
        out.length = 0;
        buffer_put_text(&out, is_off ? "no" : "yes");
    }
    return buffer_take(&out);
}

/* Neither the command line nor the file comes first: where they differ, one of them is a mistake. */
static bool unite(struct invocation *call, struct option_state *state, const struct job_entry *entry, struct error *err)
{
    const struct command_option *option = state->option;
    bool by_variable = state->origin == ORIGIN_VARIABLE && option->traits & OPTION_VARIABLE_IS_GIVEN;
    if (!state->field || !(state->origin == ORIGIN_GIVEN || by_variable))
        return store_entry(call, state, entry, err);
    char *before = value_of(state), *after = store_entry(call, state, entry, err) ? value_of(state) : NULL;
    bool ok = after && (strcmp(before, after) == 0 ||
                        error_set(err, "'%s' conflicts with '%s' from %s%s", after, before, by_variable ? "" : "--",
                                  by_variable ? option->variable : option->name));
    free(before);
    free(after);
    return ok;
}

static bool apply_entry(struct invocation *call, const struct job_entry *entry, struct error *err)
{
    struct option_state *state = options_find(call, entry->key);
    if (!state)
        return refuse_key(call, entry->key, err);
    if (state == options_find(call, "input"))
        return error_set(err, "a job file cannot name another");
    bool is_unset = !entry->words || (!entry->is_list && !*entry->words[0] && option_is_list(state->option));
    return is_unset || unite(call, state, entry, err);
}

/* No shell has seen a job file, or what follows an option's `=`. A folder named ~ is dangerous to remove. */
static bool expand_home(struct invocation *call, const char *option, const char *path, struct error *err)
{
    const char *home = getenv("HOME");
    if (!home || !*home || !path || path[0] != '~' || (path[1] && path[1] != '/'))
        return true;
    return options_take_word(call, option, xasprintf("%s%s", home, path + 1), err);
}

/* `counters` is the one --pmc group that the pass keeps; either may be NULL. */
static bool add_pass(struct pass **passes, const struct invocation *whole, const char *counters, const struct job *job,
                     struct error *err)
{
    arrput(*passes, ((struct pass){.job_line = job ? job->line : 0}));
    struct invocation *call = &arrlast(*passes).call;
    if (!options_parse(call, whole->command, whole->arguments, err))
        return false;
    struct trace_settings *settings = call->settings;
    arrfree(settings->counter_groups);
    options_find(call, "pmc")->origin = ORIGIN_DEFAULT;
    if (counters && !options_set_word(call, "pmc", counters, err))
        return false;
    for (size_t i = 0; job && i < arrlenu(job->entries); i++)
        if (!apply_entry(call, &job->entries[i], err))
            return error_wrap(err, "%s: line %zu: %.100s", settings->job_file, job->entries[i].line,
                              job->entries[i].key);
    return trace_variables_settle(call, err) && expand_home(call, "output-directory", settings->folder, err) &&
           expand_home(call, "output-file", settings->prefix, err);
}

static bool move_into(struct invocation *call, const char *subfolder, struct error *err)
{
    const struct trace_settings *settings = call->settings;
    /* An absolute prefix leaves -d no say. */
    bool by_prefix = settings->prefix && settings->prefix[0] == '/';
    const char *base = by_prefix ? path_base_name(settings->prefix) : NULL;
    char *path = by_prefix ? xasprintf("%.*s%s/%s", (int)(base - settings->prefix), settings->prefix, subfolder, base)
                           : path_join(settings->folder ? settings->folder : "", subfolder);
    return options_take_word(call, by_prefix ? "output-file" : "output-directory", path, err);
}

static bool has_counters(const struct job *job)
{
    const struct job_entry *entry = job_find(job, "pmc");
    return entry && entry->words;
}

static bool plan(struct pass **passes, const struct invocation *call, const struct job_file *file, struct error *err)
{
    const char **groups = ((const struct trace_settings *)call->settings)->counter_groups;
    size_t job_count = arrlenu(file->jobs);
    /* One job without counters only supplies options, so it is no pass of its own beside those of --pmc. */
    const struct job *common = job_count == 1 && !has_counters(file->jobs) ? file->jobs : NULL;
    bool has_own_passes = job_count && !common, ok = true;
    if (arrlenu(groups) > MOST_GROUPS)
        return error_set(err, "--pmc: more than %d groups", MOST_GROUPS);
    for (size_t i = 0; ok && i < arrlenu(groups); i++)
        ok = add_pass(passes, call, groups[i], common, err);
    for (size_t i = 0; ok && has_own_passes && i < job_count; i++)
        ok = add_pass(passes, call, NULL, &file->jobs[i], err);
    if (ok && !*passes)
        ok = add_pass(passes, call, NULL, common, err);

    for (size_t i = 0; ok && (has_own_passes || arrlenu(groups) > 1) && i < arrlenu(*passes); i++) {
        char *subfolder = xasprintf("%s_%zu", file->is_text ? "pmc" : "pass", i + 1);
        ok = move_into(&(*passes)[i].call, subfolder, err);
        free(subfolder);
    }
    return ok;
}

bool passes_plan(struct pass **passes, const struct invocation *call, struct error *err)
{
    const char *path = ((const struct trace_settings *)call->settings)->job_file;
    struct job_file file = {0};
    *passes = NULL;
    bool ok =
        (!path || job_file_read(&file, path, err) || error_wrap(err, "%s", path)) && plan(passes, call, &file, err);
    job_file_free(&file);
    return ok;
}

void passes_free(struct pass *passes)
{
    for (size_t i = 0; i < arrlenu(passes); i++)
        options_free(&passes[i].call);
    arrfree(passes);
}
