/*
 * A non-blocking operation starts in one call and waits in another. This makes one message of its two steps, for the
 * matcher: with the span and name of the call that completed it, and with the time when it started in place of its
 * size, which the matcher merely passes on.
 */
#pragma once

#include "messages/matcher.h"

/* A zeroed one is empty. */
struct requests {
    struct buffer joined;    /* messages and collectives, for the caller to take */
    struct message *pending; /* array */
    struct map by_request;   /* an index plus one */
};

/* Takes each message of a process, in the reader's order. */
void requests_add(struct requests *requests, const struct message *message);

/* Passes on the sends that have not completed, as they are. */
void requests_give_up(struct requests *requests);

/* When it was sent, or its receive posted. */
static inline uint64_t party_started_ns(const struct party *party)
{
    return party->bytes;
}

void requests_free(struct requests *requests);
