#include "report/run_summary.h"

#include "base/array.h"
#include "base/terminal.h"
#include "report/regex.h"
#include "report/statistics_table.h"

struct run_summary {
    struct statistics *statistics;
    bool overall, per_domain;
    unsigned *groups; /* array of sets of domains */
    enum time_unit unit;
};

static bool find_matching_domains(const char *pattern, unsigned *domains, struct error *err)
{
    pcre2_code *regex = regex_compile(pattern, PCRE2_ANCHORED | PCRE2_ENDANCHORED, err);
    if (!regex)
        return false;
    bool ok = true, is_found;
    for (unsigned domain = 0; ok && domain < DOMAIN_COUNT; domain++) {
        ok = regex_find(regex, domain_names[domain].name, &is_found, err);
        *domains |= (unsigned)is_found << domain;
    }
    pcre2_code_free(regex);
    return ok;
}

bool run_summary_check_group(const char *pattern, struct error *err)
{
    return find_matching_domains(pattern, &(unsigned){0}, err);
}

struct run_summary *run_summary_open(const struct run_summary_options *options, struct error *err)
{
    struct run_summary *summary = xmalloc(sizeof *summary);
    *summary = (struct run_summary){
        .statistics = statistics_open(&(struct statistics_options){.grouping.kernel_rename = options->kernel_rename}),
        .overall = options->overall,
        .per_domain = options->per_domain,
        .unit = options->unit};
    for (size_t i = 0; i < options->group_count; i++) {
        if (!find_matching_domains(options->groups[i], arrslot(summary->groups, i), err)) {
            run_summary_close(summary);
            return NULL;
        }
    }
    return summary;
}

struct sink *run_summary_sink(struct run_summary *summary, const struct trace *trace)
{
    return statistics_sink(summary->statistics, trace);
}

void run_summary_share_sink(struct run_summary *summary, struct sink *sink)
{
    statistics_share_sink(summary->statistics, sink);
}

static unsigned domains_with_records(const struct statistics *statistics)
{
    unsigned domains = 0;
    const struct category *categories = statistics_categories(statistics);
    for (size_t i = 0; i < arrlenu(categories); i++)
        domains |= 1U << categories[i].domain;
    return domains;
}

/* Every domain in the set has records. */
static void print_table(const struct run_summary *summary, struct buffer *out, unsigned domains, bool names_domains)
{
    if (!domains)
        return;
    struct buffer title = {0};
    for (unsigned domain = 0; names_domains && domain < DOMAIN_COUNT; domain++)
        if (domains >> domain & 1)
            buffer_printf(&title, "%s%s", title.length ? " + " : "", domain_names[domain].name);
    struct statistic_list rows = statistic_list_of_domains(summary->statistics, domains);
    if (terminal_width(out)) {
        buffer_printf(out, "\n%s SUMMARY:\n", buffer_text(&title));
        statistics_put_for_terminal(out, &rows, summary->unit);
    } else {
        statistics_put_rocprofv3(out, buffer_text(&title), &rows, summary->unit);
    }
    statistic_list_free(&rows);
    buffer_free(&title);
}

void run_summary_print(struct run_summary *summary, struct buffer *out)
{
    unsigned present = domains_with_records(summary->statistics);
    for (unsigned domain = 0; summary->per_domain && domain < DOMAIN_COUNT; domain++)
        print_table(summary, out, present & 1U << domain, true);
    for (size_t i = 0; i < arrlenu(summary->groups); i++)
        print_table(summary, out, present & summary->groups[i], true);
    if (!summary->overall || !present)
        return;
    if (!terminal_width(out)) {
        print_table(summary, out, present, false);
        return;
    }
    buffer_put_text(out, "\nSUMMARY:\n");
    if (!statistics_put_overview(out, summary->statistics, summary->unit))
        buffer_put_text(out, "\nFor every row: -D, or `weft summary` on the trace.\n");
    buffer_put_char(out, '\n');
}

void run_summary_close(struct run_summary *summary)
{
    if (!summary)
        return;
    statistics_close(summary->statistics);
    arrfree(summary->groups);
    free(summary);
}
