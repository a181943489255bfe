/*
 * What a program's traffic proves about its clocks. A meeting is a message or a collective: nobody left it before
 * everybody had entered. They are kept in a compact list, on disk if it is long, for the passes that a fit takes.
 */
#pragma once

#include "base/buffer.h"

/* One clock's part in a meeting. A sender has only entered, and a receiver has only left. */
struct attendance {
    uint64_t entered_ns, left_ns; /* NEVER_ENTERED and NEVER_LEFT prove nothing */
    uint32_t clock;
    bool is_message;
    bool is_last; /* of its meeting; filled in */
};

#define NEVER_ENTERED 0
#define NEVER_LEFT UINT64_MAX

/* A zeroed one is empty. */
struct meetings {
    struct buffer recent, file;
    bool failed;
    struct error failure;
};

/* Spoils `members`. A meeting on a single clock is dropped. A failure surfaces in meetings_visit(). */
void meetings_add(struct meetings *meetings, struct attendance *members, size_t count);

/* `members` are in order of clock, one for each, and at least two. */
typedef void meeting_visitor(void *context, const struct attendance *members, size_t count);

bool meetings_visit(struct meetings *meetings, meeting_visitor *visit, void *context, struct error *err);

void meetings_free(struct meetings *meetings);
