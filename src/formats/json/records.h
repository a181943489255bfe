/* Spells the records of one process as JSON objects, each into its array. */
#pragma once

#include "base/escape_cache.h"
#include "formats/json/arrays.h"
#include "model/format.h"
#include "model/operations.h"

struct json_records {
    struct json_arrays arrays; /* first, so that json_records_spell() finds the rest */
    const struct trace *trace;
    const struct process *process;
    bool kernel_rename;
    struct escape_cache *strings;
    struct operations operations;
    uint32_t *sites; /* array: the trace's sites, in the order of the member `sites` */
    struct map site_numbers, listed_renames;
};

void json_records_add(struct json_records *records, struct batch batch);

json_speller json_records_spell;

/* Leaves it zeroed. */
void json_records_free(struct json_records *records);
