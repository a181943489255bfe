/*
 * What every reader yields and every writer consumes. A record is a header, the body of its kind, then any
 * attributes, all in one run of bytes with no pointers: it can be copied between threads and spilled to disk.
 * It refers to definitions (process.h) by index, and to text by string id.
 */
#pragma once

#include "base/buffer.h"
#include "base/string_pool.h"
#include "model/category.h"

#define NO_INDEX UINT32_MAX

enum record_kind {
    RECORD_RANGE,   /* a host call or range; may have length 0 */
    RECORD_INSTANT, /* a mark or other point in time; start_ns == end_ns */
    RECORD_KERNEL,
    RECORD_COPY,
    RECORD_ALLOCATION,
    RECORD_GRAPH_LAUNCH,
    RECORD_MESSAGE, /* these two tell what a call did: communication.h */
    RECORD_COLLECTIVE,
    RECORD_COUNTER_VALUE,
    RECORD_KIND_COUNT
};

enum record_flag {
    RECORD_UNFINISHED = 1,  /* it was still open when its thread or process ended; end_ns is that time */
    RECORD_HAS_MESSAGE = 2, /* `name` is the user's text: rocpd's extdata.message */
};

struct record {
    uint64_t start_ns, end_ns; /* end_ns >= start_ns */
    uint64_t id, parent_id;    /* rocpd's stack_id and parent_stack_id; device work has the id of its call */
    uint32_t size;             /* with body and attributes; a multiple of 8 */
    uint8_t kind, flags;
    category_id category;
    uint32_t thread;
    string_id name;      /* what people see: function, message, kernel's display name, MEMORY_COPY_HOST_TO_DEVICE */
    string_id operation; /* as JSON names it: roctxThreadRangeA, KERNEL_DISPATCH_COMPLETE; often the same as name */
    uint32_t site;       /* where in the program it came from; 0 if unknown */
};

struct kernel {
    struct record record;
    uint64_t dispatch_id;
    uint64_t external_id; /* rocpd's correlation_id: the first range that bore range_name, else 0 */
    uint64_t graph_exec_id, graph_node_id;
    uint64_t grid[3]; /* in work-items */
    uint32_t workgroup[3];
    uint32_t agent, queue, stream, symbol;
    uint32_t scratch_bytes, lds_bytes;
    string_id range_name; /* the innermost pushed range at launch, which --kernel-rename shows */
};

struct copy {
    struct record record;
    uint64_t bytes, source_address, destination_address;
    uint64_t graph_exec_id, graph_node_id;
    uint32_t source_agent, destination_agent, queue, stream; /* each may be NO_INDEX */
    string_id range_name;
};

enum allocation_type { ALLOCATION_ALLOC, ALLOCATION_FREE, ALLOCATION_REALLOC, ALLOCATION_RECLAIM };
enum allocation_level { LEVEL_REAL, LEVEL_VIRTUAL, LEVEL_SCRATCH };

/* Its name and operation are allocation_operation(). A free has 0 bytes. */
struct allocation {
    struct record record;
    uint64_t address, bytes;
    uint32_t agent, queue, stream; /* each may be NO_INDEX */
    uint32_t scratch_flags;
    uint8_t type, level;
};

struct graph_launch {
    struct record record;
    uint64_t graph_exec_id, kernel_count;
    uint32_t agent, queue; /* each may be NO_INDEX */
};

/* What a counter read at one moment, apart from any event. It has no name, and start_ns == end_ns. */
struct counter_sample {
    struct record record;
    double value;
    uint32_t counter;
};

extern const uint8_t record_fixed_size[RECORD_KIND_COUNT];

enum attribute_role {
    ATTRIBUTE_ARGUMENT, /* of a call, in order of position */
    ATTRIBUTE_RESULT,   /* of a call */
    ATTRIBUTE_STREAM,   /* the index of the stream that a call works on */
    ATTRIBUTE_COUNTER,  /* one hardware instance's value, a real; `name` is the index of the counter */
    ATTRIBUTE_EXTRA,    /* a member of rocpd's event extdata that the model has no field for; its text is JSON */
};

enum value_format {
    VALUE_UNSIGNED,
    VALUE_SIGNED,
    VALUE_REAL,
    VALUE_HANDLE,  /* 0x1f; null is 0 */
    VALUE_POINTER, /* 0x1f; null is (null) */
    VALUE_TEXT,    /* clean UTF-8, held after the attribute with a NUL */
};

struct attribute {
    uint8_t role, format;
    uint16_t position;
    uint32_t size; /* with its text; a multiple of 8 */
    string_id name;
    union {
        string_id type;
        struct {
            uint16_t die, shader_engine; /* of a counter value, with `position` its instance: plus 1, or 0 if unknown */
        };
    };
    union {
        uint64_t integer;
        double real;
        uint64_t text_length;
    };
};

static inline const char *attribute_text(const struct attribute *attribute)
{
    return (const char *)(attribute + 1);
}

/* The value as people read it, unescaped. */
void attribute_put_value(struct buffer *out, const struct attribute *attribute);

/* The first attribute with that role, or NULL. */
const struct attribute *record_find_attribute(const struct record *record, enum attribute_role role);

/* A counter's value for one record, summed over the hardware's instances. */
struct counter_sum {
    uint32_t counter;
    double value;
};

/* Replaces the content of the array `sums`, in order of first appearance. `places` is an array for it to work in. */
void record_sum_counters(const struct record *record, struct counter_sum **sums, uint32_t **places);

static inline const void *bytes_after(const void *start, size_t size)
{
    return (const char *)start + size;
}

#define for_each_attribute(item, owner)                                                       \
    for (const struct attribute *item = bytes_after(owner, record_fixed_size[(owner)->kind]); \
         (const void *)(item) != bytes_after(owner, (owner)->size); (item) = bytes_after(item, (item)->size))

/* Records of one process, back to back. */
struct batch {
    const void *records;
    size_t size;
};

/* What the buffer holds, which is then empty: valid until the next record is put there. */
static inline struct batch batch_take(struct buffer *records)
{
    struct batch batch = {records->data, records->length};
    records->length = 0;
    return batch;
}

#define for_each_record(item, batch)                  \
    for (const struct record *item = (batch).records; \
         (const void *)(item) != bytes_after((batch).records, (batch).size); (item) = bytes_after(item, (item)->size))

/* OpenMP has few names, so its records are told apart by their sites too. 0 for all others. */
static inline uint32_t record_telling_site(const struct record *record)
{
    return record->category == CATEGORY_OMPT ? record->site : 0;
}

static inline bool record_is_communication(const struct record *record)
{
    return record->kind == RECORD_MESSAGE || record->kind == RECORD_COLLECTIVE;
}

/* The records that are events of their own. */
#define for_each_event(item, batch) \
    for_each_record (item, batch)   \
        if ((item)->kind < RECORD_MESSAGE)
