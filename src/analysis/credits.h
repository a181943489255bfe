/* Which call launched each piece of device work, and the ranges around that call, which are credited with it. */
#pragma once

#include "analysis/profile.h"
#include "analysis/step.h"
#include "base/paged_table.h"

/* A call or range that may have launched device work. */
struct launcher {
    uint64_t end_ns;
    uint64_t outer_id; /* of the range around it */
    union {
        uint32_t thread; /* of a call */
        uint32_t depth;  /* of a range: how many lie around it */
    };
    uint32_t row;
};

/* Of one process. */
struct credits {
    struct profile *profile;
    struct paged_table launchers;
    struct creditor **paths;    /* array, by thread and lane, of arrays: the ranges around its latest work */
    struct creditor *newcomers; /* array, for one piece of work at a time */
};

void credits_begin(struct credits *credits, struct profile *profile);

/* Of calls that share an id, such as a runtime's and its driver's, the first counts, which is the outermost. */
static inline void credits_note_launcher(struct credits *credits, uint64_t id, struct launcher launcher)
{
    struct launcher *place = paged_table_at(&credits->launchers, id);
    if (!place->row)
        *place = launcher;
}

/* Returns the call that launched the work; if there is none, one of row NO_ROW on the work's own thread. */
struct launcher credits_add(struct credits *credits, const struct step *work);

/* Completes the profile's device times. A zeroed or ended one is allowed. */
bool credits_end(struct credits *credits, struct error *err);
