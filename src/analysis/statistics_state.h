/* What statistics.c gathers and statistic_list.c reads. */
#pragma once

#include "analysis/statistics.h"

#include <pthread.h>

/* The rows of one category, and with by_process of one process. */
struct section {
    struct category category;
    const struct statistic_process *process; /* or NULL */
    uint32_t *rows;                          /* array */
};

struct statistics {
    struct statistics_options options;
    pthread_mutex_t lock;
    struct string_pool strings;
    struct table processes;
    struct name_totals rows;     /* a row's group is its section, and its site the offset of that in its name */
    struct section *sections;    /* array */
    struct category *categories; /* array */
    struct map known_categories; /* by name and domain */
    struct map open_sections;    /* likewise, an index plus one: those that rows are still added to */
    const struct statistic_process *latest_process; /* NULL without by_process */
};
