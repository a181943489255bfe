/*
 * For readers: gives the messages of one process their `sequence`, and feeds them.
 *
 * MPI delivers the messages of one sender, communicator and tag in the order in which they were sent, to receives in
 * the order in which those were posted. Receives may complete in another order, and a wildcard tells what it matched
 * only then. So a completed receive is held while an earlier one that could have had the same channel is pending.
 * Memory follows the channels in use and the receives in flight.
 */
#pragma once

#include "model/communication.h"
#include "model/feed.h"

enum { ANY_PEER = -1, ANY_TAG = -1 };

/* What a receive was posted for. A reader that does not know gives NO_INDEX, ANY_PEER and ANY_TAG. */
struct receive_pattern {
    uint32_t communicator;
    int32_t peer, tag;
};

struct numbering;

struct numbering *numbering_open(struct feed *feed);

/* Call it before adding the step MESSAGE_IRECV_REQUEST of that request, which must not be 0. */
void numbering_post_receive(struct numbering *numbering, uint64_t request, struct receive_pattern pattern);

/* Takes every step, in the program's order; the record's kind and size are filled in. One that is not `shown` is
 * counted but not fed. A cancelled send keeps its number. */
void numbering_add(struct numbering *numbering, const struct message *message, bool shown);

/* Events may be missing from here on, so later messages get no number rather than a wrong one. */
void numbering_give_up(struct numbering *numbering);

/* Feeds what is still held, and frees it. Call it before feed_end_process(). */
void numbering_close(struct numbering *numbering);
