/* Gathers a few megabytes of records and sorts keys to them. If more follow, each such load becomes a run on disk. */
#include "base/array.h"
#include "model/runs.h"
#include "model/sink.h"

enum { LOAD_SIZE = 4 << 20, BATCH_SIZE = 128 << 10, INSERTION_LIMIT = 12, BUCKET_BITS = 14, LOOK_AHEAD = 16 };

struct key {
    uint64_t start_ns;
    size_t offset; /* of the record in the load */
};

struct sorter {
    struct sink sink;
    struct sink *next;
    char *scratch_folder;
    struct buffer load, batch;
    struct key *keys, *spare_keys;
    struct runs *runs; /* NULL while the process fits one load */
};

static inline const struct record *key_record(const char *load, struct key key)
{
    return bytes_after(load, key.offset);
}

static inline bool key_precedes(const char *load, struct key a, struct key b)
{
    return a.start_ns != b.start_ns ? a.start_ns < b.start_ns
                                    : record_precedes(key_record(load, a), key_record(load, b));
}

static void sort_by_insertion(const char *load, struct key *keys, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct key moved = keys[i];
        size_t place = i;
        for (; place > 0 && key_precedes(load, moved, keys[place - 1]); place--)
            keys[place] = keys[place - 1];
        keys[place] = moved;
    }
}

/* A stable merge sort that touches only the keys where its halves overlap, so nearly sorted input takes one pass. */
static void sort_keys(const char *load, struct key *keys, size_t count, struct key *spare)
{
    if (count <= INSERTION_LIMIT) {
        sort_by_insertion(load, keys, count);
        return;
    }
    size_t half = count / 2, first = half;
    sort_keys(load, keys, half, spare);
    sort_keys(load, keys + half, count - half, spare);

    while (first > 0 && key_precedes(load, keys[half], keys[first - 1]))
        first--;
    memcpy(spare, keys + first, (half - first) * sizeof *keys);
    const struct key *left = spare, *left_end = spare + (half - first), *right = keys + half;
    for (struct key *to = keys + first; left < left_end; to++)
        *to = right < keys + count && key_precedes(load, *right, *left) ? *right++ : *left++;
}

/* Whether keys that lie well apart are often out of order, as hashes are. */
static bool are_scattered(const struct key *keys, size_t count)
{
    enum { STRIDE = 64 };
    size_t falls = 0;
    for (size_t i = STRIDE; i < count; i += STRIDE)
        falls += keys[i].start_ns < keys[i - STRIDE].start_ns;
    return count >= 1 << BUCKET_BITS && falls > count / STRIDE / 4;
}

/* Brings the keys near their places, and keeps equal ones in order. */
static void deal_into_buckets(struct key *to, const struct key *from, size_t count)
{
    uint64_t least = UINT64_MAX, most = 0;
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, from[i].start_ns);
        most = MAX(most, from[i].start_ns);
    }
    int shift = MAX(64 - __builtin_clzll((most - least) | 1) - BUCKET_BITS, 0);
    uint32_t *places = xcalloc((1 << BUCKET_BITS) + 1, sizeof *places);
    for (size_t i = 0; i < count; i++)
        places[((from[i].start_ns - least) >> shift) + 1]++;
    for (size_t bucket = 1; bucket < 1 << BUCKET_BITS; bucket++)
        places[bucket] += places[bucket - 1];
    for (size_t i = 0; i < count; i++)
        to[places[(from[i].start_ns - least) >> shift]++] = from[i];
    free(places);
}

static void sort_load(struct sorter *sorter)
{
    size_t count = arrlenu(sorter->keys);
    arrsetcap(sorter->spare_keys, count + 1);
    if (are_scattered(sorter->keys, count)) {
        memcpy(sorter->spare_keys, sorter->keys, count * sizeof *sorter->keys);
        deal_into_buckets(sorter->keys, sorter->spare_keys, count);
    }
    sort_keys(sorter->load.data, sorter->keys, count, sorter->spare_keys);
}

static void empty_load(struct sorter *sorter)
{
    sorter->load.length = 0;
    arrclear(sorter->keys);
}

static bool spill_load(struct sorter *sorter, struct error *err)
{
    if (!sorter->runs && !(sorter->runs = runs_open(sorter->scratch_folder, err)))
        return false;
    sort_load(sorter);
    for (size_t i = 0, count = arrlenu(sorter->keys); i < count; i++) {
        const char *coming = sorter->load.data + sorter->keys[MIN(i + LOOK_AHEAD, count - 1)].offset;
        __builtin_prefetch(coming);
        __builtin_prefetch(coming + sizeof(struct record) - 1);
        runs_add(sorter->runs, key_record(sorter->load.data, sorter->keys[i]));
    }
    empty_load(sorter);
    return runs_end_run(sorter->runs, err);
}

static bool sorter_write(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    (void)process;
    struct sorter *sorter = (struct sorter *)sink;
    if (sorter->load.length + batch.size > LOAD_SIZE && !spill_load(sorter, err))
        return false;
    size_t offset = sorter->load.length;
    buffer_put(&sorter->load, batch.records, batch.size);
    for_each_record (record, batch) {
        arrput(sorter->keys, ((struct key){record->start_ns, offset}));
        offset += record->size;
    }
    return true;
}

static bool pass_batch(struct sorter *sorter, const struct process *process, struct error *err)
{
    return sink_write(sorter->next, process, batch_take(&sorter->batch), err);
}

static bool pass_load(struct sorter *sorter, const struct process *process, struct error *err)
{
    sort_load(sorter);
    for (size_t i = 0; i < arrlenu(sorter->keys); i++) {
        const struct record *record = key_record(sorter->load.data, sorter->keys[i]);
        buffer_put(&sorter->batch, record, record->size);
        if (sorter->batch.length >= BATCH_SIZE && !pass_batch(sorter, process, err))
            return false;
    }
    empty_load(sorter);
    return pass_batch(sorter, process, err);
}

static bool pass_runs(struct sorter *sorter, const struct process *process, struct error *err)
{
    if (!spill_load(sorter, err) || !runs_start_merge(sorter->runs, err))
        return false;
    for (bool more = true; more;) {
        if (!runs_read(sorter->runs, &sorter->batch, BATCH_SIZE, err))
            return false;
        more = sorter->batch.length >= BATCH_SIZE;
        if (!pass_batch(sorter, process, err))
            return false;
    }
    runs_close(sorter->runs);
    sorter->runs = NULL;
    return true;
}

static bool sorter_end_process(struct sink *sink, const struct process *process, struct error *err)
{
    struct sorter *sorter = (struct sorter *)sink;
    return sink_begin_process(sorter->next, process, err) &&
           (sorter->runs ? pass_runs(sorter, process, err) : pass_load(sorter, process, err)) &&
           sink_end_process(sorter->next, process, err);
}

static bool sorter_finish(struct sink *sink, struct error *err)
{
    return sink_finish(((struct sorter *)sink)->next, err);
}

static void sorter_close(struct sink *sink)
{
    struct sorter *sorter = (struct sorter *)sink;
    sink_close(sorter->next);
    runs_close(sorter->runs);
    buffer_free(&sorter->load);
    buffer_free(&sorter->batch);
    arrfree(sorter->keys);
    arrfree(sorter->spare_keys);
    free(sorter->scratch_folder);
    free(sorter);
}

static const struct sink_ops ops = {NULL, sorter_write, sorter_end_process, sorter_finish, sorter_close};

struct sink *sink_in_start_order(struct sink *next, const char *scratch_folder)
{
    struct sorter *sorter = xmalloc(sizeof *sorter);
    *sorter = (struct sorter){
        .sink = {&ops, next->needs | NEED_IDS}, .next = next, .scratch_folder = xstrdup(scratch_folder)};
    return &sorter->sink;
}

struct sink *sink_without_sorter(struct sink *sink)
{
    if (sink->ops != &ops)
        return NULL;
    struct sorter *sorter = (struct sorter *)sink;
    struct sink *next = sorter->next;
    sorter->next = NULL;
    sorter_close(sink);
    return next;
}
