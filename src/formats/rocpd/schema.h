/*
 * Schema 3.0.3 and weft's additions to it, described once: tables are created, copied and read from this.
 * A *set* is one table of each kind, all with the same suffix ("uuid") after their names.
 */
#pragma once

#include "sqlite/database.h"

enum table_id {
    TABLE_METADATA,
    TABLE_PROCESS,
    TABLE_STRING,
    TABLE_NODE,
    TABLE_THREAD,
    TABLE_AGENT,
    TABLE_QUEUE,
    TABLE_STREAM,
    TABLE_COUNTER,
    TABLE_CODE_OBJECT,
    TABLE_SYMBOL,
    TABLE_TRACK,
    TABLE_EVENT,
    TABLE_ARGUMENT,
    TABLE_COUNTER_VALUE,
    TABLE_REGION,
    TABLE_SAMPLE,
    TABLE_KERNEL,
    TABLE_COPY,
    TABLE_ALLOCATION,
    TABLE_GRAPH_LAUNCH,
    TABLE_WEFT_PROCESS,
    TABLE_WEFT_LOSS,
    TABLE_WEFT_NOTICE,
    TABLE_WEFT_CLOCK_SAMPLE,
    TABLE_WEFT_COUNTER_VALUE,
    TABLE_WEFT_COMMUNICATOR,
    TABLE_WEFT_MESSAGE,
    TABLE_WEFT_COLLECTIVE,
    TABLE_COUNT
};

/* How a value is held in a cell (rows.h). */
enum cell_type { CELL_INTEGER, CELL_REFERENCE, CELL_REAL, CELL_TEXT };

struct column {
    const char *name, *declared_type;
    enum cell_type type;
    bool required, unique;
    enum table_id references; /* of a CELL_REFERENCE */
    const char *fallback;     /* the default, as SQL */
    const char *choices;      /* the only values allowed, as SQL */
};

struct table_schema {
    const char *name;
    const struct column *columns; /* those after id and guid, up to one without a name */
};

extern const struct table_schema schema_tables[TABLE_COUNT];

#define for_each_column(item, table) \
    for (const struct column *item = schema_tables[table].columns; (item)->name; (item)++)

/* In the order of the model's enums, up to a NULL. */
extern const char *const schema_allocation_types[], *const schema_allocation_levels[];

/* Those that schemas after 3.0.3 add, up to a NULL. */
extern const char *const schema_newer_tables[];

struct view {
    const char *name, *select;
};

/* How a view spells the name of the kernel R, so that --kernel-rename can find it. */
#define SCHEMA_KERNEL_NAME "S.display_name"

/* The data and summary views, up to one without a name. */
extern const struct view schema_views[];

/* Any name that is not in the list is taken for an integer, as `id` is. */
enum cell_type schema_cell_type(enum table_id table, const char *column, size_t length);

struct table_set {
    sqlite3 *db;
    const char *schema; /* "main", or the name of an attached database */
    char *suffix;
    bool is_shared; /* known only of a set that schema_create_set() made */
};

/* An array of the sets of tables in a schema, each of a version that weft reads; at least one. NULL on failure. */
struct table_set *schema_find_sets(sqlite3 *db, const char *schema, struct error *err);
void schema_free_sets(struct table_set *sets);

/* Creates a set for the one process with that guid or, if `shared`, one for it and any others, keyed by guid and
 * id. The caller frees the suffix, even after a failure. */
bool schema_create_set(sqlite3 *db, const char *guid, bool shared, struct table_set *set, struct error *err);

bool schema_drop_set(const struct table_set *set, struct error *err);

/* Adds the rows of one set, of any version, to a shared set of the same connection. */
bool schema_copy_set(const struct table_set *from, const struct table_set *to, struct error *err);

/* Fills in the metadata and adds the views, which makes the main database complete. */
bool schema_complete(const struct table_set *set, struct error *err);

/* Views of this connection alone, which hide those in the file. */
bool schema_create_temporary_views(const struct table_set *sets, size_t count, struct error *err);

/* A NULL column asks about the table itself. */
bool schema_has(const struct table_set *set, const char *table, const char *column);

/* Writes the quoted name of one of the set's tables. */
void schema_put_table(struct buffer *sql, const struct table_set *set, const char *table);

/* Writes what to select FROM to see a table as it is described here, whatever columns the file has or lacks. */
void schema_put_source(struct buffer *sql, const struct table_set *set, enum table_id table);

/* weft has no definition of the view that comes with the newer tables: `schema` gets that of the set's file, if any. */
bool schema_adopt_newer_view(const struct table_set *set, const char *schema, struct error *err);
