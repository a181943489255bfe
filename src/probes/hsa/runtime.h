/* The HSA runtime that weft is attached to: its own functions, and the hooks that take their places in its tables. */
#pragma once

#include "probes/hsa/abi.h"
#include "probes/hsa/tables.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a declaration */
#define HSA_MEMBER(table, slot, result, name, parameters) result(*name) parameters;
struct hsa_functions {
    HSA_ALL_FUNCTIONS(HSA_MEMBER)
};

/* As they were before weft's hooks; NULL where this release has none. */
extern struct hsa_functions hsa __attribute__((visibility("hidden")));

/* The tables of `root`, which is what OnLoad() gets. False, after a notice, if they are of a kind that weft does not
 * know. */
bool hsa_find_tables(const void *root, struct hsa_tables *tables);

/* Fills in `hsa`. */
void hsa_copy_functions(const struct hsa_tables *tables);

/* Puts each function that is not NULL into its slot, if the tables have that slot. */
void hsa_install_hooks(const struct hsa_tables *tables, const struct hsa_functions *hooks);

/* A time of the runtime's system clock, which counts from boot, in nanoseconds. */
uint64_t hsa_system_ns(uint64_t system_ticks);

static inline int64_t hsa_signal_value(const struct hsa_signal *signal)
{
    return __atomic_load_n(&signal->value, __ATOMIC_ACQUIRE);
}
