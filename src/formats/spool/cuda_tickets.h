/*
 * Keeps tickets (spool/cuda.h) for the reports that may come. Nothing says that a ticket has had its last report, so
 * each is kept for many more calls; and one that awaits its first, until that comes or half a million await theirs.
 */
#pragma once

#include "formats/spool/decoder.h"
#include "spool/cuda.h"

struct ticket {
    uint64_t id, subject, time_ns;
    struct origin origin;
    struct graph_launch *graph; /* allocated, or NULL. It is fed when the ticket goes, with its kernels counted */
    size_t last_use;            /* `added` at that time */
    uint32_t thread;
    uint8_t kind;
    bool awaits_report;
};

struct tickets {
    struct replay *replay;
    struct ticket *recent; /* array, as a ring */
    size_t added;
    struct map places;                           /* by id: the index in `recent`, plus 1 */
    struct map overdue;                          /* by id: an allocated ticket */
    uint64_t unreported[CUDA_TICKET_KIND_COUNT]; /* of those that have gone */
    uint64_t last_unreported_id;
};

void tickets_add(struct tickets *tickets, struct ticket ticket);

/* NULL if there is none. Valid until the next call of either function. */
struct ticket *tickets_find(struct tickets *tickets, uint64_t id);

/* Lets all go, and leaves `unreported` to be read. */
void tickets_close(struct tickets *tickets);
