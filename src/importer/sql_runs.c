#include "importer/sql_runs.h"

#include "base/array.h"
#include "base/map.h"
#include "sqlite/database.h"

/* Stepping over this many rows of others costs about as much as noting and seeking a new run. */
enum { LONGEST_GAP = 32 };

struct run {
    int64_t key, first, last;
    uint64_t last_position; /* in the scan, as rowids may have gaps */
};

bool sql_runs_create(sqlite3 *db, struct error *err)
{
    return database_run(db,
                        "PRAGMA temp.journal_mode = OFF; PRAGMA temp.cache_size = -8192; BEGIN;"
                        "CREATE TEMP TABLE weft_runs (run_table, run_key, run_first, run_last,"
                        " PRIMARY KEY (run_table, run_key, run_first)) WITHOUT ROWID",
                        err);
}

static sqlite3_stmt *prepare_insert(sqlite3 *db, const char *table, struct error *err)
{
    sqlite3_stmt *insert = database_prepare(db, "INSERT INTO temp.weft_runs VALUES (?, ?, ?, ?)", err);
    if (insert)
        sqlite3_bind_text(insert, 1, table, -1, SQLITE_STATIC);
    return insert;
}

static bool store(sqlite3_stmt *insert, const struct run *run, struct error *err)
{
    sqlite3_reset(insert);
    sqlite3_bind_int64(insert, 2, run->key);
    sqlite3_bind_int64(insert, 3, run->first);
    sqlite3_bind_int64(insert, 4, run->last);
    return sqlite3_step(insert) == SQLITE_DONE || database_failure(sqlite3_db_handle(insert), err);
}

bool sql_runs_add_whole(sqlite3 *db, const char *table, int64_t key, struct error *err)
{
    sqlite3_stmt *insert = prepare_insert(db, table, err);
    bool ok = insert && store(insert, &(struct run){key, INT64_MIN, INT64_MAX, 0}, err);
    sqlite3_finalize(insert);
    return ok;
}

bool sql_runs_add(sqlite3 *db, const char *table, sqlite3_stmt *owners, struct error *err)
{
    sqlite3_stmt *insert = prepare_insert(db, table, err);
    struct run *latest = NULL; /* array: one for each key */
    struct map places = {0};
    int status = SQLITE_DONE;
    bool ok = insert;
    for (uint64_t position = 0; ok && (status = sqlite3_step(owners)) == SQLITE_ROW; position++) {
        int64_t key = sqlite3_column_int64(owners, 0), rowid = sqlite3_column_int64(owners, 1);
        uint64_t place = map_get(&places, (uint64_t)key);
        if (!place) {
            arrput(latest, ((struct run){key, rowid, rowid, position}));
            map_put(&places, (uint64_t)key, place = arrlenu(latest));
        }
        struct run *run = &latest[place - 1];
        if (position - run->last_position > LONGEST_GAP) {
            ok = store(insert, run, err);
            run->first = rowid;
        }
        run->last = rowid;
        run->last_position = position;
    }
    ok = database_finalize(owners, status, err) && ok;
    for_each_in (run, latest)
        ok = ok && store(insert, run, err);
    sqlite3_finalize(insert);
    arrfree(latest);
    map_free(&places);
    return ok;
}
