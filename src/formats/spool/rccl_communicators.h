/* What is known of the communicators that RCCL and NCCL calls name (spool/call.h). A zeroed set is empty. */
#pragma once

#include "formats/spool/decoder.h"

struct rccl_communicators {
    struct map by_handle;
    string_id rank_name, size_name, int_name, id_name;
};

/* False if the note makes no sense. */
bool rccl_communicators_note(struct rccl_communicators *communicators, const struct note *note);

/* Adds to the last record the arguments "rank" and "nranks", from `position` on, and the extra "comm_id". */
void rccl_communicators_feed(struct rccl_communicators *communicators, struct feed *feed, uint64_t handle,
                             uint16_t position);

void rccl_communicators_free(struct rccl_communicators *communicators);
