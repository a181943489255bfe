/* A slice's first packet: its name, category, flow and annotations. */
#pragma once

#include "formats/pftrace/counters.h"

/* Zeroed but for the first three members, it is ready. */
struct slices {
    const struct trace *trace;
    const struct write_options *options;
    struct packets *packets;
    const struct process *process;
    uint64_t flow_base;       /* makes the process's ids its own; 0 if it has no device for a flow to lead to */
    uint32_t keys_spelled_in; /* the serial of the last file that had the fixed keys */
    struct counter_sum *sums; /* an array: those of the last slice */
    uint32_t *sum_places;
    struct buffer text;
};

void slices_begin_process(struct slices *slices, const struct process *process);
void slices_free(struct slices *slices);

/* `type` is EVENT_SLICE_BEGIN or EVENT_INSTANT. */
void slices_put(struct slices *slices, const struct record *record, enum event_type type, uint64_t track);

/* An instant within its call, with the details. A flow joins the two sides of a message. */
void slices_put_communication(struct slices *slices, const struct record *record, uint64_t track);

/* About the most that slices_put() adds to a file that has the fixed keys. */
size_t slices_estimate_size(const struct slices *slices, const struct record *record);
