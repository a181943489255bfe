#include "formats/pftrace/counters.h"

#include "model/held_memory.h"

enum {
    COPY_MARGIN_NS = 1000, /* a copy is also sampled this long before and after */
    ZERO_MARGIN_NS = 5000, /* tracks start and end with a 0, this long before and after their family's events */
};

struct counter_track {
    enum counter_family family;
    uint32_t agent;
    string_id counter_name;
    struct track_id id;
    uint64_t bytes;
    struct heap_item *pending; /* times, each with a change of `bytes`, or with 0 to ask for a sample */
};

static uint64_t earlier_by(uint64_t time_ns, uint64_t margin_ns)
{
    return time_ns - MIN(time_ns, margin_ns);
}

static void describe(struct tracks *tracks, struct counter_track *track)
{
    static const char *const prefixes[FAMILY_COUNT] = {"COPY BYTES to ", "ALLOCATE BYTES on ", "SCRATCH MEMORY on ",
                                                       ""};
    bool is_hardware = track->family == COUNTING_HARDWARE;
    struct buffer name = {0};
    buffer_put_text(&name, prefixes[track->family]);
    tracks_put_agent(tracks, &name, track->agent);
    if (is_hardware)
        buffer_printf(&name, " PMC %s", trace_text(tracks->trace, track->counter_name));
    else
        tracks_put_agent_suffix(tracks, &name, track->agent);
    struct track_descriptor descriptor = {is_hardware ? TRACK_COUNTER : TRACK_KIB_COUNTER, .name = buffer_text(&name)};
    tracks_describe(tracks, &track->id, descriptor);
    buffer_free(&name);
}

static void put_value(const struct counters *counters, struct counter_track *track, uint64_t time_ns, double value)
{
    struct packets *packets = counters->tracks->packets;
    if (track->id.described_in != packets->serial)
        describe(counters->tracks, track);
    struct open_event event;
    char *to = packets_begin_event(packets, &event, time_ns, EVENT_COUNTER, track->id.uuid, PROTO_FIELD_ROOM);
    to = track->family == COUNTING_HARDWARE ? proto_double(to, EVENT_REAL_COUNTER_VALUE, value)
                                            : proto_number(to, EVENT_COUNTER_VALUE, (uint64_t)(value / 1024));
    packets_end_event(packets, event, to);
}

static struct counter_track *use_track(struct counters *counters, const struct record *record,
                                       enum counter_family family, uint32_t agent, string_id counter_name)
{
    if (!counters->families[family].has_begun)
        counters->families[family].first_ns = record->start_ns;
    counters->families[family].has_begun = true;
    counters->families[family].last_ns = MAX(counters->families[family].last_ns, record->end_ns);

    uint64_t key = map_key_pair((agent + 1) << 2 | family, counter_name), found = map_get(&counters->by_key, key);
    if (found)
        return &counters->all[found - 1];
    arrput(counters->all, ((struct counter_track){.family = family, .agent = agent, .counter_name = counter_name}));
    map_put(&counters->by_key, key, arrlenu(counters->all));
    counters->pending_count++;
    if (family != COUNTING_SCRATCH)
        put_value(counters, &arrlast(counters->all), earlier_by(counters->families[family].first_ns, ZERO_MARGIN_NS),
                  0);
    return &arrlast(counters->all);
}

static void schedule(struct counters *counters, struct counter_track *track, uint64_t time_ns, uint64_t change)
{
    heap_push(&track->pending, time_ns, change);
    counters->pending_count++;
}

static void write_pending(struct counters *counters, struct counter_track *track, uint64_t before_ns)
{
    while (before_ns && heap_has_up_to(track->pending, before_ns - 1)) {
        uint64_t time_ns = track->pending[0].key;
        bool is_sampled = false;
        while (heap_has_up_to(track->pending, time_ns)) {
            uint64_t change = heap_pop(track->pending).value;
            track->bytes += change;
            is_sampled |= !change;
            counters->pending_count--;
        }
        if (is_sampled)
            put_value(counters, track, time_ns, (double)track->bytes);
    }
}

void counters_add_copy(struct counters *counters, const struct copy *copy)
{
    uint64_t start_ns = copy->record.start_ns, end_ns = copy->record.end_ns;
    uint64_t samples[] = {earlier_by(start_ns, COPY_MARGIN_NS), start_ns, start_ns + (end_ns - start_ns) / 2, end_ns,
                          end_ns + COPY_MARGIN_NS};
    struct counter_track *track = use_track(counters, &copy->record, COUNTING_COPIES, copy->destination_agent, 0);
    write_pending(counters, track, samples[0]);
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        schedule(counters, track, samples[i], 0);
    if (copy->bytes) {
        schedule(counters, track, start_ns, copy->bytes);
        schedule(counters, track, end_ns + 1, -copy->bytes);
    }
}

static void change_allocated(struct counters *counters, const struct record *record, uint32_t agent, uint64_t change)
{
    struct counter_track *track = use_track(counters, record, COUNTING_ALLOCATIONS, agent, 0);
    write_pending(counters, track, record->start_ns);
    schedule(counters, track, record->start_ns, change);
    schedule(counters, track, record->start_ns, 0);
    schedule(counters, track, record->end_ns, 0);
}

void counters_add_allocation(struct counters *counters, const struct allocation *allocation)
{
    const struct record *record = &allocation->record;
    bool takes = allocation_takes_memory(allocation);
    if (allocation->level == LEVEL_SCRATCH) {
        struct counter_track *track = use_track(counters, record, COUNTING_SCRATCH, allocation->agent, 0);
        put_value(counters, track, record->start_ns, takes ? (double)allocation->bytes : 0);
        put_value(counters, track, record->end_ns, takes ? (double)allocation->bytes : 0);
        return;
    }

    struct map *allocated = &counters->allocated[allocation->level];
    struct held_memory old = held_memory_release(allocated, allocation->address);
    if (old.bytes)
        change_allocated(counters, record, old.agent, -old.bytes);
    struct held_memory taken = {allocation->bytes, allocation->agent};
    if (takes && allocation->address && held_memory_add(allocated, allocation->address, taken))
        change_allocated(counters, record, taken.agent, taken.bytes);
}

void counters_add_kernel(struct counters *counters, const struct kernel *kernel, const struct counter_sum *sums)
{
    for (size_t i = 0; i < arrlenu(sums); i++) {
        string_id name = process_counter(counters->tracks->process, sums[i].counter)->name;
        struct counter_track *track = use_track(counters, &kernel->record, COUNTING_HARDWARE, kernel->agent, name);
        put_value(counters, track, kernel->record.start_ns, sums[i].value);
        put_value(counters, track, kernel->record.end_ns, 0);
    }
}

/* "PAPI_TOT_CYC [#] (Master thread)" */
static void describe_sampled(struct tracks *tracks, struct track_id *id, const struct counter *counter)
{
    struct buffer name = {0};
    buffer_put_text(&name, trace_text(tracks->trace, counter->name));
    if (counter->units)
        buffer_printf(&name, " [%s]", trace_text(tracks->trace, counter->units));
    if (counter->component)
        buffer_printf(&name, " (%s)", trace_text(tracks->trace, counter->component));
    tracks_describe(tracks, id, (struct track_descriptor){TRACK_COUNTER, .name = buffer_text(&name)});
    buffer_free(&name);
}

void counters_add_value(struct counters *counters, const struct counter_sample *value)
{
    struct tracks *tracks = counters->tracks;
    struct track_id *id = arrslot(counters->sampled, value->counter);
    if (id->described_in != tracks->packets->serial)
        describe_sampled(tracks, id, process_counter(tracks->process, value->counter));
    struct open_event event;
    char *to =
        packets_begin_event(tracks->packets, &event, value->record.start_ns, EVENT_COUNTER, id->uuid, PROTO_FIELD_ROOM);
    packets_end_event(tracks->packets, event, proto_double(to, EVENT_REAL_COUNTER_VALUE, value->value));
}

void counters_catch_up(struct counters *counters, uint64_t now_ns)
{
    for (size_t i = 0; i < arrlenu(counters->all); i++)
        write_pending(counters, &counters->all[i], earlier_by(now_ns, COPY_MARGIN_NS));
}

void counters_finish(struct counters *counters)
{
    counters_catch_up(counters, UINT64_MAX);
    for (size_t i = 0; i < arrlenu(counters->all); i++) {
        struct counter_track *track = &counters->all[i];
        if (track->family != COUNTING_SCRATCH)
            put_value(counters, track, counters->families[track->family].last_ns + ZERO_MARGIN_NS, 0);
    }
}

void counters_clear(struct counters *counters)
{
    for (size_t i = 0; i < arrlenu(counters->all); i++)
        arrfree(counters->all[i].pending);
    arrfree(counters->all);
    arrfree(counters->sampled);
    map_free(&counters->by_key);
    for (size_t i = 0; i < COUNT_OF(counters->allocated); i++)
        map_free(&counters->allocated[i]);
    *counters = (struct counters){.tracks = counters->tracks};
}
