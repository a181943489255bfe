/* For a stage with one sink after it: the calls that it only passes on. */
#pragma once

#include "model/sink.h"

/* The first member of the stage's own struct. */
struct relay {
    struct sink sink;
    struct sink *next;
};

static inline bool relay_begin_process(struct sink *sink, const struct process *process, struct error *err)
{
    return sink_begin_process(((struct relay *)sink)->next, process, err);
}

static inline bool relay_end_process(struct sink *sink, const struct process *process, struct error *err)
{
    return sink_end_process(((struct relay *)sink)->next, process, err);
}

static inline bool relay_finish(struct sink *sink, struct error *err)
{
    return sink_finish(((struct relay *)sink)->next, err);
}
