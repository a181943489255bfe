#include "report/comparison_tables.h"

#include "base/amount.h"
#include "base/array.h"
#include "base/escape.h"
#include "base/time_unit.h"
#include "report/domain_titles.h"
#include "report/table_writer.h"

#include <math.h>

enum { MOST_ROWS_SHOWN = 15 };

static const char *const side_names[SIDE_COUNT] = {"base", "new"};
static const char *const verdict_names[VERDICT_COUNT] = {"same", "slower", "faster", "new", "gone"};

static bool has_percentages(const struct change *change)
{
    return change->time_ns[SIDE_BASE] > 0 && change->occurs[SIDE_NEW];
}

static double percent_of_base(const struct change *change, double ns)
{
    return 100 * ns / change->time_ns[SIDE_BASE];
}

enum { COLUMN_VERDICT, COLUMN_NAME, COLUMN_BASE, COLUMN_NEW, COLUMN_CHANGE, COLUMN_NOISE, COLUMN_CALLS, COLUMN_COUNT };

static void spell_percent(struct buffer *text, const struct change *change, double ns)
{
    buffer_put_fixed(text, percent_of_base(change, ns), 1);
    buffer_put_char(text, '%');
}

static void spell_numbers(struct buffer texts[COLUMN_COUNT], const struct change *change)
{
    for (size_t side = 0; side < SIDE_COUNT; side++)
        if (change->occurs[side])
            time_put_rounded(&texts[COLUMN_BASE + side], change->time_ns[side], UNIT_AUTOMATIC);
    if (has_percentages(change)) {
        buffer_put(&texts[COLUMN_CHANGE], "~", change->by_medians);
        buffer_put(&texts[COLUMN_CHANGE], "+", change->rise_ns >= 0);
        spell_percent(&texts[COLUMN_CHANGE], change, change->rise_ns);
        spell_percent(&texts[COLUMN_NOISE], change, change->noise_ns);
    }
    uint64_t before = (uint64_t)llround(change->count[SIDE_BASE]);
    uint64_t after = (uint64_t)llround(change->count[SIDE_NEW]);
    amount_put_count(&texts[COLUMN_CALLS], before);
    if (after != before) {
        buffer_put_text(&texts[COLUMN_CALLS], " -> ");
        amount_put_count(&texts[COLUMN_CALLS], after);
    }
}

static void put_console_row(struct table_writer *writer, struct buffer texts[COLUMN_COUNT], const struct change *change)
{
    struct cell cells[COLUMN_COUNT] = {cell_of(change->fails ? "SLOWER" : verdict_names[change->verdict]),
                                       cell_of(change->name)};
    spell_numbers(texts, change);
    for (size_t i = COLUMN_BASE; i < COLUMN_COUNT; i++) {
        cells[i] = (struct cell){.type = CELL_NUMBER, .text = buffer_text(&texts[i]), .length = texts[i].length};
        texts[i].length = 0;
    }
    table_writer_row(writer, cells);
}

/* Returns how many have changed. */
static size_t put_console_title(struct buffer *out, const char *title, const struct change *changes, size_t count)
{
    size_t verdicts[VERDICT_COUNT] = {0};
    for (size_t i = 0; i < count; i++)
        verdicts[changes[i].verdict]++;
    buffer_printf(out, "\n%s:", title);
    for (size_t i = 1, said = 0; i <= VERDICT_COUNT; i++)
        if (verdicts[i % VERDICT_COUNT])
            buffer_printf(out, "%s %zu %s", said++ ? "," : "", verdicts[i % VERDICT_COUNT],
                          i == VERDICT_COUNT ? "within noise" : verdict_names[i]);
    buffer_put_char(out, '\n');
    return count - verdicts[VERDICT_SAME];
}

/* Of the changes from `first` to before `end`. */
static void put_console_table(struct buffer *out, const char *title, const struct comparison *comparison, size_t first,
                              size_t end, bool shows_all)
{
    static const struct column columns[COLUMN_COUNT] = {{.name = "Verdict"},
                                                        {.name = "Name"},
                                                        {.name = "Base"},
                                                        {.name = "New"},
                                                        {.name = "Change"},
                                                        {.name = "Noise"},
                                                        {.name = "Calls", .optional = true}};
    size_t changed = put_console_title(out, title, comparison->changes + first, end - first), shown = 0;
    if (!shows_all && !changed)
        return;
    struct table_writer *writer = table_writer_open(out, TABLE_CONSOLE, columns, COLUMN_COUNT);
    struct buffer texts[COLUMN_COUNT] = {0};
    for (size_t i = first; i < end; i++) {
        const struct change *change = comparison_at(comparison, i);
        if (shows_all || change->fails || (change->verdict != VERDICT_SAME && shown < MOST_ROWS_SHOWN)) {
            put_console_row(writer, texts, change);
            shown++;
        }
    }
    table_writer_close(writer);
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        buffer_free(&texts[i]);
    if (shown < changed)
        buffer_printf(out, "and %zu smaller changes, which --all shows\n", changed - shown);
}

static void put_console_side(struct buffer *out, const char *name, const struct run_set *set)
{
    buffer_printf(out, "%-5s", name);
    escape_terminal(out, set->path, strlen(set->path));
    buffer_printf(out, ": %zu run%s", set->run_count, set->run_count == 1 ? "" : "s");
    if (arrlenu(set->run_of) > set->run_count)
        buffer_printf(out, ", %zu processes", arrlenu(set->run_of));
    buffer_put_char(out, '\n');
}

/* Device work first, then the user's own ranges, then the calls. */
static size_t domain_priority(enum domain domain)
{
    return domain == DOMAIN_KERNEL ? 0 : domain == DOMAIN_COPY ? 1 : domain == DOMAIN_MARKER ? 2 : 3;
}

void comparison_put_console(struct buffer *out, const struct comparison *comparison,
                            const struct run_set sides[SIDE_COUNT], bool shows_all)
{
    for (size_t side = 0; side < SIDE_COUNT; side++)
        put_console_side(out, side_names[side], &sides[side]);
    if (sides[SIDE_BASE].run_count == 1 && sides[SIDE_NEW].run_count == 1)
        buffer_put_text(out, "One run a side shows only the noise within a run; a folder of five shows the rest.\n");
    struct change device_time = comparison->device_time;
    if (change_occurs(&device_time))
        put_console_table(out, "Device", &(struct comparison){.changes = &device_time, .order = &(struct heap_item){0}},
                          0, 1, true);
    const struct change *changes = comparison->changes;
    for (size_t priority = 0; priority <= domain_priority(DOMAIN_OTHER); priority++) {
        for (size_t first = 0, end = 0; first < arrlenu(changes); first = end) {
            while (end < arrlenu(changes) && changes[end].domain == changes[first].domain)
                end++;
            if (domain_priority(changes[first].domain) == priority)
                put_console_table(out, domain_title(changes[first].domain), comparison, first, end, shows_all);
        }
    }
    bool uses_medians = comparison->device_time.by_medians;
    for_each_in (change, changes)
        uses_medians |= change->by_medians;
    if (uses_medians)
        buffer_put_text(out, "\n~ by the median instance, as the totals are too noisy to tell\n");
    if (comparison->limit_percent >= 0 && !comparison->failure_count)
        buffer_printf(out, "\nPassed: nothing that matters slowed by more than %g%% and more than its noise.\n",
                      comparison->limit_percent);
}

/* `start` is the JSON before it. */
static void put_json_word(struct buffer *out, const char *start, const char *word)
{
    buffer_put_text(out, start);
    buffer_put_text(out, word);
}

static void put_json_number(struct buffer *out, const char *start, double value, int decimals)
{
    buffer_put_text(out, start);
    buffer_put_fixed(out, value, decimals);
}

static void put_json_percent(struct buffer *out, const char *start, const struct change *change, double ns)
{
    if (has_percentages(change))
        put_json_number(out, start, percent_of_base(change, ns), 3);
    else
        put_json_word(out, start, "null");
}

static void put_json_row(struct buffer *out, const char *table, const struct comparison *comparison,
                         const struct change *change)
{
    put_json_word(out, "{\"table\":\"", table);
    buffer_put_text(out, "\",\"name\":");
    escape_json(out, change->name, strlen(change->name));
    put_json_word(out, ",\"verdict\":\"", verdict_names[change->verdict]);
    put_json_word(out, "\",\"fails\":", change->fails ? "true" : "false");
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        put_json_word(out, ",\"", side_names[side]);
        put_json_number(out, "_ns\":", change->time_ns[side], 0);
        put_json_word(out, ",\"", side_names[side]);
        buffer_put_text(out, "_count\":");
        buffer_put_double(out, change->count[side]);
    }
    put_json_number(out, ",\"noise_ns\":", change->noise_ns, 0);
    put_json_number(out, ",\"share_percent\":", 100 * comparison_share(comparison, change), 3);
    put_json_word(out, ",\"basis\":", change->by_medians ? "\"median\"" : "\"total\"");
    put_json_percent(out, ",\"change_percent\":", change, change->rise_ns);
    put_json_percent(out, ",\"noise_percent\":", change, change->noise_ns);
    buffer_put_char(out, '}');
}

void comparison_put_json(struct buffer *out, const struct comparison *comparison,
                         const struct run_set sides[SIDE_COUNT])
{
    buffer_printf(out, "{\"failed\":%s", comparison->failure_count ? "true" : "false");
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        buffer_printf(out, ",\n\"%s\":{\"path\":", side_names[side]);
        escape_json(out, sides[side].path, strlen(sides[side].path));
        buffer_printf(out, ",\"runs\":%zu,\"processes\":%zu}", sides[side].run_count, arrlenu(sides[side].run_of));
    }
    buffer_put_text(out, ",\n\"device_time\":");
    if (change_occurs(&comparison->device_time))
        put_json_row(out, "DEVICE", comparison, &comparison->device_time);
    else
        buffer_put_text(out, "null");
    buffer_put_text(out, ",\n\"rows\":[");
    for (size_t i = 0; i < arrlenu(comparison->changes); i++) {
        buffer_put_text(out, i ? ",\n" : "\n");
        const struct change *change = comparison_at(comparison, i);
        put_json_row(out, domain_names[change->domain].name, comparison, change);
    }
    buffer_put_text(out, "\n]}\n");
}
