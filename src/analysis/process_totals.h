/* Sums up one process by name, in its trace's own ids, so that text is touched only when the rows are taken. */
#pragma once

#include "analysis/distribution.h"
#include "model/name_totals.h"
#include "model/names.h"

/* What goes under which name. */
struct grouping_options {
    bool kernel_rename;
    enum kernel_naming kernel_naming; /* KERNEL_NAMES_DEMANGLED keeps the names that the trace shows */
    bool as_rocpd;                    /* allocations go by their type, and only ROCTx records with a message count */
};

/* Set the first three members, and zero the rest. */
struct process_totals {
    const struct trace *trace;
    struct grouping_options options;
    bool for_comparing; /* keep medians, and do not tell the categories of a domain apart */
    struct name_totals totals;
    struct distribution *distributions; /* array, like the totals' sums */
    struct buffer label;
};

/* Its text lasts until the next call. */
struct process_row {
    struct name_sums sums;
    uint64_t median_ns;        /* only for comparing */
    const struct string *name; /* the trace's own; NULL if the label is not one of its strings */
    const char *label;
    uint32_t site_offset; /* of the end of the label that says where in the program; 0 if there is none */
    enum domain domain;
    category_id category; /* not for comparing */
};

void process_totals_add(struct process_totals *totals, const struct process *process, struct batch batch);

static inline size_t process_totals_count(const struct process_totals *totals)
{
    return arrlenu(totals->totals.entries);
}

/* Rows are in order of first appearance. */
struct process_row process_totals_row(struct process_totals *totals, size_t index);

/* That row's `name` alone. */
const struct string *process_totals_name(const struct process_totals *totals, size_t index);

/* Makes it ready for the next process. */
void process_totals_clear(struct process_totals *totals);

void process_totals_free(struct process_totals *totals);
