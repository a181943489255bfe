/* The importer's second half: takes each stage's records in order of start, ties them together, and feeds them. */
#pragma once

#include "importer/importer.h"

/* A kernel's values are a list. */
struct counter_value {
    double value;
    uint64_t next; /* 0 after the last */
    uint32_t counter;
};

struct dispatch_counters {
    uint64_t first, last; /* `last` is 0 once the kernel has been fed */
};

struct linker *linker_open(struct importer *importer);

/* The stages must come in their order. Closing the sink does nothing. */
struct sink *linker_sink(struct linker *linker, enum stage stage);

bool linker_close(struct linker *linker, struct error *err);
