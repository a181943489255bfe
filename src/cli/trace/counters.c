#include "cli/trace/counters.h"

#include "base/array.h"
#include "base/escape.h"
#include "base/files.h"
#include "cli/options/rank_list.h"
#include "cli/options/spelling.h"
#include "cli/options/yaml_file.h"
#include "launch/counter_catalog.h"
#include "spool/counters.h"

#include <inttypes.h>
#include <unistd.h>

enum { MOST_SUGGESTIONS = 3, MOST_IN_GROUP = 1000 };

/* An array with each name once, which stops one past the limit. ROCPROF_COUNTERS starts with "pmc:". */
static char **split_group(const char *group)
{
    char **names = NULL, *copy = xstrdup(group), *rest = copy + strspn(copy, " \t");
    rest += strncmp(rest, "pmc:", 4) == 0 ? 4 : 0;
    for (const char *name; arrlenu(names) <= MOST_IN_GROUP && (name = strsep(&rest, " ,\t\r\n"));)
        if (*name && !array_has_string(names, name))
            arrput(names, xstrdup(name));
    free(copy);
    return names;
}

/* Appends " FIRST-LAST" for each range. Brackets, commas and spaces only separate. */
static bool put_launches(struct buffer *out, const char *word)
{
    char *copy = xstrdup(word), *rest = copy;
    bool ok = true;
    for (const char *item; ok && (item = strsep(&rest, "[], "));) {
        struct rank_range *ranges = NULL;
        ok = !*item || (rank_list_parse(item, &ranges, &(struct error){0}) && ranges->first);
        if (ok && *item)
            buffer_printf(out, " %" PRIu64 "-%" PRIu64, ranges->first, ranges->last);
        arrfree(ranges);
    }
    free(copy);
    return ok;
}

bool counters_check_launches(const char *word, struct error *err)
{
    struct buffer unused = {0};
    bool ok = put_launches(&unused, word);
    buffer_free(&unused);
    return ok || error_set(err, "'%s' is not a list of launches such as 1 3-5, which count from 1", word);
}

static const char **groups_of(const struct trace_settings *settings)
{
    return settings->counter_groups ? settings->counter_groups : settings->rotated_groups;
}

bool counters_check_settings(const struct trace_settings *settings, struct error *err)
{
    if (settings->counter_groups && settings->rotated_groups)
        return error_set(err, "pmc and pmc_groups are mutually exclusive");
    const char **groups = groups_of(settings);
    for (size_t i = 0; i < arrlenu(groups); i++) {
        char **names = split_group(groups[i]);
        size_t count = arrlenu(names);
        array_free_strings(names);
        if (!count)
            return error_set(err, "--pmc: a group needs at least one counter");
        if (count > MOST_IN_GROUP)
            return error_set(err, "--pmc: a group has at most %d counters", MOST_IN_GROUP);
    }
    return settings->collects_counters != TRISTATE_TRUE || counters_are_wanted(settings) ||
           error_set(err, "ROCPROF_COUNTER_COLLECTION is set, but no counters are named; give --pmc");
}

/* The offered name that is nearest to `name`, apart from those in `taken`; NULL if none is near. */
static const char *find_nearest(const struct catalog_gpu *gpus, const char *name, char *const *taken)
{
    struct spelling search = {.word = name};
    for (const struct catalog_gpu *gpu = gpus; gpu < gpus + arrlenu(gpus); gpu++) {
        for (size_t i = 0; i < arrlenu(gpu->counters); i++) {
            if (strcmp(gpu->counters[i].name, name) == 0)
                return name;
            if (!array_has_string(taken, gpu->counters[i].name))
                spelling_offer(&search, gpu->counters[i].name);
        }
    }
    return search.best;
}

static bool check_name(const struct catalog_gpu *gpus, const char *name, struct error *err)
{
    char **nearest = NULL;
    struct buffer list = {0};
    for (const char *next; arrlenu(nearest) < MOST_SUGGESTIONS && (next = find_nearest(gpus, name, nearest));) {
        if (next == name)
            return true;
        buffer_printf(&list, nearest ? " or %s" : "did you mean %s", next);
        arrput(nearest, (char *)next);
    }
    error_set(err, "%s has no counter '%.100s'; %s%sweft -L lists them", gpus->name, name, buffer_text(&list),
              nearest ? "? " : "");
    arrfree(nearest);
    buffer_free(&list);
    return false;
}

static bool check_names(const struct catalog_gpu *gpus, const void *settings, struct error *err)
{
    const char **groups = groups_of(settings);
    bool ok = true;
    for (size_t i = 0; ok && i < arrlenu(groups); i++) {
        char **names = split_group(groups[i]);
        for (size_t j = 0; ok && j < arrlenu(names); j++)
            ok = check_name(gpus, names[j], err);
        array_free_strings(names);
    }
    return ok;
}

static void put_field(struct buffer *out, const char *label, const char *text)
{
    if (!text || !*text)
        return;
    buffer_printf(out, "%-13s: ", label);
    escape_terminal(out, text, strlen(text));
    buffer_put_char(out, '\n');
}

static bool print_counters(const struct catalog_gpu *gpus, const void *unused, struct error *err)
{
    (void)unused;
    struct buffer out = {0};
    buffer_attach(&out, STDOUT_FILENO, "standard output");
    for (size_t i = 0; i < arrlenu(gpus); i++) {
        buffer_printf(&out, "%s%-13s: %zu\n", i ? "\n" : "", "GPU", i);
        put_field(&out, "Name", gpus[i].name);
        for (size_t j = 0; j < arrlenu(gpus[i].counters); j++) {
            const struct rocp_counter *counter = &gpus[i].counters[j];
            buffer_put_char(&out, '\n');
            put_field(&out, "Counter_Name", counter->name);
            put_field(&out, "Description", counter->description);
            put_field(&out, "Block", counter->block);
            put_field(&out, "Expression", counter->expression);
        }
    }
    return buffer_close(&out, err);
}

/* The caller frees it. */
static char *read_definitions(const char *path, struct error *err)
{
    yaml_document_t document;
    size_t size;
    char *text = NULL;
    if (yaml_file_load(path, COUNTERS_FILE_LIMIT, &document, err)) {
        const yaml_node_t *root = yaml_document_get_root_node(&document);
        if (root && root->type == YAML_MAPPING_NODE)
            text = file_read_named(path, COUNTERS_FILE_LIMIT, &size, err);
        else
            error_set(err, "it defines no counters");
        yaml_document_delete(&document);
    }
    if (text && strlen(text) == size)
        return text;
    if (text)
        error_set(err, "it is not plain text; save it as UTF-8");
    free(text);
    error_wrap(err, "%s", path);
    return NULL;
}

static bool consult(const struct trace_settings *settings, struct catalog_request request,
                    struct catalog_result *result, struct error *err)
{
    const char *other_tool = counter_catalog_other_tool();
    if (other_tool)
        return error_set(err, "weft reads hardware counters only on AMD GPUs; %s", other_tool);
    char *definitions = settings->counter_file ? read_definitions(settings->counter_file, err) : NULL;
    if (settings->counter_file && !definitions)
        return false;
    request.rocm_root = settings->rocm_root;
    request.definitions = definitions;
    counter_catalog_consult(&request, result);
    free(definitions);
    return result->outcome != CATALOG_REFUSED || error_set(err, "%s", result->why.text);
}

bool counters_list(const struct trace_settings *settings, struct error *err)
{
    struct catalog_result result = {0};
    return consult(settings, (struct catalog_request){.use = print_counters}, &result, err) &&
           (result.outcome == CATALOG_USED || error_set(err, "no counters to list: %s", result.why.text));
}

/* Frees `value`, whose first character is a separator. */
static void add_list(struct counter_plan *plan, const char *name, struct buffer *value)
{
    if (value->length)
        arrput(plan->variables, xasprintf("%s=%s", name, buffer_text(value) + 1));
    buffer_free(value);
}

static void add_text(struct counter_plan *plan, const char *name, const char *text)
{
    if (text)
        arrput(plan->variables, xasprintf("%s=%s", name, text));
}

static void tell_probe(struct counter_plan *plan, const struct trace_settings *settings)
{
    const char **groups = groups_of(settings);
    struct buffer lines = {0}, launches = {0};
    for (size_t i = 0; i < arrlenu(groups); i++) {
        char **names = split_group(groups[i]);
        for (size_t j = 0; j < arrlenu(names); j++)
            buffer_printf(&lines, "%c%s", j ? ' ' : '\n', names[j]);
        array_free_strings(names);
    }
    add_list(plan, COUNTERS_VARIABLE, &lines);
    for (size_t i = 0; i < arrlenu(settings->counted_launches); i++)
        put_launches(&launches, settings->counted_launches[i]);
    add_list(plan, COUNTERS_LAUNCHES_VARIABLE, &launches);
    arrput(plan->variables, xasprintf(COUNTERS_INTERVAL_VARIABLE "=%" PRIu64, MAX(settings->group_interval, 1)));
    arrput(plan->variables, xasprintf(COUNTERS_NAMING_VARIABLE "=%d", trace_settings_naming(settings)));
    add_text(plan, COUNTERS_INCLUDE_VARIABLE, settings->included_kernels);
    add_text(plan, COUNTERS_EXCLUDE_VARIABLE, settings->excluded_kernels);
    char *path = settings->counter_file ? realpath(settings->counter_file, NULL) : NULL;
    add_text(plan, COUNTERS_FILE_VARIABLE, path);
    free(path);
}

bool counter_plan_make(struct counter_plan *plan, const struct trace_settings *settings, struct error *err)
{
    struct catalog_result result = {0};
    *plan = (struct counter_plan){0};
    if (!counters_are_wanted(settings))
        return true;
    if (!consult(settings, (struct catalog_request){.use = check_names, .context = settings}, &result, err))
        return error_wrap(err, "--pmc");
    if (result.outcome == CATALOG_UNAVAILABLE) {
        error_set(&plan->warning, "no counters: %s", result.why.text);
    } else {
        add_text(plan, "ROCPROFILER_REGISTER_LIBRARY", result.library);
        tell_probe(plan, settings);
    }
    return true;
}

void counter_plan_free(struct counter_plan *plan)
{
    array_free_strings(plan->variables);
}
