/*
 * What the readers of other tools' traces share. They stage one process's records in any order; importer_finish() then
 * nests each thread's ranges by time, ties device work to the call with its id, and feeds it all to the sink. Until
 * then the process and its definitions may still change. What does not fit in memory waits in scratch files.
 */
#pragma once

#include "base/index_map.h"
#include "base/paged_table.h"
#include "importer/json_scanner.h"
#include "model/feed.h"
#include "model/vocabulary.h"

/* Stage a record with feed_record() and its kin on one of these. */
enum stage {
    STAGE_HOST,
    STAGE_DEVICE,  /* `thread` may be NO_INDEX: it is that of the call */
    STAGE_STANDBY, /* kernels known from their counters, which count unless STAGE_DEVICE has their dispatch_id */
    STAGE_COUNT
};

/* Without `keeps_ids`, records are numbered afresh, and a call's staged id is this bit and the tool's correlation id.
 * Of two ranges with the same span, that with the lower staged id is the outer one. */
#define IMPORTED_CALL (1ULL << 63)

struct importer {
    struct trace *trace;
    struct process *process;
    struct feed stages[STAGE_COUNT];
    struct feed coming; /* attributes given to this feed go to the next record that is staged */

    /* For the reader to set, at any time before the end. */
    bool keeps_ids, keeps_parents;
    uint64_t base_ns; /* added to every time, the process's own too */
    /* Completes a record with what came later in the file. */
    void (*complete)(void *context, struct record *record);
    void *context;

    struct feed *feed;
    struct map threads, agents, queues, streams;
    struct index_map symbols;
    struct left_out *left_out; /* array */
    uint64_t backward_count, first_ns, last_ns;
    struct paged_table counter_values, counters_by_dispatch;
    uint64_t counter_value_count;
    struct linker *linker;
    struct buffer extra;
};

/* Adds a process with that guid. `importer` must stay in place until importer_finish(). */
void importer_begin(struct importer *importer, struct feed *feed, const char *path, const char *guid);

/* Feeds the process if `ok`, and frees the importer in any case. */
bool importer_finish(struct importer *importer, bool ok, struct error *err);

/* Whether staging has failed; importer_finish() says why. */
static inline bool importer_failed(const struct importer *importer)
{
    return importer->stages[STAGE_HOST].failed || importer->stages[STAGE_DEVICE].failed;
}

static inline string_id importer_intern(struct importer *importer, struct text_span text)
{
    return string_pool_add(&importer->trace->strings, text.text, text.length);
}

static inline string_id importer_read_string(struct importer *importer, struct json *json)
{
    return importer_intern(importer, json_text(json));
}

/* Drops the attributes given to `coming`. */
static inline void importer_forget_attributes(struct importer *importer)
{
    importer->coming.batch.length = sizeof(struct record);
}

/* Gives the next record an extra, whose value is the next in `json`. */
void importer_read_extra(struct importer *importer, struct json *json, struct text_span key);

/* A staged record of that kind and span. Device work has its category, and no thread, agent, queue or stream. Work
 * that ends before it starts is counted as lost when the process is fed. */
void *importer_record(struct importer *importer, enum record_kind kind, uint64_t start_ns, uint64_t end_ns);

struct kernel *importer_standby_kernel(struct importer *importer, uint64_t start_ns, uint64_t end_ns);

/* One value of a counter, for the kernel with that dispatch_id. Returns whether it is the kernel's first. */
bool importer_count(struct importer *importer, uint64_t dispatch_id, uint32_t counter, double value);

/* Counts events that the model has no place for, to tell the user. */
void importer_leave_out(struct importer *importer, string_id what, uint64_t count);

/* Each finds or adds a definition, and returns its index. */
uint32_t importer_thread(struct importer *importer, uint64_t tid);
uint32_t importer_queue(struct importer *importer, uint64_t id);
uint32_t importer_stream(struct importer *importer, uint64_t id);
uint32_t importer_agent(struct importer *importer, uint64_t handle); /* NO_INDEX for 0 */
uint32_t importer_symbol(struct importer *importer, uint64_t id);    /* without names at first */

/* For tools that know only a host, GPUs by their ordinals, and kernels by their names. */
uint32_t importer_host_agent(struct importer *importer);
uint32_t importer_gpu(struct importer *importer, uint32_t ordinal);
void importer_name_kernel(struct importer *importer, struct kernel *kernel, string_id name);

/* The same for streams: the queue has the stream's number. */
static inline void importer_place(struct importer *importer, uint64_t stream_id, uint32_t *queue, uint32_t *stream)
{
    *queue = importer_queue(importer, stream_id);
    *stream = importer_stream(importer, stream_id);
}

/* Fills in the name and both agents. */
void importer_direct_copy(struct importer *importer, struct copy *copy, enum copy_direction direction,
                          uint32_t from_gpu, uint32_t to_gpu);

/* Gives the next record the extra "host_memory", if either is true. */
void importer_note_host_memory(struct importer *importer, bool is_pageable, bool is_pinned);

enum marker_kind { MARKER_MARK, MARKER_PUSHED, MARKER_STARTED };

/* Makes a range or instant a marker with that message, as ROCTx's are. */
void importer_mark(struct importer *importer, struct record *record, enum marker_kind kind, string_id message);

/* Makes it a call of the HIP, HSA or CUDA function of that name, or else of `otherwise`. */
void importer_call(struct importer *importer, struct record *record, string_id name, category_id otherwise);

static inline int64_t importer_rank(uint64_t number)
{
    return number <= INT32_MAX ? (int64_t)number : NO_RANK;
}

/* An identity for a file: a hash of its size and of up to 4 MiB from all over it. */
bool importer_hash_file(const char *path, uint64_t *hash, struct error *err);
