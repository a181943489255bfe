#include "formats/csv/scanner.h"

#include "base/array.h"
#include "base/escape.h"

#include <inttypes.h>
#include <math.h>
#include <strings.h>

enum { SHOWN_LENGTH = 40, MOST_HEADINGS = 1000 };
enum { MOST_CELLS = 16384 }; /* a spreadsheet may save all its columns, though they are empty */

bool csv_mentions(struct text_span line, const char *heading)
{
    for (size_t i = 0, length = strlen(heading); i + length <= line.length; i++)
        if (strncasecmp(line.text + i, heading, length) == 0)
            return true;
    return false;
}

static inline bool is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

struct text_span csv_find_headings(const char *head, size_t size)
{
    const char *next = span_without_bom((struct text_span){head, size}).text;
    for (int count = 0; count < CSV_LINES_SEARCHED && next < head + size && *next != '{'; count++) {
        struct text_span line = {next, 0};
        while (next < head + size && !is_line_end(*next))
            next++;
        line.length = (size_t)(next - line.text);
        if (memchr(line.text, 0, line.length))
            break;
        if (csv_mentions(line, "_Timestamp") || csv_mentions(line, "Counter_Name") ||
            csv_mentions(line, "Agent_Type") || csv_mentions(line, "TotalDurationNs"))
            return line;
        while (next < head + size && is_line_end(*next))
            next++;
    }
    return (struct text_span){head, 0};
}

static char find_delimiter(struct text_span line)
{
    char best = ',';
    size_t best_count = 0;
    for (const char *candidate = ",;\t|"; *candidate; candidate++) {
        size_t count = 0;
        for (size_t i = 0; i < line.length; i++)
            count += line.text[i] == *candidate;
        if (count > best_count) {
            best = *candidate;
            best_count = count;
        }
    }
    return best;
}

static inline const char *skip_spaces(const char *next)
{
    while (*next == ' ')
        next++;
    return next;
}

static struct text_span undouble_quotes(struct csv_scanner *scanner, struct text_span cell)
{
    /* Room for the whole window, so that earlier cells of the row stay in place. */
    struct buffer *out = &scanner->unquoted;
    char *start = out->length ? out->data + out->length : buffer_reserve(out, scanner->window.capacity), *end = start;
    for (size_t i = 0; i < cell.length; i++) {
        *end++ = cell.text[i];
        i += cell.text[i] == '"' && i + 1 < cell.length && cell.text[i + 1] == '"';
    }
    buffer_commit(out, end);
    return (struct text_span){start, (size_t)(end - start)};
}

/* Returns where the cell ends, or NULL if the window does first. rocprofv3 7.0 does not double the quotes within a
 * name, so one that no delimiter follows is text. */
static const char *scan_quoted(struct csv_scanner *scanner, const char *start, struct text_span *cell)
{
    const char *end = scanner->window.end;
    bool has_pairs = false;
    for (const char *quote = start; (quote = memchr(quote, '"', (size_t)(end - quote))); quote++) {
        const char *after = skip_spaces(quote + 1);
        if (quote[1] == '"') {
            has_pairs = true;
            quote++;
        } else if (*after == scanner->delimiter || is_line_end(*after) || after == end) {
            *cell = (struct text_span){start, (size_t)(quote - start)};
            *cell = has_pairs ? undouble_quotes(scanner, *cell) : *cell;
            return after;
        }
    }
    return NULL;
}

static inline const char *scan_bare(const struct csv_scanner *scanner, const char *start, struct text_span *cell)
{
    const char *next = start;
    while (*next != scanner->delimiter &&
           ((unsigned char)*next > '\r' || (!is_line_end(*next) && next != scanner->window.end)))
        next++;
    *cell = (struct text_span){start, (size_t)(next - start)};
    while (cell->length && cell->text[cell->length - 1] == ' ')
        cell->length--;
    return next;
}

/* Returns where the row's last cell ends, or NULL if a quoted cell does not. Stops one cell past the limit. */
static const char *scan_row(struct csv_scanner *scanner)
{
    arrclear(scanner->cells);
    scanner->unquoted.length = 0;
    for (const char *next = scanner->window.next;; next++) {
        struct text_span cell;
        next = skip_spaces(next);
        next = *next == '"' ? scan_quoted(scanner, next + 1, &cell) : scan_bare(scanner, next, &cell);
        if (!next)
            return NULL;
        arrput(scanner->cells, cell);
        if (*next != scanner->delimiter || arrlenu(scanner->cells) > MOST_CELLS)
            return next;
    }
}

static enum csv_step next_row(struct csv_scanner *scanner, struct error *err)
{
    struct source_window *window = &scanner->window;
    const char *end;
    while (!(end = scan_row(scanner)) || end + 1 >= window->end) {
        if (window->is_at_end)
            break;
        if (!source_window_extend(window, err))
            return CSV_FAILED;
    }
    scanner->line = ++scanner->next_line;
    if (!end) {
        error_set(err, "row %" PRIu64 ": the file is cut short, or a quote is not closed", scanner->line);
        return CSV_FAILED;
    }
    if (arrlenu(scanner->cells) > MOST_CELLS) {
        error_set(err, "row %" PRIu64 ": it has over %d cells", scanner->line, MOST_CELLS);
        return CSV_FAILED;
    }
    if (window->next == window->end)
        return CSV_END;
    scanner->lacks_line_end = end == window->end;
    window->next += end - window->next + !scanner->lacks_line_end + (end[0] == '\r' && end[1] == '\n');
    return CSV_ROW;
}

enum csv_step csv_scanner_next(struct csv_scanner *scanner, struct error *err)
{
    enum csv_step step;
    while ((step = next_row(scanner, err)) == CSV_ROW) {
        size_t count = arrlenu(scanner->cells), used = count, wanted = arrlenu(scanner->headings);
        while (used && !scanner->cells[used - 1].length)
            used--;
        if (!used)
            continue;
        if (count >= wanted && used <= wanted)
            break;
        error_set(err, "row %" PRIu64 ": the number of its cells is %zu, not %zu%s", scanner->line, used, wanted,
                  scanner->lacks_line_end && count < wanted ? "; the file is cut short" : "");
        return CSV_FAILED;
    }
    return step;
}

bool csv_scanner_open(struct csv_scanner *scanner, const char *path, bool shows_progress, struct error *err)
{
    *scanner = (struct csv_scanner){.window.source = source_open(path, shows_progress, err)};
    struct source_window *window = &scanner->window;
    if (!window->source || !source_window_extend(window, err))
        return false;
    struct text_span line = csv_find_headings(window->next, (size_t)(window->end - window->next));
    if (!line.length)
        return error_set(err, "it has no line of headings");
    for (; window->next < line.text; window->next++)
        scanner->next_line += *window->next == '\n';
    scanner->delimiter = find_delimiter(line);
    scanner->has_quoted_headings = *line.text == '"';
    if (next_row(scanner, err) != CSV_ROW)
        return false;
    while (arrlenu(scanner->cells) && !arrlast(scanner->cells).length)
        (void)arrpop(scanner->cells);
    if (arrlenu(scanner->cells) > MOST_HEADINGS)
        return error_set(err, "it has over %d columns", MOST_HEADINGS);
    for (size_t i = 0; i < arrlenu(scanner->cells); i++) {
        const char *start = skip_spaces(scanner->cells[i].text),
                   *end = scanner->cells[i].text + scanner->cells[i].length;
        while (end > start && end[-1] == ' ')
            end--;
        char *heading = xstrndup(start, end > start ? (size_t)(end - start) : 0);
        bool is_repeated = *heading && csv_scanner_column(scanner, heading) >= 0;
        arrput(scanner->headings, heading);
        if (is_repeated)
            return error_set(err, "two columns have the heading %.*s", SHOWN_LENGTH, heading);
    }
    return true;
}

void csv_scanner_close(struct csv_scanner *scanner)
{
    source_window_free(&scanner->window);
    array_free_strings(scanner->headings);
    arrfree(scanner->cells);
    buffer_free(&scanner->unquoted);
    *scanner = (struct csv_scanner){0};
}

int csv_scanner_column(const struct csv_scanner *scanner, const char *heading)
{
    for (size_t i = 0; i < arrlenu(scanner->headings); i++)
        if (strcasecmp(scanner->headings[i], heading) == 0)
            return (int)i;
    return -1;
}

struct text_span csv_cell_text(struct text_span cell)
{
    bool is_guarded = cell.length && *cell.text == '\'' && text_looks_like_formula(cell.text, cell.length);
    return (struct text_span){cell.text + is_guarded, cell.length - is_guarded};
}

static bool reject_cell(const struct csv_scanner *scanner, int column, const char *problem, struct error *err)
{
    struct text_span cell = scanner->cells[column];
    return error_set(err, "row %" PRIu64 ": %s '%.*s' %s", scanner->line, scanner->headings[column],
                     (int)MIN(cell.length, SHOWN_LENGTH), cell.text, problem);
}

/* 1,234,567, with any one separator. In 12.000 the zeros might be decimals. */
static bool parse_groups(struct text_span cell, size_t whole, uint64_t *value)
{
    static const char *const separators[] = {",", ".", " ", "'", "\u00a0", "\u202f"};
    struct text_span rest = {cell.text + whole, cell.length - whole};
    size_t kind = 0, count = whole;
    while (kind < COUNT_OF(separators) && !span_starts_with(rest, separators[kind]))
        kind++;
    if (kind == COUNT_OF(separators) || !whole || whole > 3 || *cell.text == '0' || span_is(rest, ".000") ||
        span_is(rest, ",000"))
        return false;
    char digits[DECIMAL_ROOM];
    memcpy(digits, cell.text, whole);
    size_t step = strlen(separators[kind]) + 3;
    for (; rest.length >= step && span_starts_with(rest, separators[kind]) && count + 3 <= sizeof digits; count += 3) {
        memcpy(digits + count, rest.text + step - 3, 3);
        rest = (struct text_span){rest.text + step, rest.length - step};
    }
    for (size_t i = 0; i < count; i++)
        if (!is_digit(digits[i]))
            return false;
    return !rest.length && span_to_u64((struct text_span){digits, count}, value);
}

/* 12.0 is how tables with gaps print whole numbers. */
static bool parse_awkward_integer(const struct csv_scanner *scanner, int column, uint64_t *value, struct error *err)
{
    struct text_span cell = scanner->cells[column];
    size_t whole = 0, digits = 0;
    while (whole < cell.length && is_digit(cell.text[whole]))
        whole++;
    struct text_span rest = {cell.text + whole, cell.length - whole};
    bool has_zeros = span_is(rest, ".0") || span_is(rest, ".00") || span_is(rest, ",0") || span_is(rest, ",00");
    if (has_zeros && span_to_u64((struct text_span){cell.text, whole}, value))
        return true;
    if ((span_starts_with(cell, "0x") && span_to_u64(cell, value)) || parse_groups(cell, whole, value))
        return true;
    if (whole != 1 || !csv_mentions(rest, "e+"))
        return reject_cell(scanner, column, "is not a plain whole number", err);
    for (size_t i = 0; (cell.text[i] | 0x20) != 'e'; i++)
        digits += cell.text[i] != '.';
    char exact[DECIMAL_ROOM];
    return (span_to_u64(cell, value) && digits == (size_t)(format_u64(exact, *value) - exact)) ||
           reject_cell(scanner, column, "was rounded, as by a spreadsheet; use the original file", err);
}

bool csv_scanner_integer(const struct csv_scanner *scanner, int column, uint64_t *value, struct error *err)
{
    struct text_span cell = scanner->cells[column];
    uint64_t sum = 0;
    for (size_t i = 0; i < cell.length; i++) {
        unsigned digit = (unsigned)(cell.text[i] - '0');
        if (digit > 9)
            return parse_awkward_integer(scanner, column, value, err);
        sum = sum * 10 + digit;
    }
    *value = sum;
    return cell.length < 20 || span_to_u64(cell, value) || reject_cell(scanner, column, "is too large", err);
}

bool csv_scanner_real(const struct csv_scanner *scanner, int column, double *value, struct error *err)
{
    struct text_span cell = scanner->cells[column];
    char *text = xstrndup(cell.text, cell.length), *comma = strchr(text, ','), *end = text;
    if (comma && scanner->delimiter == ';')
        *comma = '.';
    *value = *text ? strtod(text, &end) : NAN;
    bool ok = !*end || reject_cell(scanner, column, "is not a plain number", err);
    free(text);
    return ok;
}
