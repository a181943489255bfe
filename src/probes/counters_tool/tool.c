#include "model/symbol_text.h"
#include "probes/counters/entry.h"
#include "spool/counters.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* A child process may have dropped the preloaded library. */
#pragma weak weft_counters_configure

static pcre2_code *included, *excluded;
static enum kernel_naming naming;

/* The launcher has checked it. NULL if the variable is unset. */
static pcre2_code *compile(const char *variable)
{
    const char *pattern = getenv(variable);
    return pattern && *pattern
               ? pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, 0, &(int){0}, &(PCRE2_SIZE){0}, NULL)
               : NULL;
}

static enum counters_verdict apply(const pcre2_code *regex, const char *name, size_t length, bool wants_match)
{
    if (!regex)
        return COUNTERS_WANTED;
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    int status = match ? pcre2_match(regex, (PCRE2_SPTR)name, length, 0, 0, match, NULL) : PCRE2_ERROR_NOMEMORY;
    pcre2_match_data_free(match);
    if (status < PCRE2_ERROR_NOMATCH)
        return COUNTERS_FILTER_GAVE_UP;
    return (status >= 0) == wants_match ? COUNTERS_WANTED : COUNTERS_LEFT_OUT;
}

static enum counters_verdict judge(const char *raw_name)
{
    if (!included && !excluded)
        return COUNTERS_WANTED;
    char *function = naming == KERNEL_NAMES_MANGLED ? NULL : strndup(raw_name, symbol_function_length(raw_name));
    char *demangled = function ? cplus_demangle_v3(function, DMGL_PARAMS | DMGL_ANSI) : NULL;
    const char *name = demangled ? demangled : function ? function : raw_name;
    size_t length = strlen(name);
    if (naming == KERNEL_NAMES_TRUNCATED)
        name = symbol_truncate(name, &length);
    enum counters_verdict verdict = apply(included, name, length, true);
    if (verdict == COUNTERS_WANTED)
        verdict = apply(excluded, name, length, false);
    free(demangled);
    free(function);
    return verdict;
}

const struct rocp_tool *rocprofiler_configure(uint32_t version, const char *version_text, uint32_t priority,
                                              void *client);

const struct rocp_tool *rocprofiler_configure(uint32_t version, const char *version_text, uint32_t priority,
                                              void *client)
{
    (void)version_text, (void)priority;
    const struct rocp_tool *tool =
        weft_counters_configure ? weft_counters_configure(__builtin_return_address(0), judge) : NULL;
    if (!tool)
        return NULL;
    const char *naming_text = getenv(COUNTERS_NAMING_VARIABLE);
    naming = naming_text ? (enum kernel_naming)strtol(naming_text, NULL, 10) : KERNEL_NAMES_DEMANGLED;
    included = compile(COUNTERS_INCLUDE_VARIABLE);
    excluded = compile(COUNTERS_EXCLUDE_VARIABLE);
    /* From 1.0, which is 10000, the client's size comes before its name. */
    ((const char **)client)[version >= 10000] = "weft";
    return tool;
}
