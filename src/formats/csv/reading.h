/* The state of reading one process from the files of a run. */
#pragma once

#include "formats/csv/columns.h"
#include "formats/csv/scanner.h"
#include "importer/importer.h"

/* In the order in which a process's files are read. */
enum csv_kind {
    CSV_AGENTS,
    CSV_HOST,
    CSV_KERNELS,
    CSV_COUNTERS,
    CSV_COPIES,
    CSV_ALLOCATIONS,
    CSV_SCRATCH,
    CSV_LAUNCHES,
};

struct csv_file_reading {
    const char *path;
    struct csv_scanner scanner;
    enum csv_kind kind;
    int columns[CSV_FIELD_COUNT];  /* -1 for those that it lacks */
    enum csv_field *number_fields; /* array */

    /* A spreadsheet keeps 15 digits. */
    uint64_t last_long_time, rounded_time_count;
    bool has_exact_long_time;
};

struct csv_reading {
    struct importer importer;
    struct map agents;     /* by how a cell names them */
    struct map counters;   /* by name */
    struct map categories; /* by name */
    /* rocpd lists scratch memory among the allocations with its size and id, and in its own file with all the rest. */
    bool has_scratch_file;
    struct map scratch_sizes, scratch_ids; /* by start */
};

/* Works out the kind and the columns from the headings. */
bool csv_map_columns(struct csv_file_reading *file, struct error *err);

/* Stages the current row. */
bool csv_read_row(struct csv_reading *reading, struct csv_file_reading *file, struct error *err);

/* After the last row. */
bool csv_check_times(const struct csv_file_reading *file, struct error *err);

/* Adds the agent of the current row. */
bool csv_read_agent(struct csv_reading *reading, const struct csv_scanner *scanner, struct error *err);

/* The agent that a cell names: "Agent 1", "GPU 0" or "1". `likely` is its type if no file lists it. May be NO_INDEX. */
uint32_t csv_find_agent(struct csv_reading *reading, struct text_span cell, enum agent_type likely);

/* Once all rows are read. */
void csv_number_agents(struct csv_reading *reading);
