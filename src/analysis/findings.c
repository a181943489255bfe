#include "analysis/findings.h"

#include "base/amount.h"
#include "base/terminal.h"
#include "base/time_unit.h"
#include "model/names.h"

#include <stdarg.h>

enum { SMALLEST_COST_NS = 1000000, NAME_WIDTH = 44, SMALLEST_SHARE_PERCENT = 5 };

bool study_matters(const struct study *study, uint64_t ns, unsigned times)
{
    return ns >= SMALLEST_COST_NS && (double)ns >= times * study->threshold * (double)study->analysis->run_ns;
}

struct finding *finding_add(struct study *study, const char *kind, uint64_t cost_ns, const char *title,
                            const char *advice)
{
    struct finding finding = {.kind = kind, .title = xstrdup(title), .cost_ns = cost_ns, .advice = advice};
    arrput(study->analysis->findings, finding);
    return &arrlast(study->analysis->findings);
}

void finding_say(struct finding *finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    arrput(finding->evidence, xvasprintf(format, arguments));
    va_end(arguments);
}

const char *phrase(struct study *study, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    arrput(study->phrases, xvasprintf(format, arguments));
    va_end(arguments);
    return arrlast(study->phrases);
}

const char *phrase_take(struct study *study, struct buffer *text)
{
    while (text->length && text->data[text->length - 1] == ' ')
        text->length--;
    arrput(study->phrases, buffer_take(text));
    return arrlast(study->phrases);
}

const char *phrase_time(struct study *study, uint64_t ns)
{
    struct buffer text = {0};
    time_put_rounded(&text, (double)ns, UNIT_AUTOMATIC);
    return phrase_take(study, &text);
}

const char *phrase_moment(struct study *study, uint64_t time_ns)
{
    struct buffer text = {0};
    uint64_t ns = time_ns - MIN(time_ns, study->analysis->first_ns);
    time_put_rounded(&text, (double)ns, ns < 1000000000 ? UNIT_MSEC : UNIT_SEC);
    return phrase(study, "%s into the trace", phrase_take(study, &text));
}

const char *phrase_count(struct study *study, uint64_t count, const char *singular, const char *plural)
{
    struct buffer text = {0};
    amount_put_count(&text, count);
    buffer_printf(&text, " %s", count == 1 ? singular : plural);
    return phrase_take(study, &text);
}

const char *phrase_bytes(struct study *study, double bytes)
{
    struct buffer text = {0};
    amount_put_bytes(&text, bytes);
    return phrase_take(study, &text);
}

const char *phrase_name(struct study *study, string_id name, uint32_t site)
{
    const struct trace *trace = study->analysis->trace;
    struct buffer text = {0}, place = {0};
    size_t length = trace_string(trace, name)->length;
    const char *spelling = trace_text(trace, name);
    if (length > NAME_WIDTH && spelling[length - 1] == ')')
        spelling = symbol_truncate(spelling, &length);
    text_put_fitted(&text, spelling, length, NAME_WIDTH);
    if (site) {
        site_put_label(&place, trace, site);
        buffer_put_text(&text, name ? " at " : "");
        text_put_fitted(&text, buffer_text(&place), place.length, (size_t)2 * NAME_WIDTH);
        buffer_free(&place);
    }
    return phrase_take(study, &text);
}

const char *phrase_row(struct study *study, uint32_t row)
{
    return row ? phrase_name(study, study->profile.rows[row].name, study->profile.rows[row].site) : "untraced code";
}

const char *name_row(struct study *study, uint64_t key)
{
    uint32_t row = (uint32_t)key, site = (uint32_t)(key >> 32);
    return site ? phrase_name(study, study->profile.rows[row].name, site) : phrase_row(study, row);
}

const char *phrase_process(struct study *study, uint32_t process)
{
    struct buffer text = {0};
    analysis_put_process(&text, trace_process(study->analysis->trace, process));
    return phrase_take(study, &text);
}

void shares_offer(struct shares *shares, uint64_t key, uint64_t ns)
{
    struct share share = {key, ns};
    shares->total_ns += ns;
    for (size_t i = 0; i < SHARES_KEPT; i++) {
        if (share.ns > shares->largest[i].ns) {
            struct share displaced = shares->largest[i];
            shares->largest[i] = share;
            share = displaced;
        }
    }
}

struct shares shares_of_map(const struct map *ns_by_key)
{
    struct shares shares = {0};
    for (size_t i = 0; i < ns_by_key->capacity; i++)
        shares_offer(&shares, ns_by_key->entries[i].key, ns_by_key->entries[i].value);
    return shares;
}

const char *phrase_shares(struct study *study, const struct shares *shares, share_namer *name)
{
    if (percent_of(shares->largest->ns, shares->total_ns) >= 99.5)
        return name(study, shares->largest->key);
    size_t count = 1;
    while (count < SHARES_KEPT && percent_of(shares->largest[count].ns, shares->total_ns) >= SMALLEST_SHARE_PERCENT)
        count++;
    struct buffer text = {0};
    for (size_t i = 0; i < count; i++)
        buffer_printf(&text, "%s%s (%.0f%%)",
                      !i              ? ""
                      : i + 1 < count ? ", "
                                      : " and ",
                      name(study, shares->largest[i].key), percent_of(shares->largest[i].ns, shares->total_ns));
    return phrase_take(study, &text);
}

static int compare_costs(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    return a->cost_ns != b->cost_ns ? (a->cost_ns > b->cost_ns ? -1 : 1) : strcmp(a->title, b->title);
}

void findings_draw(struct study *study)
{
    find_endings(study);
    find_late_ranks(study);
    find_imbalance(study);
    find_device_losses(study);
    arrsort(study->analysis->findings, compare_costs);
    array_free_strings(study->phrases);
    study->phrases = NULL;
}

void findings_free(struct finding *findings)
{
    for_each_in (finding, findings) {
        free(finding->title);
        array_free_strings(finding->evidence);
    }
    arrfree(findings);
}
