/*
 * The matcher tells who waited for whom, channel by channel. Those waits are then sorted by when their calls
 * returned, so that a culprit's own waits are known before it is blamed, and can be passed on to their culprits.
 */
#include "analysis/waits.h"

#include "base/array.h"
#include "base/files.h"
#include "base/key_sort.h"

#include <math.h>

enum { BATCH_SIZE = 128 << 10, SHORTEST_WAIT_NS = 1000 };

#define CERTAIN (1ULL << 63)

/* Goes through the sorter as a range. Of one call's waits the longest comes first, and covers the others; but those for
 * receivers come last, since a send may have been done long before its call returned. */
struct __attribute__((may_alias)) found_wait {
    uint64_t call_end_ns;
    uint64_t precedence; /* its end, and CERTAIN */
    uint64_t start_ns;
    uint32_t waiter, culprit;
    uint32_t size;
    uint8_t record_kind, kind;
    float weight; /* what share of a wait at a collective counts as its cost */
    string_id call;
    uint32_t site;
};

_Static_assert(sizeof(struct found_wait) == sizeof(struct record) &&
                   offsetof(struct found_wait, record_kind) == offsetof(struct record, kind),
               "the sorter takes it for a range");

struct blame *waits_blame(struct waits *waits, uint32_t process)
{
    struct blame *blame = arrslot(waits->blames, process);
    blame->usage.process = process;
    return blame;
}

static void count_message(struct waits *waits, const struct process *process, const struct message *message)
{
    if (!message_is_sent(message) || message->world_peer == NO_RANK || process->rank == NO_RANK)
        return;
    uint64_t key = (uint32_t)message->world_peer, number = map_get(&waits->message_cells, key);
    if (!number) {
        arrput(waits->messages,
               ((struct message_total){.sender = (int32_t)process->rank, .receiver = message->world_peer}));
        map_put(&waits->message_cells, key, number = arrlenu(waits->messages));
    }
    waits->messages[number - 1].count++;
    waits->messages[number - 1].bytes += message->bytes;
}

void waits_add(struct waits *waits, const struct process *process, const struct record *record)
{
    if (record->kind == RECORD_COLLECTIVE) {
        buffer_put(&waits->requests.joined, record, record->size);
        return;
    }
    count_message(waits, process, (const struct message *)record);
    requests_add(&waits->requests, (const struct message *)record);
}

bool waits_flush(struct waits *waits, const struct process *process, struct error *err)
{
    return sink_write(waits->matcher, process, batch_take(&waits->requests.joined), err);
}

bool waits_end_process(struct waits *waits, const struct process *process, struct error *err)
{
    map_free(&waits->message_cells);
    requests_give_up(&waits->requests);
    return waits_flush(waits, process, err) && sink_end_process(waits->matcher, process, err);
}

static void flush_found(struct waits *waits)
{
    struct batch batch = batch_take(&waits->found);
    waits->failed = waits->failed || !sink_write(waits->sorter, NULL, batch, &waits->failure);
}

/* A call that returned before the other rank came did not wait for it. One that never returned is a hang. */
static bool waited_until(const struct party *party, uint64_t time_ns)
{
    return party->call_start_ns + SHORTEST_WAIT_NS <= time_ns && time_ns <= party->call_end_ns &&
           !(party->flags & RECORD_UNFINISHED);
}

static void add_found(struct waits *waits, const struct party *waiter, const struct party *culprit, uint64_t end_ns,
                      enum wait_kind kind, float weight)
{
    if (!waited_until(waiter, end_ns) || waiter->process == culprit->process)
        return;
    struct found_wait *found = memset(buffer_reserve(&waits->found, sizeof *found), 0, sizeof *found);
    *found = (struct found_wait){.call_end_ns = waiter->call_end_ns,
                                 .precedence = end_ns | (kind == WAIT_FOR_RECEIVER ? 0 : CERTAIN),
                                 .start_ns = waiter->call_start_ns,
                                 .waiter = waiter->process,
                                 .culprit = culprit->process,
                                 .size = sizeof *found,
                                 .record_kind = RECORD_RANGE,
                                 .kind = (uint8_t)kind,
                                 .weight = weight,
                                 .call = waiter->call,
                                 .site = waiter->site};
    waits->found.length += sizeof *found;
    if (waits->found.length >= BATCH_SIZE)
        flush_found(waits);
}

/* A large message moves only once its receive is posted, and in most libraries only while its receiver is in MPI. */
static void take_message(void *waits, const struct party *sender, const struct party *receiver)
{
    add_found(waits, receiver, sender, MIN(party_started_ns(sender), receiver->call_end_ns), WAIT_FOR_SENDER, 1);
    uint64_t ready_ns =
        waited_until(sender, receiver->call_start_ns) ? receiver->call_start_ns : party_started_ns(receiver);
    add_found(waits, sender, receiver, ready_ns, WAIT_FOR_RECEIVER, 1);
}

/* The member that all others need: the root of what is spread from one, else the last to come. */
static const struct party *find_needed(const struct waits *waits, const struct party *members, size_t count)
{
    uint32_t operation = members->operation;
    bool spreads = operation == COLLECTIVE_BCAST || operation == COLLECTIVE_SCATTER || operation == COLLECTIVE_SCATTERV;
    const struct party *last = members;
    for (const struct party *member = members; member < members + count; member++) {
        const struct process *process = trace_process(waits->trace, member->process);
        if (spreads && member->root == (int32_t)process_communicator(process, member->communicator)->rank)
            return member;
        last = member->time_ns > last->time_ns ? member : last;
    }
    return last;
}

/* A collective costs what its median member waits: a rank that is last by a hair is not why another came early. */
static void take_collective(void *context, const struct party *members, size_t count)
{
    struct waits *waits = context;
    const struct party *needed = find_needed(waits, members, count);
    uint64_t total_ns = 0;
    arrclear(waits->times);
    for (const struct party *member = members; member < members + count; member++) {
        if (member == needed || member->call_start_ns > needed->time_ns || member->call_end_ns < needed->time_ns)
            continue;
        arrput(waits->times, waited_until(member, needed->time_ns) ? needed->time_ns - member->call_start_ns : 0);
        total_ns += arrlast(waits->times);
    }
    if (!total_ns)
        return;
    double weight = (double)median_of_times(waits->times) / (double)total_ns;
    for (size_t i = 0; i < count; i++)
        add_found(waits, &members[i], needed, needed->time_ns, WAIT_AT_COLLECTIVE, (float)weight);
}

void waits_charge(struct waits *waits, const struct wait *wait, enum wait_kind kind, uint64_t waited_ns,
                  uint64_t cost_ns)
{
    struct blame *blame = waits_blame(waits, wait->culprit);
    uint64_t place = map_key_pair(wait->call, wait->site);
    blame->usage.caused_ns += cost_ns;
    blame->cost_ns[kind] += cost_ns;
    blame->waited_ns[kind] += waited_ns;
    map_add(&blame->by_place, place, waited_ns);
    if (wait->end_ns - wait->start_ns > blame->worst.end_ns - blame->worst.start_ns)
        blame->worst = *wait;
}

/* The part of the wait in which no other rank is known to have waited for a message of the same culprit. */
static uint64_t count_new_time(struct blame *blame, const struct wait *wait)
{
    if (wait->start_ns > blame->counted_to_ns) {
        blame->counted_before_ns = blame->counted_to_ns;
        blame->counted_from_ns = blame->counted_to_ns = wait->start_ns;
    }
    uint64_t from_ns = MIN(MAX(wait->start_ns, blame->counted_before_ns), blame->counted_from_ns);
    uint64_t to_ns = MAX(wait->end_ns, blame->counted_to_ns);
    uint64_t new_ns = (to_ns - from_ns) - (blame->counted_to_ns - blame->counted_from_ns);
    blame->counted_from_ns = from_ns;
    blame->counted_to_ns = to_ns;
    return MIN(new_ns, wait->end_ns - wait->start_ns);
}

static void settle(struct waits *waits, const struct found_wait *found, struct wait part)
{
    if (part.end_ns <= part.start_ns)
        return;
    struct blame *culprit = &waits->blames[part.culprit], *waiter = &waits->blames[part.waiter];
    uint64_t ns = part.end_ns - part.start_ns;
    bool is_direct = part.culprit == found->culprit;
    uint64_t new_ns = count_new_time(culprit, &part);
    waits_charge(waits, &part, found->kind, ns,
                 found->kind == WAIT_AT_COLLECTIVE && is_direct ? (uint64_t)llround((double)ns * found->weight)
                                                                : new_ns);
    culprit->indirect_ns += is_direct ? 0 : ns;
    *(found->kind == WAIT_AT_COLLECTIVE ? &waiter->usage.collective_wait_ns
      : found->kind == WAIT_FOR_SENDER  ? &waiter->usage.late_sender_ns
                                        : &waiter->usage.late_receiver_ns) += ns;
    waiter->recent[waiter->recent_count++ % RECENT_WAITS] = part;
}

/* While the culprit was itself waiting, the fault lies with the rank that it waited for. */
static void trace_back(struct waits *waits, const struct found_wait *found)
{
    const struct blame *waiter = &waits->blames[found->waiter], *culprit = &waits->blames[found->culprit];
    uint64_t now_ns = found->start_ns, end_ns = found->precedence & ~CERTAIN;
    if (waiter->recent_count)
        now_ns = MAX(now_ns, waiter->recent[(waiter->recent_count - 1) % RECENT_WAITS].end_ns);
    struct wait part = {.waiter = found->waiter, .call = found->call, .site = found->site};
    for (size_t i = culprit->recent_count - MIN(culprit->recent_count, RECENT_WAITS); i <= culprit->recent_count; i++) {
        struct wait earlier = i < culprit->recent_count ? culprit->recent[i % RECENT_WAITS]
                                                        : (struct wait){.start_ns = UINT64_MAX, .end_ns = UINT64_MAX};
        if (earlier.end_ns <= now_ns || (i < culprit->recent_count && earlier.culprit == found->waiter))
            continue;
        uint64_t edges[] = {MIN(earlier.start_ns, end_ns), MIN(earlier.end_ns, end_ns)};
        for (size_t side = 0; side < COUNT_OF(edges); side++) {
            part.start_ns = now_ns;
            part.end_ns = now_ns = MAX(now_ns, edges[side]);
            part.culprit = side ? earlier.culprit : found->culprit;
            settle(waits, found, part);
        }
    }
}

static bool take_sorted(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    (void)process, (void)err;
    for_each_record (record, batch)
        trace_back((struct waits *)sink, (const struct found_wait *)record);
    return true;
}

void waits_init(struct waits *waits, const struct trace *trace, struct match_counts *counts)
{
    static const struct sink_ops ops = {.write = take_sorted};
    *waits = (struct waits){.in_order.ops = &ops, .trace = trace};
    waits->sorter = sink_in_start_order(&waits->in_order, folder_for_scratch());
    waits->matcher =
        matcher_open((struct match_listener){waits, take_message, take_collective, counts}, folder_for_scratch());
}

static uint64_t place_of_cell(const void *item, const void *context)
{
    (void)context;
    const struct message_total *cell = item;
    return map_key_pair((uint32_t)cell->sender, (uint32_t)cell->receiver);
}

/* Several processes may have one rank, as when the inputs are of several jobs. */
static void order_cells(struct message_total *cells)
{
    arrsort_by_key(cells, place_of_cell, NULL);
    size_t kept = 0;
    for_each_in (cell, cells) {
        if (kept && place_of_cell(cell, NULL) == place_of_cell(&cells[kept - 1], NULL)) {
            cells[kept - 1].count += cell->count;
            cells[kept - 1].bytes += cell->bytes;
        } else {
            cells[kept++] = *cell;
        }
    }
    if (cells)
        stbds_header(cells)->length = kept;
}

bool waits_finish(struct waits *waits, struct analysis *analysis, struct error *err)
{
    if (!sink_finish(waits->matcher, err))
        return false;
    sink_close(waits->matcher); /* its memory serves what follows */
    waits->matcher = NULL;
    flush_found(waits);
    if (waits->failed)
        *err = waits->failure;
    if (waits->failed || !sink_end_process(waits->sorter, NULL, err))
        return false;
    for_each_in (blame, waits->blames)
        if (blame->usage.exposed_ns || blame->usage.hidden_ns || blame->usage.caused_ns)
            arrput(analysis->ranks, blame->usage);
    order_cells(waits->messages);
    analysis->messages = waits->messages;
    waits->messages = NULL;
    return true;
}

void waits_free(struct waits *waits)
{
    sink_close(waits->matcher);
    sink_close(waits->sorter);
    for_each_in (blame, waits->blames)
        map_free(&blame->by_place);
    arrfree(waits->blames);
    buffer_free(&waits->found);
    arrfree(waits->times);
    requests_free(&waits->requests);
    arrfree(waits->messages);
    map_free(&waits->message_cells);
}
