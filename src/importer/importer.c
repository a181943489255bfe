#include "importer/importer.h"

#include "base/array.h"
#include "base/files.h"
#include "importer/linker.h"
#include "model/names.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>
#include <xxhash.h>

struct left_out {
    string_id what;
    uint64_t count;
};

enum { HOST_HANDLE = 1, FIRST_GPU_HANDLE };

void importer_begin(struct importer *importer, struct feed *feed, const char *path, const char *guid)
{
    *importer = (struct importer){.trace = feed->trace,
                                  .process = trace_add_process(feed->trace),
                                  .feed = feed,
                                  .coming.trace = feed->trace,
                                  .first_ns = UINT64_MAX,
                                  .counter_values.item_size = sizeof(struct counter_value),
                                  .counters_by_dispatch.item_size = sizeof(struct dispatch_counters)};
    snprintf(importer->process->guid, sizeof importer->process->guid, "%s", guid);
    importer->process->source = trace_intern(feed->trace, path);
    feed_record(&importer->coming, RECORD_RANGE);
    importer->linker = linker_open(importer);
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        feed_init(&importer->stages[stage], feed->trace,
                  sink_in_start_order(linker_sink(importer->linker, stage), folder_for_scratch()));
        importer->stages[stage].process = importer->process;
    }
}

void importer_read_extra(struct importer *importer, struct json *json, struct text_span key)
{
    struct attribute extra = {.role = ATTRIBUTE_EXTRA, .name = importer_intern(importer, key)};
    importer->extra.length = 0;
    json_copy(json, &importer->extra);
    feed_text_attribute(&importer->coming, extra, importer->extra.data, importer->extra.length);
}

static struct record *begin_record(struct importer *importer, struct feed *stage, enum record_kind kind)
{
    feed_record(stage, kind);
    size_t attributes_size = importer->coming.batch.length - sizeof(struct record);
    if (attributes_size)
        buffer_put(&stage->batch, importer->coming.batch.data + sizeof(struct record), attributes_size);
    importer_forget_attributes(importer);
    struct record *record = (struct record *)(stage->batch.data + stage->last_record);
    record->size += (uint32_t)attributes_size;
    return record;
}

static void *stage_record(struct importer *importer, enum stage stage, enum record_kind kind, uint64_t start_ns,
                          uint64_t end_ns)
{
    struct record *record = begin_record(importer, &importer->stages[stage], kind);
    record->start_ns = start_ns;
    record->end_ns = end_ns;
    record->thread = NO_INDEX;
    if (end_ns >= start_ns) {
        importer->first_ns = MIN(importer->first_ns, start_ns);
        importer->last_ns = MAX(importer->last_ns, end_ns);
    }
    if (kind == RECORD_KERNEL) {
        record->category = CATEGORY_KERNEL_DISPATCH;
    } else if (kind == RECORD_COPY) {
        struct copy *copy = (struct copy *)record;
        record->category = CATEGORY_MEMORY_COPY;
        copy->source_agent = copy->destination_agent = copy->queue = copy->stream = NO_INDEX;
    } else if (kind == RECORD_ALLOCATION) {
        struct allocation *allocation = (struct allocation *)record;
        record->category = CATEGORY_MEMORY_ALLOCATION;
        allocation->agent = allocation->queue = allocation->stream = NO_INDEX;
    } else if (kind == RECORD_GRAPH_LAUNCH) {
        struct graph_launch *launch = (struct graph_launch *)record;
        record->category = CATEGORY_HIP_GRAPH;
        launch->agent = launch->queue = NO_INDEX;
    }
    return record;
}

void *importer_record(struct importer *importer, enum record_kind kind, uint64_t start_ns, uint64_t end_ns)
{
    bool is_of_host = kind == RECORD_RANGE || kind == RECORD_INSTANT;
    return stage_record(importer, is_of_host ? STAGE_HOST : STAGE_DEVICE, kind, start_ns, end_ns);
}

struct kernel *importer_standby_kernel(struct importer *importer, uint64_t start_ns, uint64_t end_ns)
{
    return stage_record(importer, STAGE_STANDBY, RECORD_KERNEL, start_ns, end_ns);
}

bool importer_count(struct importer *importer, uint64_t dispatch_id, uint32_t counter, double value)
{
    uint64_t place = ++importer->counter_value_count;
    *(struct counter_value *)paged_table_at(&importer->counter_values, place) =
        (struct counter_value){value, 0, counter};
    struct dispatch_counters *counters = paged_table_at(&importer->counters_by_dispatch, dispatch_id);
    if (counters->first)
        ((struct counter_value *)paged_table_at(&importer->counter_values, counters->last))->next = place;
    else
        counters->first = place;
    counters->last = place;
    return counters->first == place;
}

void importer_leave_out(struct importer *importer, string_id what, uint64_t count)
{
    enum { MOST_KINDS = 12 };
    size_t i = 0;
    while (i < arrlenu(importer->left_out) && i < MOST_KINDS && importer->left_out[i].what != what)
        i++;
    struct left_out *entry = arrslot(importer->left_out, i);
    *entry =
        (struct left_out){i < MOST_KINDS && what ? what : trace_intern(importer->trace, "other"), entry->count + count};
}

static void note_left_out(struct importer *importer)
{
    struct buffer notice = {0};
    for (const struct left_out *entry = importer->left_out; entry < importer->left_out + arrlenu(importer->left_out);
         entry++)
        buffer_printf(&notice, "%s%" PRIu64 " %s",
                      notice.length ? ", " : "left out, as weft has no place for them: ", entry->count,
                      trace_text(importer->trace, entry->what));
    process_add_notice(importer->process, trace_intern(importer->trace, buffer_text(&notice)));
    buffer_free(&notice);
}

static uint32_t any_gpu(struct importer *importer)
{
    for (uint32_t i = 0; i < importer->process->agents.count; i++)
        if (process_agent(importer->process, i)->type == AGENT_GPU)
            return i;
    return importer->process->agents.count ? 0 : importer_gpu(importer, 0);
}

/* Most tools do not say where kernels were loaded from. */
static void complete_code(struct importer *importer)
{
    struct process *process = importer->process;
    if (process->symbols.count && !process->code_objects.count)
        process_add_code_object(process, &(struct code_object){.id = 1, .agent = NO_INDEX});
    for (uint32_t i = 0; i < process->code_objects.count; i++)
        if (process_code_object(process, i)->agent == NO_INDEX)
            process_code_object(process, i)->agent = any_gpu(importer);
    for (uint32_t i = 0; i < process->symbols.count; i++) {
        struct kernel_symbol *symbol = process_symbol(process, i);
        if (symbol->display_name)
            continue;
        char *name = xasprintf("kernel_%" PRIu64, symbol->id);
        kernel_symbol_set_names(importer->trace, symbol,
                                symbol->raw_name ? trace_text(importer->trace, symbol->raw_name) : name,
                                KERNEL_NAMES_DEMANGLED);
        free(name);
    }
}

static bool complete_process(struct importer *importer, struct error *err)
{
    struct process *process = importer->process;
    /* A file with ids of its own is also believed about when the process lived. */
    if (importer->first_ns <= importer->last_ns && !(importer->keeps_ids && process->end_ns)) {
        process->start_ns = MIN(process->start_ns ? process->start_ns : UINT64_MAX, importer->first_ns);
        process->end_ns = MAX(process->end_ns, importer->last_ns);
    }
    process->end_ns = MAX(process->end_ns, process->start_ns);
    if (importer->base_ns > INT64_MAX || MAX(process->end_ns, importer->last_ns) > INT64_MAX - importer->base_ns)
        return error_set(err, "it holds a time beyond 2^63 ns");
    process->start_ns += importer->base_ns;
    process->end_ns += importer->base_ns;

    if (!process->pid && process->threads.count)
        process->pid = process_thread(process, 0)->tid;
    if (!process->arguments && process->command)
        arrput(process->arguments, process->command);
    complete_code(importer);
    if (importer->left_out)
        note_left_out(importer);
    return true;
}

static bool feed_process(struct importer *importer, struct error *err)
{
    if (!complete_process(importer, err) || !feed_begin_process(importer->feed, importer->process, err))
        return false;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        if (!feed_end_process(&importer->stages[stage], err))
            return false;
        sink_close(importer->stages[stage].sink);
        importer->stages[stage].sink = NULL;
    }
    if (importer->backward_count)
        process_add_loss(importer->process, trace_intern(importer->trace, "they end before they start"),
                         importer->backward_count);
    return feed_end_process(importer->feed, err);
}

bool importer_finish(struct importer *importer, bool ok, struct error *err)
{
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        if (importer->stages[stage].failed) {
            *err = importer->stages[stage].failure;
            ok = error_wrap(err, "TMPDIR must name a folder with room for scratch files");
        }
    ok = ok && feed_process(importer, err);
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        sink_close(importer->stages[stage].sink);
        feed_free(&importer->stages[stage]);
    }
    ok = linker_close(importer->linker, err) && ok;
    ok = paged_table_close(&importer->counter_values, err) && ok;
    ok = paged_table_close(&importer->counters_by_dispatch, err) && ok;
    struct map *maps[] = {&importer->threads, &importer->agents, &importer->queues, &importer->streams};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    index_map_free(&importer->symbols);
    arrfree(importer->left_out);
    feed_free(&importer->coming);
    buffer_free(&importer->extra);
    return ok;
}

static uint32_t remember(struct map *map, uint64_t key, uint32_t index)
{
    map_put(map, key, (uint64_t)index + 1);
    return index;
}

uint32_t importer_thread(struct importer *importer, uint64_t tid)
{
    uint64_t found = map_get(&importer->threads, tid);
    return found
               ? (uint32_t)(found - 1)
               : remember(&importer->threads, tid, process_add_thread(importer->process, &(struct thread){.tid = tid}));
}

static uint32_t find_queue(struct importer *importer, struct map *map, struct table *table, const char *kind,
                           uint64_t id)
{
    uint64_t found = map_get(map, id);
    if (found)
        return (uint32_t)(found - 1);
    struct queue queue = queue_with_usual_name(importer->trace, kind, id);
    return remember(map, id, table_add(table, &queue, sizeof queue));
}

uint32_t importer_queue(struct importer *importer, uint64_t id)
{
    return find_queue(importer, &importer->queues, &importer->process->queues, "Queue", id);
}

uint32_t importer_stream(struct importer *importer, uint64_t id)
{
    return find_queue(importer, &importer->streams, &importer->process->streams, "Stream", id);
}

uint32_t importer_agent(struct importer *importer, uint64_t handle)
{
    uint64_t found = map_get(&importer->agents, handle);
    if (found || !handle)
        return (uint32_t)(found - 1);
    uint32_t count = importer->process->agents.count;
    struct agent agent = {.handle = handle, .absolute_index = count, .logical_index = count, .type_index = count};
    return remember(&importer->agents, handle, process_add_agent(importer->process, &agent));
}

uint32_t importer_symbol(struct importer *importer, uint64_t id)
{
    uint32_t found = index_map_get(&importer->symbols, id);
    if (!found) {
        found = process_add_symbol(importer->process, &(struct kernel_symbol){.id = id ? id : INT64_MAX}) + 1;
        index_map_put(&importer->symbols, id, found);
    }
    return found - 1;
}

static uint32_t find_numbered_agent(struct importer *importer, enum agent_type type, uint64_t handle)
{
    uint32_t index = importer_agent(importer, handle), number = (uint32_t)(handle - HOST_HANDLE);
    struct agent *agent = process_agent(importer->process, index);
    if (agent->type == AGENT_UNKNOWN)
        *agent = (struct agent){.type = type,
                                .handle = handle,
                                .absolute_index = number,
                                .logical_index = number,
                                .type_index = type == AGENT_GPU ? number - 1 : 0};
    return index;
}

uint32_t importer_host_agent(struct importer *importer)
{
    return find_numbered_agent(importer, AGENT_CPU, HOST_HANDLE);
}

uint32_t importer_gpu(struct importer *importer, uint32_t ordinal)
{
    if (!importer->process->agents.count)
        importer_host_agent(importer);
    return find_numbered_agent(importer, AGENT_GPU, FIRST_GPU_HANDLE + (uint64_t)ordinal);
}

void importer_name_kernel(struct importer *importer, struct kernel *kernel, string_id name)
{
    kernel->symbol = importer_symbol(importer, name);
    struct kernel_symbol *symbol = process_symbol(importer->process, kernel->symbol);
    if (!symbol->raw_name) {
        symbol->id = (uint64_t)kernel->symbol + 1;
        kernel_symbol_set_names(importer->trace, symbol, trace_text(importer->trace, name), KERNEL_NAMES_DEMANGLED);
    }
}

void importer_direct_copy(struct importer *importer, struct copy *copy, enum copy_direction direction,
                          uint32_t from_gpu, uint32_t to_gpu)
{
    copy->record.name = copy->record.operation = trace_intern(importer->trace, copy_operation(direction));
    bool is_from_host = direction == COPY_HOST_TO_HOST || direction == COPY_TO_DEVICE;
    bool is_to_host = direction == COPY_HOST_TO_HOST || direction == COPY_TO_HOST;
    copy->source_agent = is_from_host ? importer_host_agent(importer) : importer_gpu(importer, from_gpu);
    copy->destination_agent = is_to_host ? importer_host_agent(importer) : importer_gpu(importer, to_gpu);
}

void importer_note_host_memory(struct importer *importer, bool is_pageable, bool is_pinned)
{
    const char *kind = is_pageable ? "\"pageable\"" : "\"pinned\"";
    struct attribute extra = {.role = ATTRIBUTE_EXTRA, .name = trace_intern(importer->trace, "host_memory")};
    if ((is_pageable || is_pinned) && feed_needs(importer->feed, NEED_EXTRAS))
        feed_text_attribute(&importer->coming, extra, kind, strlen(kind));
}

void importer_mark(struct importer *importer, struct record *record, enum marker_kind kind, string_id message)
{
    static const char *const operations[] = {[MARKER_MARK] = OPERATION_MARK,
                                             [MARKER_PUSHED] = OPERATION_PUSHED_RANGE,
                                             [MARKER_STARTED] = OPERATION_STARTED_RANGE};
    record->category = CATEGORY_MARKER_CORE_RANGE_API;
    record->operation = trace_intern(importer->trace, operations[kind]);
    record->name = message ? message : record->operation;
    record->flags |= message ? RECORD_HAS_MESSAGE : 0;
}

void importer_call(struct importer *importer, struct record *record, string_id name, category_id otherwise)
{
    const struct string *text = trace_string(importer->trace, name);
    struct text_span span = {text->text, text->length};
    record->name = record->operation = name;
    if (span_starts_with(span, "cuda"))
        record->category = CATEGORY_CUDA_RUNTIME_API;
    else if (span_starts_with(span, "cu") && isupper((unsigned char)span.text[2]))
        record->category = CATEGORY_CUDA_DRIVER_API;
    else if (span_starts_with(span, "hip"))
        record->category = CATEGORY_HIP_RUNTIME_API;
    else if (span_starts_with(span, "__hip"))
        record->category = CATEGORY_HIP_COMPILER_API;
    else if (span_starts_with(span, "hsa_"))
        record->category = span_starts_with(span, "hsa_amd_") ? CATEGORY_HSA_AMD_EXT_API : CATEGORY_HSA_CORE_API;
    else
        record->category = otherwise;
}

bool importer_hash_file(const char *path, uint64_t *hash, struct error *err)
{
    enum { SAMPLE_SIZE = 16 << 10, SAMPLE_COUNT = 256 };
    char sample[SAMPLE_SIZE];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    off_t size = fd < 0 ? -1 : lseek(fd, 0, SEEK_END);
    ssize_t count = size < 0 ? -1 : 0;
    *hash = (uint64_t)size;
    for (off_t at = 0; count >= 0 && at < size; at += MAX(SAMPLE_SIZE, size / SAMPLE_COUNT))
        if ((count = file_read_at(fd, sample, sizeof sample, (uint64_t)at)) > 0)
            *hash = XXH3_64bits_withSeed(sample, (size_t)count, *hash);
    if (count < 0)
        error_set(err, "%s", strerror(errno));
    if (fd >= 0)
        close(fd);
    return count >= 0;
}
