#include "page/sketch.h"

#include "analysis/distribution.h"
#include "base/key_sort.h"

enum {
    MOST_SPANS = 200000,
    MOST_AGGREGATES = 160000,
    AGGREGATES_PER_TRACK = 16000,
    MOST_PROCESSES = 4096,
    MOST_TRACKS_PER_KIND = 1024,
    WIDEST_SLOT_BITS = 63,
    LOOK_BACK = 4,
    SPARE_ROOM_FACTOR = 3,
};

void sketch_init(struct sketch *sketch, const struct trace *trace, size_t process_count)
{
    size_t share = MOST_PROCESSES / MAX(process_count, 1);
    *sketch = (struct sketch){
        .trace = trace, .first_ns = UINT64_MAX, .tracks_per_kind = MIN(MAX(share, 1), MOST_TRACKS_PER_KIND)};
}

void sketch_free(struct sketch *sketch)
{
    for_each_in (track, sketch->tracks) {
        arrfree(track->spans);
        arrfree(track->aggregates);
    }
    arrfree(sketch->tracks);
    map_free(&sketch->by_place);
}

void sketch_begin_process(struct sketch *sketch)
{
    map_free(&sketch->by_place);
    sketch->thread_tracks = sketch->device_tracks = 0;
    sketch->process_count++;
}

static inline void aggregate_merge(struct aggregate *into, const struct aggregate *more)
{
    into->start_ns = MIN(into->start_ns, more->start_ns);
    into->end_ns = MAX(into->end_ns, more->end_ns);
    into->count += more->count;
    if (__builtin_add_overflow(into->total_ns, more->total_ns, &into->total_ns))
        into->total_ns = UINT64_MAX;
    if (more->longest_ns > into->longest_ns) {
        into->longest_ns = more->longest_ns;
        into->name = more->name;
        into->site = more->site;
        into->domain = more->domain;
    }
}

static uint64_t end_of(const void *aggregate, const void *context)
{
    (void)context;
    return ((const struct aggregate *)aggregate)->end_ns;
}

/* They mostly are in order, which is seen faster here than through end_of(). */
static void order_by_end(struct aggregate *aggregates)
{
    size_t in_order = 1;
    while (in_order < arrlenu(aggregates) && aggregates[in_order - 1].end_ns <= aggregates[in_order].end_ns)
        in_order++;
    if (in_order < arrlenu(aggregates))
        arrsort_by_key(aggregates, end_of, NULL);
}

/* Cuts an array short, and gives back its room if it is mostly empty: each of thousands of tracks would keep what it
 * once needed. */
static void *shortened(void *array, size_t length, size_t item_size)
{
    if (length && stbds_header(array)->capacity <= SPARE_ROOM_FACTOR * length) {
        stbds_header(array)->length = length;
        return array;
    }
    void *smaller = length ? memcpy(array_extend(NULL, item_size, length), array, length * item_size) : NULL;
    arrfree(array);
    return smaller;
}

static void merge_slots(struct track *track, unsigned slot_bits)
{
    struct aggregate *merged = track->aggregates;
    size_t count = 0;
    for_each_in (aggregate, track->aggregates) {
        if (count && !((merged[count - 1].end_ns ^ aggregate->end_ns) >> slot_bits))
            aggregate_merge(&merged[count - 1], aggregate);
        else
            merged[count++] = *aggregate;
    }
    track->aggregates = shortened(merged, count, sizeof *merged);
}

/* Neighbours stay apart for as long as slots are no wider than the highest bit in which their ends differ. */
void sketch_limit_aggregates(struct sketch *sketch, size_t most)
{
    size_t parted_at[WIDEST_SLOT_BITS + 1] = {0}, count = 0;
    for_each_in (track, sketch->tracks) {
        order_by_end(track->aggregates);
        count += track->aggregates != NULL;
        for (size_t i = 1; i < arrlenu(track->aggregates); i++) {
            uint64_t difference = track->aggregates[i - 1].end_ns ^ track->aggregates[i].end_ns;
            if (difference)
                parted_at[WIDEST_SLOT_BITS - __builtin_clzll(difference)]++;
        }
    }
    unsigned bits = WIDEST_SLOT_BITS;
    for (count += parted_at[bits]; bits > sketch->slot_bits && count + parted_at[bits - 1] <= most; bits--)
        count += parted_at[bits - 1];
    sketch->slot_bits = bits;
    sketch->aggregate_count = count;
    for_each_in (track, sketch->tracks)
        merge_slots(track, bits);
}

/* NULL if the slot of that time has none among the track's last few. */
static inline struct aggregate *find_aggregate(const struct sketch *sketch, const struct track *track, uint64_t end_ns)
{
    size_t count = arrlenu(track->aggregates);
    for (size_t back = 1; back <= MIN(count, LOOK_BACK); back++)
        if (!((track->aggregates[count - back].end_ns ^ end_ns) >> sketch->slot_bits))
            return &track->aggregates[count - back];
    return NULL;
}

static inline __attribute__((always_inline)) void fold(struct sketch *sketch, struct track *track,
                                                       const struct span *span)
{
    uint64_t ns = span->end_ns - span->start_ns;
    struct aggregate *found = find_aggregate(sketch, track, span->end_ns);
    uint8_t domain = !found || ns > found->longest_ns ? (uint8_t)span_domain(sketch->trace, span) : 0;
    struct aggregate one = {span->start_ns, span->end_ns, 1, ns, ns, span->name, span->site, domain};
    if (found) {
        aggregate_merge(found, &one);
        return;
    }
    arrput(track->aggregates, one);
    size_t room = MIN(arrlenu(sketch->tracks) * AGGREGATES_PER_TRACK, MOST_AGGREGATES);
    if (++sketch->aggregate_count > room)
        sketch_limit_aggregates(sketch, room * 3 / 4);
}

void sketch_fold(struct sketch *sketch, struct track *track, const struct span *span)
{
    fold(sketch, track, span);
}

/* The least duration, to within a bucket, from which on there are at most so many spans. */
static uint64_t find_shortest_to_keep(const struct sketch *sketch, size_t most)
{
    struct bucket {
        size_t count;
        uint64_t longest_ns;
    } *buckets = xcalloc(distribution_bucket(UINT64_MAX) + 1, sizeof *buckets);
    for_each_in (track, sketch->tracks) {
        for_each_in (span, track->spans) {
            struct bucket *bucket = &buckets[distribution_bucket(span->end_ns - span->start_ns)];
            bucket->count++;
            bucket->longest_ns = MAX(bucket->longest_ns, span->end_ns - span->start_ns);
        }
    }
    uint32_t last = distribution_bucket(UINT64_MAX);
    for (size_t kept = buckets[last].count; kept <= most && last > 0;)
        kept += buckets[--last].count;
    uint64_t longest_dropped_ns = buckets[last].longest_ns;
    free(buckets);
    return longest_dropped_ns + (longest_dropped_ns < UINT64_MAX);
}

void sketch_limit_spans(struct sketch *sketch, size_t most)
{
    if (sketch->span_count <= most)
        return;
    sketch->shortest_kept_ns = find_shortest_to_keep(sketch, most);
    sketch->span_count = 0;
    for_each_in (track, sketch->tracks) {
        size_t kept = 0;
        for_each_in (span, track->spans) {
            if (span->end_ns - span->start_ns >= sketch->shortest_kept_ns && sketch->shortest_kept_ns < UINT64_MAX)
                track->spans[kept++] = *span;
            else
                sketch_fold(sketch, track, span);
        }
        track->spans = shortened(track->spans, kept, sizeof *track->spans);
        sketch->span_count += kept;
    }
}

static bool is_gpu(const struct process *process, uint32_t agent)
{
    return agent != NO_INDEX && process_agent(process, agent)->type == AGENT_GPU;
}

/* A program that uses no streams, such as one on bare HSA, has its kernels told apart by their queues. */
static inline struct track place_of(const struct process *process, const struct record *record)
{
    struct track place = {TRACK_THREAD, process, record->thread, NO_INDEX, NO_INDEX, NULL, NULL};
    if (record->kind == RECORD_KERNEL) {
        const struct kernel *kernel = (const struct kernel *)record;
        bool has_stream = kernel->stream != NO_INDEX && process_stream(process, kernel->stream)->id;
        place.kind = TRACK_KERNELS;
        place.owner = kernel->agent;
        place.stream = has_stream ? kernel->stream : NO_INDEX;
        place.queue = has_stream ? NO_INDEX : kernel->queue;
    } else if (record->kind == RECORD_COPY) {
        const struct copy *copy = (const struct copy *)record;
        place.kind = TRACK_COPIES;
        place.owner = is_gpu(process, copy->source_agent) ? copy->source_agent : copy->destination_agent;
    } else if (record->kind == RECORD_GRAPH_LAUNCH) {
        place.kind = TRACK_GRAPHS;
        place.owner = ((const struct graph_launch *)record)->agent;
    }
    return place;
}

static inline uint64_t key_of(struct track place)
{
    uint32_t within = place.stream != NO_INDEX ? 2 * place.stream : 2 * place.queue + 1;
    return map_key_pair(place.owner, within << 3 | place.kind);
}

static uint32_t add_track(struct sketch *sketch, const struct track *place)
{
    arrput(sketch->tracks, *place);
    map_put(&sketch->by_place, key_of(*place), arrlenu(sketch->tracks));
    return (uint32_t)arrlenu(sketch->tracks);
}

/* Returns its index plus one. */
static uint32_t find_new_track(struct sketch *sketch, struct track place)
{
    bool is_thread = place.kind == TRACK_THREAD;
    struct track shared = {.kind = is_thread ? TRACK_OTHER_THREADS : TRACK_OTHER_QUEUES, .process = place.process};
    if (sketch->process_count > MOST_PROCESSES) {
        if (!sketch->other_processes)
            sketch->other_processes = add_track(sketch, &(struct track){.kind = TRACK_OTHER_PROCESSES});
        return sketch->other_processes;
    }
    if ((*(is_thread ? &sketch->thread_tracks : &sketch->device_tracks))++ < sketch->tracks_per_kind)
        return add_track(sketch, &place);
    uint32_t number = (uint32_t)map_get(&sketch->by_place, key_of(shared));
    return number ? number : add_track(sketch, &shared);
}

void sketch_add(struct sketch *sketch, const struct process *process, struct batch batch)
{
    for_each_event (record, batch) {
        uint64_t number = map_get(&sketch->by_place, key_of(place_of(process, record)));
        number = number ? number : find_new_track(sketch, place_of(process, record));
        struct track *track = &sketch->tracks[number - 1];
        uint32_t site = record_telling_site(record);
        struct span span = {record->start_ns, record->end_ns, record->name, record->operation, site,
                            record->category, record->kind,   record->flags};
        sketch->first_ns = MIN(sketch->first_ns, span.start_ns);
        if (span.end_ns - span.start_ns < sketch->shortest_kept_ns || track->kind >= TRACK_OTHER_QUEUES) {
            fold(sketch, track, &span);
            continue;
        }
        arrput(track->spans, span);
        if (++sketch->span_count > MOST_SPANS)
            sketch_limit_spans(sketch, MOST_SPANS / 2);
    }
}
