#include "analysis/statistics_state.h"

struct statistics *statistics_open(const struct statistics_options *options)
{
    struct statistics *statistics = xmalloc(sizeof *statistics);
    *statistics = (struct statistics){.options = *options, .lock = PTHREAD_MUTEX_INITIALIZER};
    string_pool_init(&statistics->strings);
    return statistics;
}

void statistics_close(struct statistics *statistics)
{
    if (!statistics)
        return;
    string_pool_free(&statistics->strings);
    table_free(&statistics->processes);
    name_totals_free(&statistics->rows);
    for_each_in (section, statistics->sections)
        arrfree(section->rows);
    arrfree(statistics->sections);
    arrfree(statistics->categories);
    map_free(&statistics->known_categories);
    map_free(&statistics->open_sections);
    free(statistics);
}

static const char *kept_text(const struct statistics *statistics, string_id id)
{
    return string_pool_get(&statistics->strings, id)->text;
}

/* The rows that follow are its own. */
static void add_process(struct statistics *statistics, struct statistic_process added, const char *hostname)
{
    added.hostname = kept_text(statistics, string_pool_add_text(&statistics->strings, hostname));
    added.number = statistics->processes.count;
    statistics->latest_process =
        table_at(&statistics->processes, table_add(&statistics->processes, &added, sizeof added), sizeof added);
    map_free(&statistics->open_sections);
    name_totals_start_afresh(&statistics->rows);
}

static uint32_t find_section(struct statistics *statistics, const char *category, enum domain domain)
{
    string_id name = string_pool_add_text(&statistics->strings, category);
    uint64_t key = map_key_pair(name, domain), number = map_get(&statistics->open_sections, key);
    if (number)
        return (uint32_t)number - 1;
    struct section section = {
        {.name = kept_text(statistics, name), .domain = domain}, statistics->latest_process, NULL};
    if (!map_get(&statistics->known_categories, key))
        arrput(statistics->categories, section.category);
    arrput(statistics->sections, section);
    map_put(&statistics->known_categories, key, 1);
    map_put(&statistics->open_sections, key, arrlenu(statistics->sections));
    return (uint32_t)arrlenu(statistics->sections) - 1;
}

static void keep_row(struct statistics *statistics, const struct process_row *row, uint32_t section)
{
    string_id name = !row->name ? string_pool_add_text(&statistics->strings, row->label)
                     : statistics->options.borrows_names
                         ? string_pool_borrow(&statistics->strings, row->name)
                         : string_pool_add(&statistics->strings, row->label, row->name->length);
    size_t count = arrlenu(statistics->rows.entries);
    name_totals_merge(&statistics->rows, section, name, row->site_offset, &row->sums);
    if (arrlenu(statistics->rows.entries) > count)
        arrput(statistics->sections[section].rows, (uint32_t)count);
}

/* The lock is taken only at the end of a process. */
struct gatherer {
    struct sink sink;
    struct statistics *statistics, *sharer;
    struct process_totals totals;
};

static bool gather(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    (void)err;
    process_totals_add(&((struct gatherer *)sink)->totals, process, batch);
    return true;
}

static void keep_totals(struct statistics *statistics, struct process_totals *totals, const struct process *process)
{
    enum { LOOK_AHEAD = 8 };
    struct map sections = {0}; /* by category and domain, plus one */
    pthread_mutex_lock(&statistics->lock);
    if (statistics->options.by_process)
        add_process(statistics, (struct statistic_process){.pid = process->pid, .rank = process->rank},
                    trace_text(totals->trace, process->host.hostname));
    for (size_t i = 0, count = process_totals_count(totals); i < count; i++) {
        const struct string *coming = i + LOOK_AHEAD < count ? process_totals_name(totals, i + LOOK_AHEAD) : NULL;
        if (coming)
            string_pool_expect(&statistics->strings, coming);
        struct process_row row = process_totals_row(totals, i);
        uint64_t key = map_key_pair(row.category, row.domain);
        if (!map_get(&sections, key))
            map_put(&sections, key,
                    1 + find_section(statistics, trace_category(totals->trace, row.category)->name, row.domain));
        keep_row(statistics, &row, (uint32_t)map_get(&sections, key) - 1);
    }
    pthread_mutex_unlock(&statistics->lock);
    map_free(&sections);
}

static bool hand_over(struct sink *sink, const struct process *process, struct error *err)
{
    (void)err;
    struct gatherer *gatherer = (struct gatherer *)sink;
    keep_totals(gatherer->statistics, &gatherer->totals, process);
    if (gatherer->sharer)
        keep_totals(gatherer->sharer, &gatherer->totals, process);
    process_totals_clear(&gatherer->totals);
    return true;
}

static void close_gatherer(struct sink *sink)
{
    process_totals_free(&((struct gatherer *)sink)->totals);
    free(sink);
}

struct sink *statistics_sink(struct statistics *statistics, const struct trace *trace)
{
    static const struct sink_ops ops = {.write = gather, .end_process = hand_over, .close = close_gatherer};
    struct gatherer *gatherer = xmalloc(sizeof *gatherer);
    *gatherer =
        (struct gatherer){{&ops, 0}, statistics, NULL, {.trace = trace, .options = statistics->options.grouping}};
    return &gatherer->sink;
}

void statistics_share_sink(struct statistics *statistics, struct sink *sink)
{
    ((struct gatherer *)sink)->sharer = statistics;
}

static void pack_rows(struct buffer *message, const struct statistics *statistics)
{
    const struct statistic_process *process = NULL;
    for_each_in (entry, statistics->rows.entries) {
        const struct section *section = &statistics->sections[entry->group];
        struct process_row row = {.sums = name_totals_sums(&statistics->rows, entry),
                                  .site_offset = entry->site,
                                  .domain = section->category.domain};
        pack_number(message, section->process != process);
        if (section->process != process) {
            process = section->process;
            pack_value(message, *process);
            pack_text(message, process->hostname);
        }
        pack_value(message, row);
        pack_text(message, kept_text(statistics, entry->name));
        pack_text(message, section->category.name);
    }
}

static void unpack_rows(struct statistics *statistics, const struct buffer *message)
{
    for (const char *at = message->data; at < message->data + message->length;) {
        if (unpack_number(&at)) {
            struct statistic_process theirs;
            unpack_value(&at, theirs);
            add_process(statistics, theirs, unpack_text(&at));
        }
        struct process_row row;
        unpack_value(&at, row);
        row.label = unpack_text(&at);
        keep_row(statistics, &row, find_section(statistics, unpack_text(&at), row.domain));
    }
}

void statistics_gather(struct statistics *statistics, const struct team *team)
{
    struct buffer message = {0};
    if (team->rank) {
        pack_rows(&message, statistics);
        team->send(team, 0, &message);
    }
    for (uint32_t member = 1; !team->rank && member < team->size; member++) {
        team->receive(team, member, &message);
        unpack_rows(statistics, &message);
    }
    buffer_free(&message);
}

const struct category *statistics_categories(const struct statistics *statistics)
{
    return statistics->categories;
}
