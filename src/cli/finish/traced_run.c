/* The saved form is a run of strings, each with its NUL: NAME=word for each word of each option, or NAME for an
 * option without one; an empty string; then the facts, in a fixed order. */
#include "cli/finish/traced_run.h"

#include "base/array.h"
#include "cli/commands.h"
#include "cli/options/option_values.h"

#include <inttypes.h>

void traced_run_save_options(struct buffer *out, const struct invocation *call)
{
    for (size_t i = 0; i < arrlenu(call->states); i++) {
        const struct option_state *state = &call->states[i];
        if (!state->field || (state->origin == ORIGIN_DEFAULT && !state->option->fallback))
            continue;
        char **words = option_words(state);
        for (size_t j = 0; j < arrlenu(words); j++)
            buffer_printf(out, "%s=%s%c", state->option->name, words[j], '\0');
        if (!words)
            buffer_printf(out, "%s%c", state->option->name, '\0');
        array_free_strings(words);
    }
    buffer_put_char(out, '\0');
}

void traced_run_save_facts(struct buffer *out, const struct traced_run *run)
{
    buffer_printf(out, "%s%c%s%c", run->start_folder, '\0', run->home, '\0');
    buffer_printf(out, "%jd %" PRId64 " %" PRIu64 "%c", (intmax_t)run->launch_time, run->job.rank, run->job.size, '\0');
}

/* Gives the option that starts at `*at` all its words, and steps past them. */
static bool load_option(struct invocation *call, const char **at, struct error *err)
{
    size_t length = strcspn(*at, "=");
    char *name = xstrndup(*at, length);
    const struct option_state *state = options_find(call, name);
    const char **words = NULL;
    do {
        if ((*at)[length])
            arrput(words, *at + length + 1);
        *at += strlen(*at) + 1;
    } while (strncmp(*at, name, length) == 0 && (*at)[length] == '=' && state &&
             !(state->option->traits & OPTION_JOINS_WORDS));
    bool ok = options_set(call, name, words, arrlenu(words), err);
    arrfree(words);
    free(name);
    return ok;
}

bool traced_run_parse(struct traced_run *run, struct invocation *call, const char *saved, size_t size,
                      struct error *err)
{
    enum { FACT_COUNT = 3 };
    options_begin(call, &trace_command);
    *run = (struct traced_run){.settings = call->settings};
    const char *facts = memmem(saved, size, "\0", 2), *end = saved + size;
    size_t fact_count = 0;
    for (const char *at = facts ? facts + 2 : end; at < end; at++)
        fact_count += !*at;
    if (fact_count != FACT_COUNT)
        return error_set(err, "the run's settings are damaged");
    for (const char *at = saved; at < facts;)
        if (!load_option(call, &at, err))
            return error_wrap(err, "the run's settings");

    run->start_folder = xstrdup(facts + 2);
    run->home = xstrdup(facts + 2 + strlen(run->start_folder) + 1);
    char *number = (char *)facts + 2 + strlen(run->start_folder) + 1 + strlen(run->home) + 1;
    run->launch_time = (time_t)strtoll(number, &number, 10);
    run->job.rank = strtoll(number, &number, 10);
    run->job.size = strtoull(number, NULL, 10);
    return (run->settings->summary_file && run->settings->formats) || error_set(err, "the run's settings are damaged");
}

bool traced_run_load(struct traced_run *run, struct invocation *call, const char *saved, size_t size, struct error *err)
{
    return traced_run_parse(run, call, saved, size, err) && trace_settings_resolve(call, err);
}

void traced_run_free(struct traced_run *run)
{
    free(run->start_folder);
    free(run->home);
}
