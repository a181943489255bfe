/* Inputs for a team: its leader opens them, and hands each member a run of processes. All members make each call. */
#pragma once

#include "base/team.h"
#include "cli/input/inputs.h"

enum sharing {
    SHARE_AMONG_ALL,
    SHARE_AMONG_FOLLOWERS, /* and the leader reads all */
    SHARE_NOTHING,         /* the leader reads all, and nobody else any */
};

/* As inputs_open(), which is all that it does for a NULL team. The shares follow each other in order of guid. */
int inputs_open_shared(struct inputs **result, const struct invocation *call, const struct input_options *options,
                       const struct team *team, enum sharing sharing, struct error *err);

/* As inputs_read(), but it fails for all if it does for one, and the leader counts and warns for all. */
bool inputs_read_shared(struct inputs *inputs, struct sink *sink, const struct team *team, struct error *err);

/* As inputs_open_destination(). All write in the leader's staging folder, and it alone publishes. */
struct destination *inputs_open_shared_destination(const struct inputs *inputs, const struct output_options *options,
                                                   const struct team *team, struct error *err);
