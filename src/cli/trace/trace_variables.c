#include "cli/trace/trace_variables.h"

#include "base/array.h"
#include "cli/trace/trace_settings.h"

static bool came_from_variable(const struct invocation *call, const char *name)
{
    return options_find(call, name)->origin == ORIGIN_VARIABLE;
}

/* An inherited false is only a default spelled out: unlike an option's, it does not hold back an aggregate. */
static void forget_false_variables(struct invocation *call)
{
    for (size_t i = 0; i < arrlenu(call->states); i++) {
        struct option_state *state = &call->states[i];
        if (state->origin != ORIGIN_VARIABLE || !state->is_off)
            continue;
        state->origin = ORIGIN_DEFAULT;
        if (state->field && state->option->kind == OPTION_BOOL)
            *(enum tristate *)state->field = TRISTATE_UNSET;
    }
}

bool trace_variables_settle(struct invocation *call, struct error *err)
{
    struct trace_settings *settings = call->settings;
    settings->formats |= settings->inherited_formats;
    if (settings->demangled_kernels == TRISTATE_FALSE && !options_given(call, "mangled-kernels") &&
        !options_set_word(call, "mangled-kernels", "yes", err))
        return false;
    if (came_from_variable(call, "collection-period") && !options_set_word(call, "collection-period-unit", "nsec", err))
        return false;
    if (came_from_variable(call, "ompt-trace") && arrlenu(settings->openmp_words) == 1 &&
        tristate_from_word(settings->openmp_words[0]) == TRISTATE_FALSE)
        options_find(call, "ompt-trace")->is_off = true;
    forget_false_variables(call);
    return true;
}
