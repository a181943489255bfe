#include "sqlite/database.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/source.h"
#include "sqlite/write_behind.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

bool database_has_magic(const char *head, size_t size)
{
    static const char magic[] = "SQLite format 3";
    return size >= sizeof magic && memcmp(head, magic, sizeof magic) == 0;
}

bool database_failure(sqlite3 *db, struct error *err)
{
    int code = sqlite3_errcode(db), cause = 0;
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return error_set(err, "the database is damaged (%s)", sqlite3_errmsg(db));
    if (code == SQLITE_TOOBIG && sqlite3_limit(db, SQLITE_LIMIT_LENGTH, -1) == LARGEST_VALUE)
        return source_refuse_value(err);
    if (code == SQLITE_IOERR || code == SQLITE_CANTOPEN)
        cause = sqlite3_system_errno(db);
    /* After a failed commit only the file knows. */
    if (code == SQLITE_IOERR && !cause)
        sqlite3_file_control(db, "main", SQLITE_FCNTL_LAST_ERRNO, &cause);
    errno = cause;
    return cause ? error_from_errno(err, "%s", sqlite3_errmsg(db)) : error_set(err, "%s", sqlite3_errmsg(db));
}

bool database_run(sqlite3 *db, const char *sql, struct error *err)
{
    return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK || database_failure(db, err);
}

bool database_run_first(sqlite3 *db, const char *sql, struct error *err)
{
    sqlite3_stmt *statement = database_prepare(db, sql, err);
    return statement && database_finalize(statement, sqlite3_step(statement), err);
}

bool database_run_and_free(sqlite3 *db, struct buffer *sql, struct error *err)
{
    bool ok = database_run(db, buffer_text(sql), err);
    buffer_free(sql);
    return ok;
}

sqlite3_stmt *database_prepare(sqlite3 *db, const char *sql, struct error *err)
{
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL) != SQLITE_OK)
        database_failure(db, err);
    return statement;
}

sqlite3_stmt *database_prepare_and_free(sqlite3 *db, struct buffer *sql, struct error *err)
{
    sqlite3_stmt *statement = database_prepare(db, buffer_text(sql), err);
    buffer_free(sql);
    return statement;
}

bool database_finalize(sqlite3_stmt *statement, int status, struct error *err)
{
    bool ok = status == SQLITE_DONE || status == SQLITE_ROW || database_failure(sqlite3_db_handle(statement), err);
    sqlite3_finalize(statement);
    return ok;
}

void database_put_sql(struct buffer *sql, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    /* Without memory the statement is left malformed, and fails. */
    buffer_put_text(sql, text ? text : "#");
    sqlite3_free(text);
}

/* By default SQLite would journal the old table's pages, and overwrite them with zeros. */
void database_put_temporary_table(struct buffer *sql, const char *name)
{
    buffer_printf(sql,
                  "PRAGMA temp.page_size = 32768; PRAGMA temp.cache_size = -2048; PRAGMA temp.journal_mode = OFF;"
                  "PRAGMA temp.secure_delete = OFF; DROP TABLE IF EXISTS temp.%1$s; CREATE TEMP TABLE %1$s AS ",
                  name);
}

bool database_put_definition(struct buffer *sql, sqlite3 *db, const char *schema, const char *view, struct error *err)
{
    struct buffer question = {0};
    database_put_sql(&question,
                     "SELECT substr(sql, instr(sql, 'SELECT')) FROM %s.sqlite_master WHERE type = 'view' AND name = %Q",
                     schema, view);
    sqlite3_stmt *row = database_prepare_and_free(db, &question, err);
    if (!row)
        return false;
    int status = sqlite3_step(row);
    buffer_put_text(sql, database_text(row, 0));
    return database_finalize(row, status, err);
}

bool database_wrap_view(sqlite3 *db, const char *schema, const char *view, const char *columns, const char *condition,
                        struct error *err)
{
    struct buffer sql = {0};
    buffer_printf(&sql, "DROP VIEW %1$s.%2$s; CREATE VIEW %1$s.%2$s AS SELECT %3$s FROM (", schema, view, columns);
    bool ok = database_put_definition(&sql, db, schema, view, err);
    buffer_printf(&sql, ") WHERE %s", condition);
    ok = ok && database_run(db, buffer_text(&sql), err);
    buffer_free(&sql);
    return ok;
}

static void configure_library(void)
{
    /* Counting its memory would take SQLite a process-wide lock for each allocation. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    write_behind_register();
}

static sqlite3 *open_uri(const char *uri, int flags, const char *settings, struct error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, configure_library);

    sqlite3 *db = NULL;
    bool ok = sqlite3_open_v2(uri, &db, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL) == SQLITE_OK ||
              database_failure(db, err);
    if (ok) {
        sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
        if (flags & SQLITE_OPEN_READONLY)
            sqlite3_limit(db, SQLITE_LIMIT_LENGTH, LARGEST_VALUE);
        ok = database_run(db, settings, err);
    }
    if (ok)
        return db;
    sqlite3_close(db);
    return NULL;
}

static char *make_uri(const char *path, const char *options)
{
    struct buffer uri = {0};
    buffer_put_text(&uri, *path == '/' ? "file://" : "file:./");
    for (const char *c = path; *c; c++) {
        if (strchr("%?#", *c))
            buffer_printf(&uri, "%%%02x", *c);
        else
            buffer_put_char(&uri, *c);
    }
    buffer_printf(&uri, "?%s", options);
    return buffer_take(&uri);
}

/* Nobody else knows of the file yet, and many cluster file systems have no locks. */
sqlite3 *database_create(const char *path, struct error *err)
{
    char *uri = make_uri(path, "vfs=" WRITE_BEHIND_VFS);
    sqlite3 *db = open_uri(uri, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE,
                           "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
                           "PRAGMA locking_mode = EXCLUSIVE; PRAGMA secure_delete = OFF; PRAGMA foreign_keys = OFF;"
                           "PRAGMA ignore_check_constraints = ON; BEGIN",
                           err);
    free(uri);
    return db;
}

static uint64_t big_endian(const unsigned char *bytes, size_t size)
{
    uint64_t value = 0;
    while (size--)
        value = value << 8 | *bytes++;
    return value;
}

/* SQLite would call a short file malformed, or take an empty one for an empty database. */
static bool check_header(const char *path, bool has_log, struct error *err)
{
    enum { HEADER_SIZE = 100, PAGE_SIZE_AT = 16, CHANGE_AT = 24, PAGE_COUNT_AT = 28, COUNT_VALID_FOR_AT = 92 };
    unsigned char header[HEADER_SIZE];
    struct stat file;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 || fstat(fd, &file) != 0 ? -1 : file_read_at(fd, header, sizeof header, 0);
    if (got < 0)
        error_from_errno(err, "cannot read it");
    if (fd >= 0)
        close(fd);
    if (got < 0)
        return false;
    if (!database_has_magic((const char *)header, (size_t)got))
        return error_set(err, got ? "not a SQLite database" : "the file is empty");
    if (got < HEADER_SIZE)
        return error_set(err, "the database is cut short: it ends within its header");

    uint64_t page_size = big_endian(header + PAGE_SIZE_AT, 2);
    uint64_t size = (page_size == 1 ? 65536 : page_size) * big_endian(header + PAGE_COUNT_AT, 4);
    if (!has_log && memcmp(header + CHANGE_AT, header + COUNT_VALID_FOR_AT, 4) == 0 && (uint64_t)file.st_size < size)
        return error_set(err, "the database is cut short: it has %" PRIu64 " of its %" PRIu64 " bytes",
                         (uint64_t)file.st_size, size);
    return true;
}

static bool has_companion(const char *path, const char *ending)
{
    char *real_path = realpath(path, NULL), *companion = xasprintf("%s%s", real_path ? real_path : path, ending);
    char first = 0;
    int fd = open(companion, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    /* A journal that is kept between transactions has its start zeroed. */
    bool in_use = fd >= 0 && file_read_at(fd, &first, 1, 0) == 1 && first;
    if (fd >= 0)
        close(fd);
    free(companion);
    free(real_path);
    return in_use;
}

/* With no locks and an exclusive locking mode, SQLite reads a write-ahead log without creating its -shm file. */
static char *make_input_uri(const char *path, struct error *err)
{
    bool has_log = has_companion(path, "-wal");
    if (has_companion(path, "-journal")) {
        error_set(err, "the database is still being written, or its writer died (it has a -journal file)");
        return NULL;
    }
    if (!check_header(path, has_log, err))
        return NULL;
    return make_uri(path, has_log ? "mode=ro&vfs=unix-none" : "mode=ro&immutable=1");
}

sqlite3 *database_open(const char *path, struct error *err)
{
    char *uri = make_input_uri(path, err);
    sqlite3 *db = uri ? open_uri(uri, SQLITE_OPEN_READONLY, "PRAGMA locking_mode = EXCLUSIVE", err) : NULL;
    free(uri);
    return db;
}

/* The copy has no write-ahead log, whatever the original's header says. */
static bool fill_copy(const char *path, int fd, const char *folder, struct error *err)
{
    enum { JOURNAL_KINDS_AT = 18 };
    return source_unpack_to(path, fd, folder, err) &&
           (pwrite(fd, "\1\1", 2, JOURNAL_KINDS_AT) == 2 || error_from_errno(err, "%s", folder));
}

bool database_unpack(const char *path, const char *copy, struct error *err)
{
    int fd = open(copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_from_errno(err, "%s", copy);
    bool ok = fill_copy(path, fd, copy, err);
    return (close(fd) == 0 || !ok || error_from_errno(err, "%s", copy)) && ok;
}

/* SQLite needs a name to open the copy by, but reads nothing yet: so it loses that name while it is still empty. */
static sqlite3 *open_packed(const char *path, struct error *err)
{
    char *copy = path_join(folder_for_scratch(), ".weft-unpacked-XXXXXX");
    int fd = mkostemp(copy, O_CLOEXEC);
    sqlite3 *db = NULL;
    if (fd < 0) {
        error_from_errno(err, "TMPDIR must name a folder for scratch files: %s", folder_for_scratch());
    } else {
        char *uri = make_uri(copy, "mode=ro&vfs=unix-none");
        db = open_uri(uri, SQLITE_OPEN_READONLY, "", err);
        free(uri);
        unlink(copy);
        if (db && !fill_copy(path, fd, folder_for_scratch(), err)) {
            sqlite3_close(db);
            db = NULL;
        }
        close(fd);
    }
    free(copy);
    return db;
}

/* Such a column's definition has the word AS. Looking for that costs far less than asking about every column. */
static bool may_compute_columns(const char *definition)
{
    for (const char *at = definition; (at = strpbrk(at, "Aa")); at++)
        if ((at[1] == 'S' || at[1] == 's') && !isalpha((unsigned char)at[2]) && at[2] != '_')
            return true;
    return false;
}

static bool check_columns_are_stored(sqlite3 *db, const char *table, struct error *err)
{
    struct buffer sql = {0};
    database_put_sql(&sql, "SELECT name FROM pragma_table_xinfo(%Q, 'main') WHERE hidden = 2", table);
    sqlite3_stmt *row = database_prepare_and_free(db, &sql, err);
    int status = row ? sqlite3_step(row) : SQLITE_ERROR;
    if (status == SQLITE_ROW)
        error_set(err, "the column '%s' of %s is computed; weft reads only stored ones", database_text(row, 0), table);
    return row && database_finalize(row, status, err) && status != SQLITE_ROW;
}

/* A view or a computed column is a program of the file's, which may never end or take any amount of memory. */
static bool keep_to_stored_data(sqlite3 *db, struct error *err)
{
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_stmt *row = database_prepare(db, "SELECT name, sql FROM sqlite_master WHERE type != 'view'", err);
    int status = SQLITE_ERROR;
    bool ok = row;
    while (ok && (status = sqlite3_step(row)) == SQLITE_ROW)
        ok = !may_compute_columns(database_text(row, 1)) || check_columns_are_stored(db, database_text(row, 0), err);
    return row && database_finalize(row, status, err) && ok;
}

sqlite3 *database_open_any(const char *path, struct error *err)
{
    sqlite3 *db = source_is_packed(path) ? open_packed(path, err) : database_open(path, err);
    if (!db || keep_to_stored_data(db, err))
        return db;
    sqlite3_close(db);
    return NULL;
}

bool database_attach(sqlite3 *db, const char *path, struct error *err)
{
    char *uri = make_input_uri(path, err);
    if (!uri)
        return false;
    struct buffer sql = {0};
    database_put_sql(&sql, "ATTACH %Q AS input", uri);
    free(uri);
    return database_run_and_free(db, &sql, err);
}
