#include "analysis/warm_up.h"

#include "base/files.h"
#include "base/name_map.h"
#include "model/relay.h"

struct sighting {
    const struct process *process; /* the latest that had the name */
    uint64_t count;
};

struct warm_up {
    struct relay relay;
    uint64_t count;
    struct name_map numbers;
    struct sighting *seen; /* array, by number less one */
    struct buffer kept;
};

static uint64_t *times_seen(struct warm_up *stage, const struct process *process, const struct record *record)
{
    uint32_t site = record_telling_site(record), qualifier = site ? site + UINT16_MAX : record->category;
    uint32_t number = name_map_get(&stage->numbers, record->name, qualifier);
    if (!number) {
        arrput(stage->seen, (struct sighting){0});
        number = (uint32_t)arrlenu(stage->seen);
        name_map_add(&stage->numbers, record->name, qualifier, number);
    }
    struct sighting *sighting = &stage->seen[number - 1];
    if (sighting->process != process)
        *sighting = (struct sighting){process, 0};
    return &sighting->count;
}

static bool pass_later_events(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    struct warm_up *stage = (struct warm_up *)sink;
    for_each_event (record, batch)
        if (++*times_seen(stage, process, record) > stage->count || (record->flags & RECORD_UNFINISHED))
            buffer_put(&stage->kept, record, record->size);
    return sink_write(stage->relay.next, process, batch_take(&stage->kept), err);
}

static void close_stage(struct sink *sink)
{
    struct warm_up *stage = (struct warm_up *)sink;
    sink_close(stage->relay.next);
    name_map_free(&stage->numbers);
    arrfree(stage->seen);
    buffer_free(&stage->kept);
    free(stage);
}

struct sink *sink_after_warm_up(struct sink *next, uint64_t count)
{
    static const struct sink_ops ops = {relay_begin_process, pass_later_events, relay_end_process, relay_finish,
                                        close_stage};
    if (!count)
        return next;
    struct warm_up *stage = xmalloc(sizeof *stage);
    *stage = (struct warm_up){.relay = {{&ops, next->needs}, next}, .count = count};
    return sink_on_own_thread(sink_in_start_order(&stage->relay.sink, folder_for_scratch()));
}
