/*
 * A traced process and the definitions that its records refer to.
 *
 * A reader adds a definition before the first record that refers to it, while sinks may be reading earlier ones on
 * other threads. So a definition never changes once a record refers to it, and what is marked "late" (the number of
 * definitions, too) is for a sink to read only from end_process() on.
 */
#pragma once

#include "base/map.h"
#include "base/string_pool.h"
#include "model/guid.h"

struct host {
    string_id machine_id, hostname, system_name, release, version, hardware_name, domain_name;
};

struct thread {
    uint64_t tid;
    uint64_t start_ns, end_ns; /* late; 0 if unknown */
    string_id name;            /* late; empty unless the program gave one */
};

enum agent_type { AGENT_UNKNOWN, AGENT_CPU, AGENT_GPU, AGENT_NIC };

struct agent {
    enum agent_type type;
    uint64_t handle; /* JSON's id; not 0 */
    uint64_t device_id;
    uint32_t absolute_index, logical_index, type_index;
    string_id name, model_name, vendor_name, product_name;
    string_id properties; /* the whole JSON agent object; empty if the source had none */
    string_id user_name;  /* late; empty unless the program gave one */
};

/* A hardware queue or a stream. Id 0 is the default one. */
struct queue {
    uint64_t id;
    string_id name;
    string_id user_name; /* late; empty unless the program gave one */
};

enum code_storage { STORAGE_UNKNOWN, STORAGE_FILE, STORAGE_MEMORY };

struct code_object {
    uint64_t id; /* not 0 */
    uint32_t agent;
    string_id uri;
    uint64_t load_base, load_size, memory_base, memory_size;
    int64_t load_delta;
    enum code_storage storage;
};

/* Apart from the symbols, as there may be millions of those and most sources tell little about them. */
struct kernel_traits {
    uint64_t kernel_object, kernel_address;
    int64_t code_entry_offset;
    uint32_t kernarg_bytes, kernarg_alignment, lds_bytes, scratch_bytes;
    uint32_t sgpr_count, vgpr_count, accum_vgpr_count;
    uint32_t unused; /* leaves no padding, so that they compare as bytes */
};

struct kernel_symbol {
    uint64_t id; /* not 0 */
    uint32_t code_object;
    string_id raw_name, display_name, demangled_name, truncated_name; /* see kernel_symbol_set_names() */
    uint32_t traits; /* see process_symbol_traits(); 0 if none are known */
};

struct counter {
    uint64_t id;
    uint32_t agent; /* may be NO_INDEX */
    string_id name, symbol, description, long_description, component, units, value_type, block, expression;
    string_id target_arch, extra; /* `extra` is rocpd's extdata */
    bool is_constant, is_derived;
};

/* A group of processes that exchange messages, as one of them sees it. */
struct communicator {
    uint64_t identity;        /* the same in all its members, and in no other communicator; below 2^63 */
    uint64_t parent_identity; /* 0 if none is known */
    string_id members;        /* see members_intern() */
    string_id remote_members; /* empty unless it is an inter-communicator */
    uint32_t size, remote_size;
    uint32_t rank;  /* of this process */
    string_id name; /* late; may be empty */
};

/* Events that the trace lacks, and why: "the disk was full". */
struct loss {
    string_id cause;
    uint64_t count; /* 0 if it is not known how many */
};

/* One moment, by the trace's clock and by the wall clock. */
struct clock_sample {
    uint64_t trace_ns, wall_ns;
};

enum { NO_RANK = -1 };

/* TABLE(item type, singular, plural) */
#define PROCESS_TABLES(TABLE)                               \
    TABLE(struct thread, thread, threads)                   \
    TABLE(struct agent, agent, agents)                      \
    TABLE(struct queue, queue, queues)                      \
    TABLE(struct queue, stream, streams)                    \
    TABLE(struct code_object, code_object, code_objects)    \
    TABLE(struct kernel_symbol, symbol, symbols)            \
    TABLE(struct kernel_traits, traits, traits)             \
    TABLE(struct communicator, communicator, communicators) \
    TABLE(struct counter, counter, counters)

struct process {
    uint32_t index; /* in its trace */
    char guid[GUID_LENGTH + 1];
    struct host host;
    uint64_t pid, parent_pid;
    int64_t rank;
    uint64_t start_ns;
    uint64_t end_ns;       /* late */
    string_id command;     /* the arguments, joined by spaces */
    string_id *arguments;  /* array; just `command` split at spaces if the source has no better */
    string_id environment; /* a JSON object, or empty */
    string_id config;      /* a JSON object, or empty: JSON's metadata.config */
    string_id source;      /* the file that it was read from */

    /* Equal for processes whose times compare, and below 2^63. It is 0 if they are not to be aligned with others: they
     * are already, or have no wall-clock samples. */
    uint64_t clock;
    const struct clock_offset *clock_offsets; /* the array that turns recorded times into those shown, or NULL */

#define DECLARE_TABLE(type, singular, plural) struct table plural;
    PROCESS_TABLES(DECLARE_TABLE)
    struct map traits_by_hash;

    /* Arrays, all late. */
    struct loss *losses;
    string_id *notices; /* what the user should know, such as a runtime that could not be traced */
    struct clock_sample *clock_samples;
    struct map loss_places, known_notices; /* by text */

    /* Late, and only on request: numbered in the reader's order, as JSON does, for sinks that see another order. */
    struct operations *operations;
};

/* process_thread(process, index) and process_add_thread(process, &thread), which returns the index; and so on. */
#define DEFINE_ACCESSORS(type, singular, plural)                                             \
    static inline type *process_##singular(const struct process *process, uint32_t index)    \
    {                                                                                        \
        return table_at(&process->plural, index, sizeof(type));                              \
    }                                                                                        \
    static inline uint32_t process_add_##singular(struct process *process, const type *item) \
    {                                                                                        \
        return table_add(&process->plural, item, sizeof(type));                              \
    }
PROCESS_TABLES(DEFINE_ACCESSORS)

static inline const struct kernel_traits *process_symbol_traits(const struct process *process,
                                                                const struct kernel_symbol *symbol)
{
    static const struct kernel_traits unknown;
    return symbol->traits ? process_traits(process, symbol->traits - 1) : &unknown;
}

/* Returns what a symbol's `traits` is for these. Equal ones are kept once. */
uint32_t process_intern_traits(struct process *process, const struct kernel_traits *traits);

/* Leaves the symbol's other traits as they are. */
void process_set_vgpr_count(struct process *process, uint32_t symbol, uint32_t count);

/* Adds to the count of an earlier loss with the same cause. */
void process_add_loss(struct process *process, string_id cause, uint64_t count);

/* Keeps each notice once. */
void process_add_notice(struct process *process, string_id notice);

void process_free(struct process *process);
