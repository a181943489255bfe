#include "report/analysis_text.h"

#include "base/amount.h"
#include "base/array.h"
#include "base/escape.h"
#include "base/terminal.h"
#include "base/time_unit.h"
#include "report/analysis_tables.h"

#include <inttypes.h>

enum { PLAIN_WIDTH = 80, WIDEST_PROSE = 100, WIDEST_PLAIN_NAME = 72 };

/* `lead` starts the first line, and as many spaces the others. */
static void put_paragraph(struct buffer *out, const char *lead, const char *text)
{
    struct buffer safe = {0};
    escape_terminal(&safe, text, strlen(text));
    buffer_put_text(out, lead);
    size_t width = terminal_width(out);
    text_put_wrapped(out, buffer_text(&safe), strlen(lead), width ? MIN(width, WIDEST_PROSE) : PLAIN_WIDTH);
    buffer_free(&safe);
}

static void put_time(struct buffer *out, uint64_t ns)
{
    time_put_rounded(out, (double)ns, UNIT_AUTOMATIC);
    out->length -= out->data[out->length - 1] == ' ';
}

static void put_heading(struct buffer *out, const struct analysis *analysis)
{
    struct buffer text = {0};
    size_t count = arrlenu(analysis->findings);
    uint32_t processes = analysis->trace->processes.count;
    if (count)
        buffer_printf(&text, "%zu finding%s in ", count, count == 1 ? "" : "s");
    else
        buffer_put_text(&text, "No findings in ");
    put_time(&text, analysis->run_ns);
    buffer_put_text(&text, " (");
    amount_put_count(&text, analysis->event_count);
    buffer_printf(&text, " event%s, %" PRIu32 " process%s).", analysis->event_count == 1 ? "" : "s", processes,
                  processes == 1 ? "" : "es");
    put_paragraph(out, "", buffer_text(&text));
    buffer_free(&text);
}

static void put_finding(struct buffer *out, const struct analysis *analysis, size_t index)
{
    const struct finding *finding = &analysis->findings[index];
    struct buffer text = {0};
    buffer_put_char(out, '\n');
    buffer_printf(&text, "%zu. ", index + 1);
    put_paragraph(out, buffer_text(&text), finding->title);
    text.length = 0;
    put_time(&text, finding->cost_ns);
    buffer_printf(&text, ", %.0f%% of the run", 100 * (double)finding->cost_ns / (double)MAX(analysis->run_ns, 1));
    put_paragraph(out, "   Cost: ", buffer_text(&text));
    for_each_in (sentence, finding->evidence)
        put_paragraph(out, "   - ", *sentence);
    put_paragraph(out, "   Try: ", finding->advice);
    buffer_free(&text);
}

/* A terminal's tables fit themselves. Elsewhere one long name would pad every row. */
static void shorten_names(struct result_table *table)
{
    for_each_in (cell, table->cells) {
        if (cell->type != CELL_TEXT || cell->length <= WIDEST_PLAIN_NAME)
            continue;
        struct buffer name = {0};
        text_put_fitted(&name, cell->text, cell->length, WIDEST_PLAIN_NAME);
        arrput(table->texts, buffer_take(&name));
        *cell = cell_of(arrlast(table->texts));
    }
}

void analysis_put_console(struct buffer *out, const struct analysis *analysis, size_t row_limit)
{
    put_heading(out, analysis);
    for (size_t i = 0; i < arrlenu(analysis->findings); i++)
        put_finding(out, analysis, i);
    struct result_table *tables = analysis_tables(analysis, row_limit);
    for_each_in (table, tables) {
        if (!table->row_count)
            continue;
        buffer_printf(out, "\n%s", table->title);
        if (table->omitted_count) {
            buffer_printf(out, " (%zu of ", table->row_count);
            amount_put_count(out, table->row_count + table->omitted_count);
            buffer_put_char(out, ')');
        }
        buffer_put_char(out, '\n');
        if (!terminal_width(out))
            shorten_names(table);
        result_table_put(out, table);
    }
    analysis_tables_free(tables);
}

static void put_member(struct buffer *out, const char *before, const char *text)
{
    buffer_put_text(out, before);
    escape_json(out, text, strlen(text));
}

static void put_json_finding(struct buffer *out, const struct analysis *analysis, const struct finding *finding)
{
    put_member(out, "\n{\"kind\":", finding->kind);
    put_member(out, ",\"title\":", finding->title);
    buffer_printf(out, ",\"cost_ns\":%" PRIu64 ",\"evidence\":[", finding->cost_ns);
    for_each_in (sentence, finding->evidence)
        put_member(out, sentence > finding->evidence ? "," : "", *sentence);
    put_member(out, "],\"advice\":", finding->advice);
    if (finding->end_ns)
        buffer_printf(out, ",\"worst_start_ns\":%" PRIu64 ",\"worst_end_ns\":%" PRIu64,
                      finding->start_ns - analysis->first_ns, finding->end_ns - analysis->first_ns);
    buffer_put_char(out, '}');
}

void analysis_put_json(struct buffer *out, const struct analysis *analysis, size_t row_limit)
{
    buffer_printf(out,
                  "{\"origin_ns\":%" PRIu64 ",\"run_ns\":%" PRIu64 ",\"events\":%" PRIu64 ",\"processes\":%" PRIu32
                  ",\n\"findings\":[",
                  analysis->first_ns, analysis->run_ns, analysis->event_count, analysis->trace->processes.count);
    for_each_in (finding, analysis->findings) {
        buffer_put_text(out, finding > analysis->findings ? "," : "");
        put_json_finding(out, analysis, finding);
    }
    buffer_put_text(out, "\n]\n");
    analysis_tables_put_json(out, analysis, row_limit);
    buffer_put_text(out, "}\n");
}
