/*
 * Brings together the two sides of each message, and the members of each collective, over all processes. Processes
 * are read one after another, so it keeps a few words of each side in the sorter, which spills them to disk.
 */
#pragma once

#include "base/team.h"
#include "model/communication.h"
#include "model/sink.h"

/* One process's part in a message or collective. */
struct party {
    uint64_t time_ns;                    /* when it sent, received or entered */
    uint64_t left_ns;                    /* of a collective: when it left; 0 if it never did */
    uint64_t call_start_ns, call_end_ns; /* of the call; for a non-blocking collective, the one that completed it */
    uint64_t bytes;                      /* of a collective: sent plus received */
    uint32_t process, thread, communicator;
    string_id call;
    uint32_t site;
    union {
        int32_t world_peer; /* of a message */
        int32_t root;       /* of a collective */
    };
    union {
        int32_t tag;
        uint32_t operation;
    };
    uint8_t kind, step, flags; /* of its record */
};

struct match_counts {
    uint64_t matched;
    uint64_t never_received, never_sent; /* though the peer's process is in the trace */
    uint64_t peer_absent;                /* the peer was not traced, or is not among the inputs */
    uint64_t unknown;                    /* no peer or order is known, or several jobs claim the same message */
};

/* Any member may be NULL. The calls come from sink_finish(); those of one channel or communicator in their order. */
struct match_listener {
    void *context;
    void (*message)(void *context, const struct party *sender, const struct party *receiver);
    /* Members that were not traced, or never came, are missing: compare `count` with the communicator's size. */
    void (*collective)(void *context, const struct party *members, size_t count);
    struct match_counts *counts; /* added to */
};

/* A sink that passes over all other records, and over collectives if nobody listens for them. */
struct sink *matcher_open(struct match_listener listener, const char *scratch_folder);

/* In place of sink_finish(), for matchers that only count, and have each read a part of the processes. All members call
 * it. Each pairs what it can, and the leader the rest; the sum of their counts is the whole's. */
bool matcher_finish_together(struct sink *sink, const struct team *team, struct error *err);
