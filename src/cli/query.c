/* weft query */
#include "formats/rocpd/query.h"

#include "base/array.h"
#include "base/files.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/output/one_database.h"
#include "formats/rocpd/rocpd.h"
#include "formats/rocpd/user_sql.h"
#include "report/table_writer.h"

#include "cli/output/output_formats.h"
#include <sys/statvfs.h>
#include <unistd.h>

struct query_settings {
    struct input_options input;
    struct output_options output;
    struct rocpd_naming naming;
    const char *query, *script;
    int format;
};

/* The merged file loses its name as soon as it is open. `databases` is NULL if the inputs cannot be copied whole. */
static sqlite3 *open_merged(struct inputs *inputs, const struct input_file *databases, struct error *err)
{
    const char *folder = folder_for_scratch();
    struct destination *scratch = destination_open(folder, "weft-query", err);
    if (!scratch) {
        error_wrap(err, "TMPDIR must name a folder for scratch files");
        return NULL;
    }
    destination_discard_on_signal(scratch);
    char *path = destination_path(scratch, "merged.db");
    bool ok = databases ? merge_verbatim(databases, path, err) : merge_through_model(inputs, path, err);
    sqlite3 *db = ok ? rocpd_open_for_query(path, err) : NULL;
    struct statvfs space;
    if (!ok && statvfs(folder, &space) == 0 && (uint64_t)space.f_bavail * space.f_frsize < 1 << 20)
        error_set(err, "%s has no room for a copy of the inputs; set TMPDIR to a larger folder", folder);
    free(path);
    destination_close(scratch);
    return db;
}

static sqlite3 *open_in_place(const char *path, struct error *err)
{
    sqlite3 *db = rocpd_open_for_query(path, err);
    if (!db)
        error_wrap(err, "%s", path);
    return db;
}

static sqlite3 *open_database(struct inputs *inputs, const struct query_settings *settings, struct error *err)
{
    struct input_file *databases = merge_whole_databases(inputs);
    sqlite3 *db = arrlenu(databases) == 1 ? open_in_place(databases->path, err) : open_merged(inputs, databases, err);
    const struct window *window = inputs_window(inputs);
    bool ok = db && (!window || rocpd_query_set_window(db, window, err)) &&
              (!settings->naming.kernel_rename || rocpd_query_rename_kernels(db, err)) &&
              (!settings->naming.labels_agents || rocpd_label_agents(db, "temp", settings->naming.agent_index, err)) &&
              (!databases || merge_warn(inputs, databases, db, err));
    arrfree(databases);
    if (ok)
        return db;
    sqlite3_close(db);
    return NULL;
}

/* A blob is shown as hexadecimal text, which `spelled` holds. */
static struct cell read_cell(sqlite3_value *value, struct buffer *spelled)
{
    switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
        return cell_integer(sqlite3_value_int64(value));
    case SQLITE_FLOAT:
        return cell_real(sqlite3_value_double(value));
    case SQLITE_TEXT: {
        const char *text = (const char *)sqlite3_value_text(value);
        return cell_text(text ? text : "", (size_t)sqlite3_value_bytes(value));
    }
    case SQLITE_BLOB: {
        const unsigned char *bytes = sqlite3_value_blob(value);
        spelled->length = 0;
        for (int i = 0; i < sqlite3_value_bytes(value); i++)
            buffer_put_hex(spelled, bytes[i], 2);
        return cell_text(buffer_text(spelled), spelled->length);
    }
    default:
        return (struct cell){.type = CELL_NULL};
    }
}

/* The statement is on its first row. */
static bool write_rows(sqlite3_stmt *statement, enum table_format format, struct buffer *out, struct error *err)
{
    size_t count = (size_t)sqlite3_column_count(statement);
    struct column *columns = xcalloc(count, sizeof *columns);
    struct cell *cells = xcalloc(count, sizeof *cells);
    struct buffer *spelled = xcalloc(count, sizeof *spelled);
    for (size_t i = 0; i < count; i++)
        columns[i].name = sqlite3_column_name(statement, (int)i);

    struct table_writer *table = table_writer_open(out, format, columns, count);
    int status = SQLITE_ROW;
    for (; status == SQLITE_ROW && !out->write_errno; status = sqlite3_step(statement)) {
        for (size_t i = 0; i < count; i++)
            cells[i] = read_cell(sqlite3_column_value(statement, (int)i), &spelled[i]);
        table_writer_row(table, cells);
    }
    table_writer_close(table);

    for (size_t i = 0; i < count; i++)
        buffer_free(&spelled[i]);
    free(spelled);
    free(cells);
    free(columns);
    bool ok = status == SQLITE_DONE || status == SQLITE_ROW || sql_fail(sqlite3_db_handle(statement), err) ||
              error_wrap(err, "--query");
    ok = ok && buffer_close(out, err);
    buffer_free(out);
    return ok;
}

/* Without a statement there are no rows, and an earlier answer goes. */
static bool export_rows(sqlite3_stmt *statement, const struct inputs *inputs, const struct query_settings *settings,
                        struct error *err)
{
    struct destination *destination = inputs_open_destination(inputs, &settings->output, err);
    if (!destination)
        return false;
    if (settings->script)
        destination_protect(destination, settings->script);
    char *ending = xasprintf(".%s", table_format_names[settings->format]);
    char *path = output_single_file(destination, ending);
    struct buffer out = {0};
    destination_supersede(destination, "%s", path_base_name(path) + strlen(destination_stem(destination)));
    bool ok = (!statement || (buffer_open(&out, path, err) && write_rows(statement, settings->format, &out, err))) &&
              destination_publish(destination, err);
    free(path);
    free(ending);
    destination_close(destination);
    return ok;
}

static bool answer(sqlite3_stmt *statement, const struct inputs *inputs, const struct query_settings *settings,
                   struct error *err)
{
    int status = sqlite3_step(statement);
    if (status == SQLITE_DONE) {
        log_notice("the query returned no rows");
        return settings->format == TABLE_CONSOLE || !output_folder_exists(&settings->output) ||
               export_rows(NULL, inputs, settings, err);
    }
    if (status != SQLITE_ROW)
        return sql_fail(sqlite3_db_handle(statement), err) || error_wrap(err, "--query");
    if (settings->format != TABLE_CONSOLE)
        return export_rows(statement, inputs, settings, err);
    struct buffer out = {0};
    buffer_attach(&out, STDOUT_FILENO, "standard output");
    return write_rows(statement, TABLE_CONSOLE, &out, err);
}

static bool query(struct inputs *inputs, const struct query_settings *settings, struct error *err)
{
    sqlite3 *db = open_database(inputs, settings, err);
    bool ok = db && (!settings->script || sql_run_script(db, settings->script, err));
    if (ok)
        rocpd_query_avoid_rescans(db, settings->query);
    sqlite3_stmt *statement = ok ? sql_prepare_one(db, settings->query, err) : NULL;
    ok = ok && (statement || error_wrap(err, "--query")) && answer(statement, inputs, settings, err);
    sqlite3_finalize(statement);
    sqlite3_close(db);
    return ok;
}

static int run_query(struct invocation *call, struct error *err)
{
    struct query_settings *settings = call->settings;
    settings->naming = merge_naming(call, &settings->input);
    bool usable =
        (settings->query || error_set(err, "say what to ask: --query 'SELECT * FROM top'")) &&
        (!settings->script || access(settings->script, R_OK) == 0 || error_from_errno(err, "%s", settings->script));
    if (!usable)
        return EXIT_USAGE;
    if (settings->format == TABLE_CONSOLE && (options_given(call, "output-file") || options_given(call, "output-path")))
        log_warning("-o and -d name a file, but the result goes to the console; add --format csv, for example");
    struct inputs *inputs;
    int status = inputs_open(&inputs, call, &settings->input, err);
    if (status == EXIT_SUCCESS && !query(inputs, settings, err))
        status = EXIT_FAILURE;
    inputs_close(inputs);
    return status;
}

#define SETTING(member) OPTION_FIELD(struct query_settings, member)

static const struct option_group statement_options = {
    "Query",
    (const struct command_option[]){
        {"query", 'q', OPTION_TEXT, SETTING(query), .argument = "SQL", .help = "one SQLite statement"},
        {"script", 0, OPTION_TEXT, SETTING(script), .argument = "FILE",
         .help = "statements to run first, to define views for example"},
        {0},
    },
};

#define MAIL_OPTION(option_name, option_kind)                                     \
    {                                                                             \
        .name = (option_name), .kind = (option_kind),                             \
        .refusal = "weft sends no mail; write a file with --format and mail that" \
    }

static const struct option_group export_options = {
    "Output",
    (const struct command_option[]){
        {"format", 'f', OPTION_CHOICE, SETTING(format), .argument = "FORMAT", .choices = table_format_names,
         .refused_choices = table_formats_refused, .fallback = "console",
         .help = "print the result, or write PREFIX.FORMAT"},
        {.name = "template-path",
         .kind = OPTION_TEXT,
         .refusal =
             "Jinja templates are not supported; use --format html, or render the file that --format json writes"},
        MAIL_OPTION("email-to", OPTION_TEXT),
        MAIL_OPTION("email-from", OPTION_TEXT),
        MAIL_OPTION("email-subject", OPTION_TEXT),
        MAIL_OPTION("smtp-server", OPTION_TEXT),
        MAIL_OPTION("smtp-port", OPTION_TEXT),
        MAIL_OPTION("smtp-user", OPTION_TEXT),
        MAIL_OPTION("smtp-password", OPTION_TEXT),
        MAIL_OPTION("zip-attachments", OPTION_FLAG),
        MAIL_OPTION("inline-preview", OPTION_FLAG),
        {0},
    },
};

const struct command query_command = {
    .name = "query",
    .usage = "--query SQL [options] INPUT...",
    .summary = "run SQL over traces",
    .description = "Runs one statement over all inputs together, and never changes them. The views include regions,\n"
                   "kernels, memory_copies, memory_allocations, top and top_kernels. For example:\n"
                   "  weft query --query 'SELECT name, duration FROM kernels ORDER BY 2 DESC LIMIT 5' run/",
    .groups =
        (const struct group_use[]){
            {&statement_options, 0},
            {&input_path_options, offsetof(struct query_settings, input)},
            {&input_filter_options, offsetof(struct query_settings, input)},
            {&export_options, 0},
            {&output_path_options, offsetof(struct query_settings, output)},
            {&input_naming_options, offsetof(struct query_settings, input)},
            {0},
        },
    .settings_size = sizeof(struct query_settings),
    .operands = OPERANDS_FILES,
    .run = run_query,
};
