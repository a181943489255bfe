#include "formats/rocpd/user_sql.h"

#include "base/escape.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/text_span.h"

#include <string.h>
#include <strings.h>

enum { LARGEST_SCRIPT = 64 << 20 };

bool sql_fail(sqlite3 *database, struct error *err)
{
    if (sqlite3_errcode(database) == SQLITE_READONLY)
        return error_set(err, "a query cannot change its inputs; work on a copy made by CREATE TABLE ... AS SELECT");
    if (sqlite3_errcode(database) == SQLITE_CORRUPT)
        return error_set(err, "%s: the database is damaged", sqlite3_db_filename(database, "main"));
    const char *cause = sqlite3_errmsg(database);
    return error_set(err, "%s%s", cause,
                     strstr(cause, "\u00a0") ? "; replace the no-break space with a plain one" : "");
}

/* Skips blanks, comments and empty statements. */
static const char *next_token(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\r\n\f;");
        const char *closer = strncmp(at, "--", 2) == 0 ? "\n" : strncmp(at, "/*", 2) == 0 ? "*/" : NULL;
        if (!closer)
            return at;
        const char *end = strstr(at + 2, closer);
        at = end ? end + strlen(closer) : at + strlen(at);
    }
}

static bool starts_with(const char *text, const char *keyword)
{
    return strncasecmp(text, keyword, strlen(keyword)) == 0;
}

/* Runs the statement at *at, and moves on to what follows it. */
static bool run_statement(sqlite3 *database, const char **at, struct error *err)
{
    const char *start = *at, *what = starts_with(start, "CREATE") ? next_token(start + strlen("CREATE")) : "";
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(database, start, -1, &statement, at) != SQLITE_OK)
        return sql_fail(database, err);
    sqlite3_finalize(statement);
    char *text = starts_with(what, "VIEW") || starts_with(what, "TABLE")
                     ? xasprintf("CREATE TEMP %.*s", (int)(*at - what), what)
                     : xstrndup(start, (size_t)(*at - start));
    bool ok = sqlite3_exec(database, text, NULL, NULL, NULL) == SQLITE_OK || sql_fail(database, err);
    free(text);
    return ok;
}

static bool run_statements(sqlite3 *database, const char *text, struct error *err)
{
    const char *at = span_without_bom(span_of(text)).text;
    for (const char *start = next_token(at); *start; start = next_token(at)) {
        at = start;
        if (run_statement(database, &at, err))
            continue;
        size_t line = 1;
        for (const char *c = text; c < start; c++)
            line += *c == '\n';
        return error_wrap(err, "line %zu", line);
    }
    return true;
}

bool sql_run_script(sqlite3 *database, const char *path, struct error *err)
{
    size_t size;
    char *text = file_read_named(path, LARGEST_SCRIPT, &size, err);
    if (!text)
        return error_wrap(err, "%s", path);
    /* To SQLite only a newline ends a comment. */
    for (char *at = strchr(text, '\n') ? NULL : text; at && (at = strchr(at, '\r'));)
        *at = '\n';
    bool ok = text_is_clean(text, size) ? run_statements(database, text, err)
                                        : error_set(err, "it is not plain text; save it as UTF-8");
    free(text);
    return ok || error_wrap(err, "%s", path);
}

sqlite3_stmt *sql_prepare_one(sqlite3 *database, const char *text, struct error *err)
{
    sqlite3_stmt *statement = NULL;
    const char *rest;
    if (sqlite3_prepare_v2(database, next_token(text), -1, &statement, &rest) != SQLITE_OK)
        sql_fail(database, err);
    else if (!statement)
        error_set(err, "it holds no statement");
    else if (*next_token(rest))
        error_set(err, "it holds several statements; put all but the last in a file for --script");
    else
        return statement;
    sqlite3_finalize(statement);
    return NULL;
}
