/* Parties go through the sorter as ranges whose times are their keys, all as if of one process. */
#include "messages/matcher.h"

#include "base/array.h"

enum { PARCEL_SIZE = 256 << 10 };

struct entry {
    struct record record; /* start_ns: the channel or communicator; end_ns: falls as the sequence rises */
    uint64_t words[sizeof(struct party) / sizeof(uint64_t)];
};

struct matcher {
    struct sink sink;
    struct sink sorted; /* where the sorter delivers */
    struct sink *sorter;
    struct match_listener listener;
    struct match_counts own_counts;
    struct buffer entries;
    struct map ranks;      /* that the trace has */
    struct party *parties; /* array: those with the current key */
    uint64_t key[2];
    const struct team *team; /* of a follower, which leaves lone sides to its leader */
};

/* Then an entry is its record alone, and the id has all that counting needs of the party. */
static bool only_counts(const struct matcher *matcher)
{
    return !matcher->listener.message && !matcher->listener.collective;
}

static inline void put_entry(struct matcher *matcher, uint64_t group, uint64_t sequence, const struct party *party)
{
    struct entry *entry = (struct entry *)buffer_reserve(&matcher->entries, sizeof *entry);
    bool is_bare = only_counts(matcher);
    entry->record =
        (struct record){.start_ns = group,
                        .end_ns = ~sequence,
                        .id = map_key_pair(is_bare ? (uint32_t)party->world_peer : party->process, party->step),
                        .size = is_bare ? sizeof entry->record : sizeof *entry};
    if (!is_bare)
        memcpy(entry->words, party, sizeof *party);
    matcher->entries.length += entry->record.size;
}

static void take_party(struct matcher *matcher, const struct record *entry)
{
    struct party *party = arraddnptr(matcher->parties, 1);
    if (only_counts(matcher))
        *party = (struct party){
            .world_peer = (int32_t)(entry->id >> 32), .kind = RECORD_MESSAGE, .step = (uint8_t)entry->id};
    else
        memcpy(party, entry + 1, sizeof *party);
}

static void add_entry(struct matcher *matcher, const struct process *process, const struct record *record,
                      uint64_t group, uint64_t sequence, struct party *party)
{
    party->call_start_ns = record->start_ns;
    party->call_end_ns = record->end_ns;
    party->process = process->index;
    party->thread = record->thread;
    party->call = record->name;
    party->site = record->site;
    party->kind = record->kind;
    party->flags = record->flags;
    put_entry(matcher, group, sequence, party);
}

static void add_message(struct matcher *matcher, const struct process *process, const struct message *message)
{
    if (!message_is_sent(message) && !message_is_received(message))
        return;
    uint64_t channel = message_channel(process, message);
    struct party party = {.time_ns = message_time_ns(message),
                          .bytes = message->bytes,
                          .communicator = message->communicator,
                          .world_peer = message->world_peer,
                          .tag = message->tag,
                          .step = message->step};
    if (channel)
        add_entry(matcher, process, &message->record, channel, message->sequence, &party);
    else
        matcher->listener.counts->unknown++;
}

static void add_collective(struct matcher *matcher, const struct process *process, const struct collective *collective)
{
    if (!collective->sequence || collective->communicator == NO_INDEX)
        return;
    bool has_left = collective->step != COLLECTIVE_REQUEST && !(collective->record.flags & RECORD_UNFINISHED);
    struct party party = {.time_ns = collective_begin_ns(collective),
                          .left_ns = has_left ? collective_end_ns(collective) : 0,
                          .bytes = collective->sent_bytes + collective->received_bytes,
                          .communicator = collective->communicator,
                          .root = collective->root,
                          .operation = collective->operation,
                          .step = collective->step};
    uint64_t group = process_communicator(process, collective->communicator)->identity | 1ULL << 63;
    add_entry(matcher, process, &collective->record, group, collective->sequence, &party);
}

static bool sort_entries(struct matcher *matcher, struct error *err)
{
    return sink_write(matcher->sorter, NULL, batch_take(&matcher->entries), err);
}

static bool matcher_write(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    struct matcher *matcher = (struct matcher *)sink;
    for_each_record (record, batch) {
        if (record->kind == RECORD_MESSAGE)
            add_message(matcher, process, (const struct message *)record);
        else if (record->kind == RECORD_COLLECTIVE && matcher->listener.collective)
            add_collective(matcher, process, (const struct collective *)record);
    }
    return sort_entries(matcher, err);
}

static bool matcher_end_process(struct sink *sink, const struct process *process, struct error *err)
{
    (void)err;
    if (process->communicators.count)
        map_put(&((struct matcher *)sink)->ranks, (uint64_t)process->rank, 1);
    return true;
}

static bool party_sent(const struct party *party)
{
    return party->step == MESSAGE_SEND || party->step == MESSAGE_ISEND;
}

static void send_entries(struct matcher *matcher)
{
    matcher->team->send(matcher->team, 0, &matcher->entries);
    matcher->entries.length = 0;
}

static void report_message(struct matcher *matcher, const struct party *parties, size_t count)
{
    struct match_counts *counts = matcher->listener.counts;
    bool first_sent = party_sent(parties);
    if (count == 2 && first_sent != party_sent(parties + 1)) {
        counts->matched++;
        if (matcher->listener.message)
            matcher->listener.message(matcher->listener.context, parties + !first_sent, parties + first_sent);
    } else if (count > 1) {
        counts->unknown += count;
    } else if (matcher->team) {
        put_entry(matcher, matcher->key[0], ~matcher->key[1], parties);
        if (matcher->entries.length >= PARCEL_SIZE)
            send_entries(matcher);
    } else if (!map_get(&matcher->ranks, (uint64_t)parties->world_peer)) {
        counts->peer_absent++;
    } else {
        ++*(first_sent ? &counts->never_received : &counts->never_sent);
    }
}

/* Makes one party of each request and its completion, which follows it. Without its request, a completion does not
 * tell when its process entered, and is dropped. */
static void report_collective(struct matcher *matcher, struct party *parties, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct party party = parties[i];
        if (party.step != COLLECTIVE_COMPLETE) {
            parties[kept++] = party;
        } else if (kept && parties[kept - 1].process == party.process) {
            party.time_ns = parties[kept - 1].time_ns;
            parties[kept - 1] = party;
        }
    }
    if (kept)
        matcher->listener.collective(matcher->listener.context, parties, kept);
}

static void report_parties(struct matcher *matcher)
{
    if (!arrlenu(matcher->parties))
        return;
    if (matcher->parties->kind == RECORD_MESSAGE)
        report_message(matcher, matcher->parties, arrlenu(matcher->parties));
    else
        report_collective(matcher, matcher->parties, arrlenu(matcher->parties));
    arrclear(matcher->parties);
}

static bool take_sorted(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    (void)process, (void)err;
    struct matcher *matcher = SINK_OWNER(sink, struct matcher, sorted);
    for_each_record (record, batch) {
        if (record->start_ns != matcher->key[0] || record->end_ns != matcher->key[1])
            report_parties(matcher);
        matcher->key[0] = record->start_ns;
        matcher->key[1] = record->end_ns;
        take_party(matcher, record);
    }
    return true;
}

static bool matcher_finish(struct sink *sink, struct error *err)
{
    struct matcher *matcher = (struct matcher *)sink;
    if (!sink_end_process(matcher->sorter, NULL, err))
        return false;
    report_parties(matcher);
    return true;
}

/* It sends its lone sides in parcels, then an empty one, then the ranks that it has read. */
static bool follow(struct matcher *matcher, const struct team *team, struct error *err)
{
    matcher->team = team;
    bool ok = matcher_finish(&matcher->sink, err);
    if (matcher->entries.length)
        send_entries(matcher);
    send_entries(matcher);
    for (size_t i = 0; i < matcher->ranks.capacity; i++)
        if (matcher->ranks.entries[i].value)
            buffer_put(&matcher->entries, &matcher->ranks.entries[i].key, sizeof(uint64_t));
    send_entries(matcher);
    return ok;
}

/* After a failure it still receives, or the followers would wait for ever. */
static bool lead(struct matcher *matcher, const struct team *team, struct error *err)
{
    struct buffer *parcel = &matcher->entries;
    bool ok = true;
    for (uint32_t member = 1; member < team->size; member++) {
        for (team->receive(team, member, parcel); parcel->length; team->receive(team, member, parcel))
            ok = ok && sort_entries(matcher, err);
        team->receive(team, member, parcel);
        for (size_t i = 0; i < parcel->length / sizeof(uint64_t); i++)
            map_put(&matcher->ranks, ((const uint64_t *)parcel->data)[i], 1);
    }
    return ok && matcher_finish(&matcher->sink, err);
}

bool matcher_finish_together(struct sink *sink, const struct team *team, struct error *err)
{
    return (team_leads(team) ? lead : follow)((struct matcher *)sink, team, err);
}

static void matcher_close(struct sink *sink)
{
    struct matcher *matcher = (struct matcher *)sink;
    sink_close(matcher->sorter);
    buffer_free(&matcher->entries);
    map_free(&matcher->ranks);
    arrfree(matcher->parties);
    free(matcher);
}

struct sink *matcher_open(struct match_listener listener, const char *scratch_folder)
{
    static const struct sink_ops ops = {NULL, matcher_write, matcher_end_process, matcher_finish, matcher_close};
    static const struct sink_ops sorted_ops = {.write = take_sorted};
    struct matcher *matcher = xmalloc(sizeof *matcher);
    *matcher = (struct matcher){.sink = {&ops, NEED_COMMUNICATION}, .sorted.ops = &sorted_ops, .listener = listener};
    if (!listener.counts)
        matcher->listener.counts = &matcher->own_counts;
    matcher->sorter = sink_in_start_order(&matcher->sorted, scratch_folder);
    return &matcher->sink;
}
