#include "page/timeline_data.h"

#include "analysis/analysis.h"
#include "base/key_sort.h"
#include "model/lanes.h"
#include "model/names.h"

#include <inttypes.h>

/* Spans that would lie deeper in their track are summed with the short ones. */
enum { MOST_ROWS = 32 };

struct shown_name {
    string_id name;
    uint32_t site;
    enum domain domain;
};

struct writer {
    struct page_data *data;
    struct sketch *sketch;
    struct shown_name *names; /* array */
    struct name_map numbers;
};

static uint32_t name_index(struct writer *writer, struct shown_name name)
{
    uint32_t qualifier = name.site * DOMAIN_COUNT + name.domain;
    uint32_t number = name_map_get(&writer->numbers, name.name, qualifier);
    if (!number) {
        arrput(writer->names, name);
        number = (uint32_t)arrlenu(writer->names);
        name_map_add(&writer->numbers, name.name, qualifier, number);
    }
    return number - 1;
}

static uint64_t later_end_first(const void *span, const void *context)
{
    (void)context;
    return ~((const struct span *)span)->end_ns;
}

static uint64_t start_of_span(const void *span, const void *context)
{
    (void)context;
    return ((const struct span *)span)->start_ns;
}

/* By start, longer ones first. */
static void order_spans(struct span *spans)
{
    arrsort_by_key(spans, start_of_span, NULL);
    for (size_t first = 0, end = 0; first < arrlenu(spans); first = end) {
        while (end < arrlenu(spans) && spans[end].start_ns == spans[first].start_ns)
            end++;
        sort_items_by_key(spans + first, end - first, sizeof *spans, later_end_first, NULL);
    }
}

static uint64_t start_of_aggregate(const void *aggregate, const void *context)
{
    (void)context;
    return ((const struct aggregate *)aggregate)->start_ns;
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* The main thread or the default stream first, and the others by their numbers. */
static uint64_t number_of(const struct track *track)
{
    if (track->kind == TRACK_THREAD && track->owner != NO_INDEX) {
        uint64_t tid = process_thread(track->process, track->owner)->tid;
        return tid == track->process->pid ? 0 : tid;
    }
    return track->kind == TRACK_KERNELS && track->stream != NO_INDEX ? process_stream(track->process, track->stream)->id
                                                                     : 0;
}

/* NO_RANK comes after all ranks. */
static int compare_tracks(const void *left, const void *right)
{
    const struct track *a = left, *b = right;
    if (!a->process || !b->process)
        return !a->process - !b->process;
    int orders[] = {compare_numbers((uint64_t)a->process->rank, (uint64_t)b->process->rank),
                    compare_numbers(a->process->index, b->process->index),
                    compare_numbers(MAX(a->kind, TRACK_GRAPHS), MAX(b->kind, TRACK_GRAPHS)),
                    a->kind <= TRACK_GRAPHS ? compare_numbers(a->owner, b->owner) : 0,
                    compare_numbers(a->kind, b->kind),
                    compare_numbers(number_of(a), number_of(b)),
                    compare_numbers(a->owner, b->owner),
                    compare_numbers(a->queue, b->queue)};
    size_t first = 0;
    while (first + 1 < COUNT_OF(orders) && !orders[first])
        first++;
    return orders[first];
}

/* The span's lane times MOST_ROWS plus its depth there, or NO_INDEX if either is too large. */
static uint32_t open_span(struct lanes *lanes, const struct trace *trace, const struct span *span)
{
    while (lanes_have_ended_span(lanes, span->start_ns))
        lanes_close_span(lanes);
    struct record record = span_as_record(span);
    record.kind = RECORD_RANGE; /* it has no body */
    uint32_t index = lanes_open_span(lanes, trace, &record, 0, 0);
    const struct lane *lane = &lanes->lanes[index];
    size_t depth = arrlenu(lane->open) - 1;
    return lane->number < MOST_ROWS && depth < MOST_ROWS ? lane->number * MOST_ROWS + (uint32_t)depth : NO_INDEX;
}

/* Fills in MOST_ROWS arrays of spans, from the first on. */
static void arrange_rows(struct sketch *sketch, struct track *track, struct span **rows)
{
    struct lanes lanes = {0};
    uint32_t *places = NULL, depths[MOST_ROWS] = {0}, first_rows[MOST_ROWS] = {0};
    order_spans(track->spans);
    for_each_in (span, track->spans) {
        uint32_t place = open_span(&lanes, sketch->trace, span);
        arrput(places, place);
        if (place != NO_INDEX)
            depths[place / MOST_ROWS] = MAX(depths[place / MOST_ROWS], place % MOST_ROWS + 1);
    }
    for (size_t lane = 1; lane < MOST_ROWS; lane++)
        first_rows[lane] = first_rows[lane - 1] + depths[lane - 1];
    size_t kept = 0;
    for (size_t i = 0; i < arrlenu(places); i++) {
        uint32_t row = places[i] == NO_INDEX ? MOST_ROWS : first_rows[places[i] / MOST_ROWS] + places[i] % MOST_ROWS;
        if (row < MOST_ROWS) {
            arrput(rows[row], track->spans[i]);
            track->spans[kept++] = track->spans[i];
        } else {
            sketch_fold(sketch, track, &track->spans[i]);
            sketch->span_count--;
        }
    }
    if (track->spans)
        stbds_header(track->spans)->length = kept;
    arrfree(places);
    lanes_clear(&lanes);
}

/* Three numbers each: the time since the last start, the duration, and twice the name plus whether it is unfinished. */
static void put_row(struct writer *writer, const struct span *spans)
{
    uint64_t last_ns = writer->sketch->first_ns;
    data_open(writer->data, "[");
    for_each_in (span, spans) {
        struct shown_name name = {span->name, span->site, span_domain(writer->sketch->trace, span)};
        data_put_number(writer->data, NULL, span->start_ns - last_ns);
        data_put_number(writer->data, NULL, span->end_ns - span->start_ns);
        data_put_number(writer->data, NULL, 2 * name_index(writer, name) + (span->flags & RECORD_UNFINISHED));
        last_ns = span->start_ns;
    }
    data_close(writer->data, ']');
}

/* The same three, with the name of the longest; then the count, the total and the longest duration. */
static void put_aggregates(struct writer *writer, struct aggregate *aggregates)
{
    uint64_t last_ns = writer->sketch->first_ns;
    arrsort_by_key(aggregates, start_of_aggregate, NULL);
    data_open(writer->data, "[");
    for_each_in (sum, aggregates) {
        uint64_t name = name_index(writer, (struct shown_name){sum->name, sum->site, sum->domain});
        uint64_t numbers[] = {sum->start_ns - last_ns, sum->end_ns - sum->start_ns, 2 * name, sum->count, sum->total_ns,
                              sum->longest_ns};
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            data_put_number(writer->data, NULL, numbers[i]);
        last_ns = sum->start_ns;
    }
    data_close(writer->data, ']');
}

static void spell_queue(struct buffer *out, const struct trace *trace, const char *word, const struct queue *queue)
{
    if (queue->user_name)
        buffer_printf(out, " %s", trace_text(trace, queue->user_name));
    else if (queue->id)
        buffer_printf(out, " %s %" PRIu64, word, queue->id);
    else
        buffer_put_text(out, " kernels");
}

static void spell_thread(struct buffer *out, const struct trace *trace, const struct track *track)
{
    const struct thread *thread = track->owner == NO_INDEX ? NULL : process_thread(track->process, track->owner);
    if (!thread)
        buffer_put_text(out, "host");
    else if (thread->name)
        buffer_put_text(out, trace_text(trace, thread->name));
    else if (thread->tid == track->process->pid)
        buffer_put_text(out, "main thread");
    else
        buffer_printf(out, "thread %" PRIu64, thread->tid);
}

static void spell_track(struct buffer *out, const struct trace *trace, const struct track *track)
{
    static const char *const words[] = {" kernels",     " copies",       " graphs",        NULL,
                                        "other queues", "other threads", "other processes"};
    if (track->kind <= TRACK_GRAPHS)
        analysis_put_agent(out, track->process, track->owner);
    if (track->kind == TRACK_THREAD)
        spell_thread(out, trace, track);
    else if (track->kind == TRACK_KERNELS && track->stream != NO_INDEX)
        spell_queue(out, trace, "stream", process_stream(track->process, track->stream));
    else if (track->kind == TRACK_KERNELS && track->queue != NO_INDEX)
        spell_queue(out, trace, "queue", process_queue(track->process, track->queue));
    else
        buffer_put_text(out, words[track->kind]);
}

static void put_track(struct writer *writer, struct track *track, bool starts_process)
{
    struct page_data *data = writer->data;
    const struct trace *trace = writer->sketch->trace;
    data_open(data, "{");
    if (starts_process) {
        if (track->process)
            analysis_put_process(&data->scratch, track->process);
        data_put_scratch(data, "process");
        data_put_text(data, "host", track->process ? trace_text(trace, track->process->host.hostname) : "");
    }
    spell_track(&data->scratch, trace, track);
    data_put_scratch(data, "label");
    struct span *rows[MOST_ROWS] = {0};
    arrange_rows(writer->sketch, track, rows);
    data_open(data, "\"rows\":[");
    for (size_t i = 0; i < MOST_ROWS && rows[i]; i++) {
        put_row(writer, rows[i]);
        arrfree(rows[i]);
    }
    data_close(data, ']');
    data_close(data, '}');
}

static void put_names(struct writer *writer)
{
    struct page_data *data = writer->data;
    data_open(data, "\"names\":[");
    for (size_t i = 0; i < arrlenu(writer->names) && !data_is_over_budget(data); i++) {
        analysis_put_name(&data->scratch, writer->sketch->trace, writer->names[i].name, writer->names[i].site);
        data_put_scratch(data, NULL);
        data_put_number(data, NULL, writer->names[i].domain);
    }
    data_close(data, ']');
}

static void put_all(struct page_data *data, struct sketch *sketch)
{
    struct writer writer = {.data = data, .sketch = sketch};
    data_open(data, "{\"tracks\":[");
    for_each_in (track, sketch->tracks)
        put_track(&writer, track, track == sketch->tracks || track->process != track[-1].process);
    data_close(data, ']');
    sketch_limit_aggregates(sketch, SIZE_MAX);
    data_open(data, "\"aggregates\":[");
    for_each_in (track, sketch->tracks)
        put_aggregates(&writer, track->aggregates);
    data_close(data, ']');
    put_names(&writer);
    data_put_number(data, "origin", sketch->tracks ? sketch->first_ns : 0);
    data_put_number(data, "shortestKept", sketch->shortest_kept_ns);
    data_put_number(data, "slot", 1ULL << sketch->slot_bits);
    data_close(data, '}');
    arrfree(writer.names);
    name_map_free(&writer.numbers);
}

void timeline_data_put(struct page_data *data, struct sketch *sketch)
{
    arrsort(sketch->tracks, compare_tracks);
    for (put_all(data, sketch); data_is_over_budget(data); put_all(data, sketch)) {
        size_t aggregate_count = MAX(sketch->aggregate_count, sketch->span_count / 4);
        sketch_limit_spans(sketch, sketch->span_count / 2);
        sketch_limit_aggregates(sketch, aggregate_count / 2);
        data_start_over(data);
    }
}
