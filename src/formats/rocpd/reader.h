/* What the files of the reader share. */
#pragma once

#include "base/index_map.h"
#include "formats/rocpd/members.h"
#include "formats/rocpd/scanner.h"
#include "model/format.h"

/* A row of a table of processes. */
struct stored_process {
    struct process_key key;
    const struct table_set *set;
    char *guid; /* as it is stored */
    int64_t id;
    bool shares_tables, shares_guid;
};

struct track {
    uint32_t thread; /* NO_INDEX if it is another process's */
    string_id name;
};

struct reader {
    struct feed *feed;
    struct trace *trace;
    struct scanner *scanner;
    struct member_cache objects;
    uint64_t unreported_bytes;

    /* Of the current process. */
    const struct stored_process *stored;
    struct process *process;
    struct index_map rows[TABLE_COUNT]; /* from a row's id to its index in the model (of a string, its id), plus one */
    struct map categories;              /* likewise, by the row of the name */
    struct track *tracks;               /* array */
    uint32_t main_thread;               /* or NO_INDEX */
};

/* NO_INDEX if there is no such row. */
static inline uint32_t reader_index(const struct reader *reader, enum table_id table, cell id)
{
    return index_map_get(&reader->rows[table], id) - 1;
}

static inline string_id reader_string(const struct reader *reader, cell id)
{
    uint32_t string = reader_index(reader, TABLE_STRING, id);
    return string == NO_INDEX ? 0 : string;
}

/* What has no thread counts as the main thread's. */
uint32_t reader_main_thread(struct reader *reader);

/* Defines a queue or stream that a record names and the file does not. */
uint32_t reader_add_queue(struct reader *reader, enum table_id table, cell id);

/* NO_INDEX for a null. */
static inline uint32_t reader_queue(struct reader *reader, enum table_id table, cell id)
{
    uint32_t index = reader_index(reader, table, id);
    return index != NO_INDEX || id == CELL_NULL ? index : reader_add_queue(reader, table, id);
}

/* Writes the condition that a row of the table called `alias` is of the process's guid. */
void reader_put_filter(struct buffer *sql, const struct stored_process *stored, const char *alias);

/* Writes " FROM table T WHERE" and the condition that a row is the process's. */
void reader_put_rows(struct buffer *sql, const struct stored_process *stored, enum table_id table);

/* The process's own fields, and all that its records refer to. */
bool reader_load_definitions(struct reader *reader, struct error *err);

bool reader_feed_records(struct reader *reader, struct error *err);
bool reader_feed_communication(struct reader *reader, struct error *err);
bool reader_feed_counter_values(struct reader *reader, struct error *err);

/* Sets the scan's range to the ids of the process's rows. It runs backwards if there are none. */
bool reader_find_ids(const struct reader *reader, enum table_id table, struct scan *scan, struct error *err);

/* Nothing happens for a count of 0. */
void reader_add_loss(struct reader *reader, const char *cause, uint64_t count);
