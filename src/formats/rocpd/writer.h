/* What the files of the writer share. */
#pragma once

#include "base/array.h"
#include "base/escape_cache.h"
#include "base/index_map.h"
#include "formats/rocpd/inserter.h"
#include "model/sink.h"

/* The row id of each definition of one kind: its own id, unless an earlier one has that (a reused tid). */
struct row_ids {
    cell *by_index; /* array */
    struct index_map taken;
};

struct writer {
    struct sink sink;
    const struct trace *trace;
    sqlite3 *db;
    struct inserter inserter;
    struct string_pool guids;
    struct escape_cache json_strings;
    struct buffer description; /* of the definition being written */
    string_id *site_texts;     /* array, by site: its line_info, in `texts` */
    struct string_pool texts;

    /* Of the current process. */
    const struct process *process;
    struct row_ids ids[TABLE_COUNT];
    uint32_t *string_rows;    /* array, by string id */
    string_id *added_strings; /* array: those that have a row */
    struct map track_rows;
    uint32_t *category_rows; /* array, by category */
};

cell writer_assign_id(struct writer *writer, enum table_id table, uint32_t index);

/* The row of a thread, agent, queue, stream, code object, symbol or counter; null for NO_INDEX. */
static inline cell writer_id(struct writer *writer, enum table_id table, uint32_t index)
{
    const cell *ids = writer->ids[table].by_index;
    return index < arrlenu(ids) ? ids[index] : writer_assign_id(writer, table, index);
}

/* For the next row of `table`. */
static inline cell writer_text(struct writer *writer, enum table_id table, string_id id)
{
    const struct string *string = trace_string(writer->trace, id);
    return rows_add_text(inserter_rows(&writer->inserter, table), string->text, string->length);
}

static inline cell writer_literal(struct writer *writer, enum table_id table, const char *text)
{
    return rows_add_text(inserter_rows(&writer->inserter, table), text, strlen(text));
}

/* Adds a row to the table of strings. */
cell writer_add_string(struct writer *writer, const char *text);

void writer_add_record(struct writer *writer, const struct record *record);

/* Finds or adds a row of the table of strings. */
cell writer_string_row(struct writer *writer, string_id id);

void writer_add_communication(struct writer *writer, const struct record *record);
void writer_add_communicators(struct writer *writer);

void writer_add_counter_value(struct writer *writer, const struct counter_sample *value);

/* The id of the process's host. */
uint64_t writer_node_id(const struct writer *writer);

/* Once the process's records are in. */
void writer_add_definitions(struct writer *writer);
