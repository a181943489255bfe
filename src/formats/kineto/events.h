/* The items of `traceEvents`. */
#pragma once

#include "importer/importer.h"
#include "importer/json_scanner.h"

struct kineto_events {
    struct importer *importer;
    bool keeps_extras;
    struct map roles;                       /* by category */
    struct map thread_names, process_names; /* by pid and tid, and by pid */
    struct paged_table launches;            /* by correlation id */
    uint64_t count;
};

void kineto_events_init(struct kineto_events *events, struct importer *importer);

/* Stages the next value. */
void kineto_events_read(struct kineto_events *events, struct json *json);

/* After the last one. */
void kineto_events_name_threads(struct kineto_events *events);

bool kineto_events_close(struct kineto_events *events, struct error *err);
