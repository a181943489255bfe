#include "formats/spool/cuda_tickets.h"

#include "base/array.h"

enum { RECENT_COUNT = 1 << 16, MOST_OVERDUE = 1 << 19 }; /* which take 64 MB */

static void retire(struct tickets *tickets, struct ticket *ticket)
{
    struct replay *replay = tickets->replay;
    tickets->unreported[ticket->kind] += ticket->awaits_report;
    if (ticket->awaits_report)
        tickets->last_unreported_id = MAX(tickets->last_unreported_id, ticket->id);
    if (!ticket->graph)
        return;
    if (ticket->graph->record.flags & RECORD_UNFINISHED)
        ticket->graph->record.end_ns = MAX(ticket->time_ns, replay->end_ns);
    if (replay->control->domains & SPOOL_DOMAIN_BIT(SPOOL_HIP_GRAPH))
        *(struct graph_launch *)feed_record(replay->feed, RECORD_GRAPH_LAUNCH) = *ticket->graph;
    free(ticket->graph);
}

static void retire_overdue(struct tickets *tickets, struct ticket *ticket)
{
    if (ticket)
        retire(tickets, ticket);
    free(ticket);
}

static void give_up_waiting(struct tickets *tickets)
{
    for (size_t i = 0; i < tickets->overdue.capacity; i++)
        retire_overdue(tickets, map_as_pointer(tickets->overdue.entries[i].value));
    map_free(&tickets->overdue);
}

static void displace(struct tickets *tickets, struct ticket *ticket)
{
    map_take(&tickets->places, ticket->id);
    if (!ticket->awaits_report) {
        retire(tickets, ticket);
        return;
    }
    if (tickets->overdue.count == MOST_OVERDUE - 1)
        give_up_waiting(tickets);
    /* Only a damaged spool has an id twice. */
    retire_overdue(tickets, map_as_pointer(map_take(&tickets->overdue, ticket->id)));
    map_put(&tickets->overdue, ticket->id, (uintptr_t)memcpy(xmalloc(sizeof *ticket), ticket, sizeof *ticket));
}

void tickets_add(struct tickets *tickets, struct ticket ticket)
{
    /* One that has just had a report may be about to get more. */
    size_t index = tickets->added++ % RECENT_COUNT;
    while (index < arrlenu(tickets->recent) && tickets->added - tickets->recent[index].last_use < RECENT_COUNT / 2)
        index = tickets->added++ % RECENT_COUNT;
    ticket.last_use = tickets->added;
    if (index < arrlenu(tickets->recent))
        displace(tickets, &tickets->recent[index]);
    *arrslot(tickets->recent, index) = ticket;
    map_put(&tickets->places, ticket.id, index + 1);
}

struct ticket *tickets_find(struct tickets *tickets, uint64_t id)
{
    struct ticket *overdue = map_as_pointer(map_take(&tickets->overdue, id));
    if (overdue)
        tickets_add(tickets, *overdue);
    free(overdue);
    uint64_t place = map_get(&tickets->places, id);
    if (!place)
        return NULL;
    tickets->recent[place - 1].last_use = tickets->added;
    return &tickets->recent[place - 1];
}

void tickets_close(struct tickets *tickets)
{
    size_t count = arrlenu(tickets->recent);
    give_up_waiting(tickets);
    for (size_t i = 0; i < count; i++)
        retire(tickets, &tickets->recent[(tickets->added + i) % count]);
    arrfree(tickets->recent);
    map_free(&tickets->places);
}
