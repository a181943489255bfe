#include "probes/counters/groups.h"

#include "probes/common/device_work.h"
#include "spool/counters.h"

#include <pthread.h>

struct rocp_sdk sdk;

static char *lines;
static size_t group_count;
static uint64_t interval;
static pthread_mutex_t making = PTHREAD_MUTEX_INITIALIZER;

static void load_definitions(const char *path)
{
    FILE *file = fopen(path, "re");
    char *text = NULL;
    ssize_t size = file ? getdelim(&text, &(size_t){0}, '\0', file) : -1;
    if (size < 0 || !sdk.load_counter_definition ||
        sdk.load_counter_definition(text, (size_t)size, ROCP_COUNTER_FLAG_APPEND_DEFINITION) != ROCP_SUCCESS)
        recorder_notice("the counters of %s could not be loaded", path);
    if (file)
        fclose(file);
    free(text);
}

bool groups_prepare(void)
{
    const char *asked = getenv(COUNTERS_VARIABLE), *kernels = getenv(COUNTERS_INTERVAL_VARIABLE);
    const char *path = getenv(COUNTERS_FILE_VARIABLE);
    if (!asked || !kernels || !(interval = strtoull(kernels, NULL, 10)) || !(lines = strdup(asked)))
        return false;
    group_count = 1;
    for (char *end = lines; (end = strchr(end, '\n')); group_count++)
        *end++ = '\0';
    if (path)
        load_definitions(path);
    return true;
}

struct search {
    const char *name;
    size_t length;
    struct rocp_counter found; /* without a name if the GPU has none such */
};

static int search_counters(uint64_t agent, const uint64_t *counters, size_t count, void *data)
{
    (void)agent;
    struct search *search = data;
    for (size_t i = 0; i < count && !search->found.name; i++) {
        struct rocp_counter counter = {0};
        sdk.query_counter_info(counters[i], ROCP_COUNTER_INFO_VERSION_0, &counter);
        if (strncmp(rocp_text(counter.name), search->name, search->length) == 0 && !counter.name[search->length]) {
            search->found = counter;
            search->found.id = counters[i];
        }
    }
    return ROCP_SUCCESS;
}

static void add_counter(struct counter_group *group, const struct counted_gpu *gpu, const struct rocp_counter *counter)
{
    uint64_t *place = &group->counters[group->count++];
    *place = counter->id;
    struct device_counter definition = {(uintptr_t)place, counter->id, gpu->hsa_agent, counter->is_constant,
                                        counter->is_derived};
    char *text;
    if (asprintf(&text, "%s\t%s\t%s\t%s", counter->name, rocp_text(counter->block), rocp_text(counter->expression),
                 rocp_text(counter->description)) < 0)
        text = NULL;
    recorder_define(SPOOL_KERNEL, DEVICE_COUNTER, DEVICE_PAYLOAD(definition), text ? text : counter->name);
    free(text);
}

static void make_group(struct counter_group *group, const struct counted_gpu *gpu, const char *line)
{
    group->counters = calloc(strlen(line) / 2 + 1, sizeof *group->counters);
    for (const char *name = line; group->counters && *(name += strspn(name, " "));) {
        struct search search = {name, strcspn(name, " "), {0}};
        sdk.iterate_agent_supported_counters(gpu->entry.key, search_counters, &search);
        if (search.found.name)
            add_counter(group, gpu, &search.found);
        else
            recorder_notice("a GPU that ran kernels has no counter %.*s; weft -L lists each one's", (int)search.length,
                            name);
        name += search.length;
    }
    int status = group->count ? sdk.create_counter_config(gpu->entry.key, group->counters, group->count, &group->config)
                              : ROCP_SUCCESS;
    if (status != ROCP_SUCCESS) {
        group->config = 0;
        recorder_notice("no values for %s (rocprofiler-sdk: %s); if the GPU cannot count them at once, split them "
                        "among several --pmc",
                        line, rocp_text(sdk.get_status_string(status)));
    }
}

static void make_groups(struct counted_gpu *gpu)
{
    pthread_mutex_lock(&making);
    struct counter_group *groups = gpu->groups ? NULL : calloc(group_count, sizeof *groups);
    const char *line = lines;
    for (size_t i = 0; groups && i < group_count; i++, line += strlen(line) + 1)
        make_group(&groups[i], gpu, line);
    if (groups)
        gpu->groups = groups;
    pthread_mutex_unlock(&making);
}

const struct counter_group *groups_take_turn(struct counted_gpu *gpu)
{
    if (!gpu->groups)
        make_groups(gpu);
    const struct counter_group *group =
        gpu->groups ? &gpu->groups[gpu->counted_kernels++ / interval % group_count] : NULL;
    return group && group->config ? group : NULL;
}
