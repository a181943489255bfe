#include "analysis/sides.h"

#include "base/files.h"

enum { ROWS_IN_BATCH = 512 };

_Static_assert(sizeof(struct side_row) == sizeof(struct record) &&
                   offsetof(struct side_row, kind) == offsetof(struct record, kind),
               "the sorter takes it for a range");

struct side_reader {
    struct sink sink;
    struct sides *sides;
    enum side side;
    struct process_totals totals;
};

static bool add_events(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    (void)err;
    process_totals_add(&((struct side_reader *)sink)->totals, process, batch);
    return true;
}

static void note_unfinished(struct sides *sides, const struct side_row *row, uint64_t count)
{
    struct run_set *set = &sides->sets[row->side];
    enum domain domain = side_row_domain(row);
    if (!set->unfinished_count || domain < set->unfinished.domain ||
        (domain == set->unfinished.domain && row->ns > set->unfinished.ns))
        set->unfinished = (__typeof__(set->unfinished)){sides_name_of(sides, row), row->process, domain, row->ns};
    set->unfinished_count += count;
}

static void make_row(struct side_reader *reader, const struct process *process, size_t index, struct side_row *row)
{
    struct process_row totals = process_totals_row(&reader->totals, index);
    const struct durations *durations = &totals.sums.durations;
    row->name = map_key_pair(totals.domain, string_pool_add_text(&reader->sides->names, totals.label));
    row->count = durations->count;
    row->ns = (double)durations->total;
    row->steady_ns = (double)totals.median_ns * (double)durations->count;
    row->variance = (double)durations->count * durations_variance(durations);
    row->size = sizeof *row;
    row->kind = RECORD_RANGE;
    row->side = (uint8_t)reader->side;
    row->process = process->index;
    if (totals.sums.unfinished)
        note_unfinished(reader->sides, row, totals.sums.unfinished);
}

static bool hand_over(struct sink *sink, const struct process *process, struct error *err)
{
    struct side_reader *reader = (struct side_reader *)sink;
    struct side_row rows[ROWS_IN_BATCH];
    size_t count = process_totals_count(&reader->totals);
    *arrslot(reader->sides->sets[reader->side].has_events, process->index) = count;
    bool ok = true;
    for (size_t first = 0, size; ok && first < count; first += size) {
        size = MIN(count - first, ROWS_IN_BATCH);
        memset(rows, 0, size * sizeof *rows);
        for (size_t i = 0; i < size; i++)
            make_row(reader, process, first + i, &rows[i]);
        ok = sink_write(reader->sides->sorter, NULL, (struct batch){rows, size * sizeof *rows}, err);
    }
    process_totals_clear(&reader->totals);
    return ok;
}

static void close_reader(struct sink *sink)
{
    process_totals_free(&((struct side_reader *)sink)->totals);
    free(sink);
}

struct sink *sides_sink(struct sides *sides, enum side side, const struct trace *trace,
                        const struct grouping_options *options)
{
    static const struct sink_ops ops = {.write = add_events, .end_process = hand_over, .close = close_reader};
    struct side_reader *reader = xmalloc(sizeof *reader);
    *reader =
        (struct side_reader){{&ops, 0}, sides, side, {.trace = trace, .options = *options, .for_comparing = true}};
    return &reader->sink;
}

static bool pass_on(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    (void)process, (void)err;
    struct sides *sides = SINK_OWNER(sink, struct sides, in_order);
    for_each_record (record, batch)
        sides->take(sides->context, (const struct side_row *)record);
    return true;
}

void sides_init(struct sides *sides)
{
    static const struct sink_ops ops = {.write = pass_on};
    *sides = (struct sides){.in_order.ops = &ops};
    sides->sorter = sink_in_start_order(&sides->in_order, folder_for_scratch());
    string_pool_init(&sides->names);
}

bool sides_replay(struct sides *sides, void (*take)(void *context, const struct side_row *row), void *context,
                  struct error *err)
{
    sides->take = take;
    sides->context = context;
    return sink_end_process(sides->sorter, NULL, err);
}

void sides_free(struct sides *sides)
{
    sink_close(sides->sorter);
    string_pool_free(&sides->names);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        arrfree(sides->sets[side].run_of);
        arrfree(sides->sets[side].has_events);
    }
}
