#include "cli/trace/trace_settings.h"

#include "base/array.h"
#include "base/log.h"
#include "cli/options/rank_list.h"
#include "cli/trace/counters.h"
#include "cli/trace/domain_settings.h"
#include "cli/trace/live_options.h"
#include "cli/trace/periods.h"
#include "spool/cuda.h"
#include "spool/openmp.h"

#include <unistd.h>

static bool is_on(enum tristate value)
{
    return value == TRISTATE_TRUE;
}

/* An aggregate turns on only what was not given, so an explicit "no" wins in any order. */
static void imply(enum tristate *member, bool implied)
{
    if (implied && *member == TRISTATE_UNSET)
        *member = TRISTATE_TRUE;
}

/* `words` is an array. */
static bool choose_openmp_operations(struct trace_settings *settings, const char **words, struct error *err)
{
    if (words)
        settings->openmp_operations = 0;
    for (size_t i = 0; i < arrlenu(words); i++) {
        bool is_all = strcasecmp(words[i], "all") == 0;
        if (!is_all && !openmp_category_operations(words[i]))
            return error_set(err, "--ompt-trace: '%s' cannot go with categories", words[i]);
        if (is_all && arrlenu(words) > 1)
            log_warning("--ompt-trace: 'all' includes the other categories, so everything is traced");
        settings->openmp_operations |= is_all ? OPENMP_ALL_OPERATIONS : openmp_category_operations(words[i]);
    }
    return true;
}

/* Returns the categories that --ompt-trace names, if any. */
static const char **resolve_openmp(struct trace_settings *settings)
{
    const char **words = settings->openmp_words;
    enum tristate truth = arrlenu(words) == 1 ? tristate_from_word(words[0]) : TRISTATE_UNSET;
    settings->domains[SPOOL_OPENMP] = truth == TRISTATE_FALSE ? TRISTATE_FALSE : TRISTATE_TRUE;
    settings->openmp_was_named = true;
    return truth == TRISTATE_UNSET ? words : NULL;
}

static uint64_t chosen_domains(const struct trace_settings *settings)
{
    uint64_t domains = 0;
    for (unsigned domain = 0; domain < SPOOL_DOMAIN_COUNT; domain++)
        domains |= is_on(settings->domains[domain]) ? SPOOL_DOMAIN_BIT(domain) : 0;
    return domains;
}

static void expand_aggregates(struct trace_settings *settings)
{
    enum tristate *domains = settings->domains;
    imply(&domains[SPOOL_MARKER], is_on(settings->kokkos));
    imply(&settings->kernel_rename, is_on(settings->kokkos));
    for (unsigned domain = 0; domain < SPOOL_DOMAIN_COUNT; domain++)
        if (domain_settings[domain].is_in_both_aggregates)
            imply(&domains[domain], is_on(settings->system) || is_on(settings->runtime));
    imply(&settings->hip, is_on(settings->system));
    imply(&settings->hsa, is_on(settings->system));
    imply(&domains[SPOOL_HIP_RUNTIME], is_on(settings->runtime) || is_on(settings->hip));
    imply(&domains[SPOOL_HIP_COMPILER], is_on(settings->hip));
    imply(&domains[SPOOL_HIP_GRAPH], is_on(domains[SPOOL_HIP_RUNTIME]) || is_on(domains[SPOOL_CUDA]));
    for (unsigned domain = SPOOL_HSA_CORE; domain <= SPOOL_HSA_FINALIZER; domain++)
        imply(&domains[domain], is_on(settings->hsa));
    imply(&domains[SPOOL_MARKER_CALL], is_on(domains[SPOOL_MARKER]));
}

static bool check_names(const struct trace_settings *settings, struct error *err)
{
    if (settings->folder && !*settings->folder)
        return error_set(err, "--output-directory is empty");
    if (settings->prefix && (!*settings->prefix || strchr(settings->prefix, '\0')[-1] == '/'))
        return error_set(err, "--output-file needs the start of a file's name; a folder goes after -d");
    if (!*settings->summary_file || strchr(settings->summary_file, '/'))
        return error_set(err, "--summary-output-file takes stdout, stderr, or a NAME for the file PREFIX_NAME.txt");
    return true;
}

static bool check_timing(const struct trace_settings *settings, struct error *err)
{
    if (settings->periods && (is_on(settings->selected_regions) || is_on(settings->count_regions)))
        return error_set(err, "--selected-regions and --collection-period are mutually exclusive");
    return !settings->rank_variables.rank == !settings->rank_variables.size ||
           error_set(err, "--mpi-world-rank-variable and --mpi-world-size-variable go together; give both or neither");
}

bool trace_settings_resolve(struct invocation *call, struct error *err)
{
    struct trace_settings *settings = call->settings;
    settings->openmp_operations = OPENMP_ALL_OPERATIONS;
    if (options_find(call, "summary-units")->origin == ORIGIN_DEFAULT)
        settings->summary_unit = UNIT_AUTOMATIC;
    const char **categories =
        options_find(call, "ompt-trace")->origin != ORIGIN_DEFAULT ? resolve_openmp(settings) : NULL;
    if (counters_are_wanted(settings))
        settings->domains[SPOOL_KERNEL] = TRISTATE_TRUE; /* values belong to a kernel's record */
    settings->wants_cuda_queries =
        is_on(settings->system) || options_find(call, "cuda-trace")->origin != ORIGIN_DEFAULT;
    expand_aggregates(settings);
    if (!chosen_domains(settings) && settings->runtime == TRISTATE_UNSET) {
        settings->runtime = TRISTATE_TRUE;
        settings->domains_are_implied = true;
        settings->openmp_operations = openmp_default_operations();
        settings->summary_is_implied = settings->summary == TRISTATE_UNSET && !trace_settings_want_tables(settings);
        imply(&settings->summary, settings->summary_is_implied);
        expand_aggregates(settings);
    }
    if (!chosen_domains(settings) && (is_on(settings->statistics) || trace_settings_want_tables(settings)))
        return error_set(err, "statistics need something to count, but every trace option is off");
    if (settings->least_kilobytes)
        settings->least_bytes = MIN(settings->least_kilobytes, UINT64_MAX >> 10) << 10;
    return choose_openmp_operations(settings, categories ? categories : settings->openmp_categories, err) &&
           check_timing(settings, err) && live_options_resolve(call, err) && counters_check_settings(settings, err) &&
           check_names(settings, err);
}

bool trace_settings_fill_control(const struct trace_settings *settings, struct spool_control *control,
                                 struct error *err)
{
    control->domains = chosen_domains(settings);
    control->openmp_operations = is_on(settings->domains[SPOOL_OPENMP]) ? settings->openmp_operations : 0;
    control->count_pauses = is_on(settings->count_regions);
    control->start_paused = is_on(settings->selected_regions) || control->count_pauses;
    control->honour_pause = control->start_paused || is_on(settings->domains[SPOOL_MARKER]);
    control->cuda_queries = settings->wants_cuda_queries;
    control->store_environment = is_on(settings->store_environment);
    if (is_on(settings->kernel_rename) && is_on(settings->domains[SPOOL_KERNEL]))
        control->silent_domains = SPOOL_DOMAIN_BIT(SPOOL_MARKER) & ~control->domains;
    if (control->domains & CUDA_WORK_DOMAINS)
        control->domains |= SPOOL_DOMAIN_BIT(SPOOL_CUDA_WORK);
    control->domains |= control->silent_domains | SPOOL_DOMAIN_BIT(SPOOL_PROCESS);
    live_options_fill_control(settings, control);
    return periods_parse(settings->periods, settings->period_unit, control, err);
}

int64_t trace_settings_next_rank(const struct trace_settings *settings, int64_t rank)
{
    uint64_t next = settings->rank_lists ? UINT64_MAX : (uint64_t)rank;
    for (size_t i = 0; i < arrlenu(settings->rank_lists); i++) {
        struct rank_range *ranges;
        struct error checked_before;
        rank_list_parse(settings->rank_lists[i], &ranges, &checked_before);
        for (size_t j = 0; j < arrlenu(ranges); j++)
            if (ranges[j].last >= (uint64_t)rank)
                next = MIN(next, MAX(ranges[j].first, (uint64_t)rank));
        arrfree(ranges);
    }
    return next == UINT64_MAX ? NO_RANK : (int64_t)MIN(next, INT64_MAX);
}

bool trace_settings_want_rank(const struct trace_settings *settings, int64_t rank)
{
    return rank == NO_RANK || trace_settings_next_rank(settings, rank) == rank;
}

bool trace_settings_want_tables(const struct trace_settings *settings)
{
    return is_on(settings->summary) || is_on(settings->summary_per_domain) || arrlenu(settings->summary_groups);
}

int trace_settings_summary_stream(const struct trace_settings *settings)
{
    if (strcasecmp(settings->summary_file, "stdout") == 0)
        return STDOUT_FILENO;
    return strcasecmp(settings->summary_file, "stderr") == 0 ? STDERR_FILENO : -1;
}

struct run_summary_options trace_settings_summary(const struct trace_settings *settings)
{
    return (struct run_summary_options){
        .overall = is_on(settings->summary),
        .per_domain = is_on(settings->summary_per_domain),
        .groups = (char *const *)settings->summary_groups,
        .group_count = arrlenu(settings->summary_groups),
        .unit = settings->summary_unit,
        .kernel_rename = is_on(settings->kernel_rename),
    };
}

static unsigned traced_domains(const struct trace_settings *settings)
{
    unsigned domains = 0;
    for (unsigned domain = 0; domain < SPOOL_DOMAIN_COUNT; domain++)
        if (domain_settings[domain].config_key && is_on(settings->domains[domain]))
            domains |= 1U << domain_settings[domain].written;
    return domains;
}

struct write_options trace_settings_writing(const struct trace_settings *settings)
{
    return (struct write_options){
        .layout = LAYOUT_DIRECT,
        .agent_index = settings->agent_index,
        .kernel_rename = is_on(settings->kernel_rename),
        .group_by_queue = is_on(settings->group_by_queue),
        .statistics = is_on(settings->statistics) || trace_settings_want_tables(settings),
        .annotate_kfd = true,
        .traced_domains = traced_domains(settings),
        .traced_counters = counters_are_wanted(settings),
    };
}

enum kernel_naming trace_settings_naming(const struct trace_settings *settings)
{
    if (is_on(settings->truncate_kernels))
        return KERNEL_NAMES_TRUNCATED;
    return is_on(settings->mangled_kernels) ? KERNEL_NAMES_MANGLED : KERNEL_NAMES_DEMANGLED;
}
