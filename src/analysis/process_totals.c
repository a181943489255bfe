#include "analysis/process_totals.h"

/* A group of totals is a category, a domain above it, and a bit that says that the name is an allocation's type. */
enum { DOMAIN_SHIFT = 16, NAMED_BY_TYPE = 1 << 24 };

static string_id name_of(const struct grouping_options *options, const struct process *process,
                         const struct record *record)
{
    const struct kernel *kernel = (const struct kernel *)record;
    if (record->kind != RECORD_KERNEL || options->kernel_naming == KERNEL_NAMES_DEMANGLED ||
        (options->kernel_rename && kernel->range_name))
        return record_shown_name(record, options->kernel_rename);
    const struct kernel_symbol *symbol = process_symbol(process, kernel->symbol);
    return options->kernel_naming == KERNEL_NAMES_MANGLED ? symbol->raw_name : symbol->truncated_name;
}

/* The entry has just counted `ns`, and may have got its sums with that. */
static void add_to_distribution(struct process_totals *totals, const struct name_total *entry, uint64_t ns)
{
    struct distribution *distribution = arrslot(totals->distributions, entry->sums - 1);
    if (!distribution->durations.count && totals->totals.sums[entry->sums - 1].durations.count > 1)
        distribution_add(distribution, entry->first_ns);
    distribution_add(distribution, ns);
}

void process_totals_add(struct process_totals *totals, const struct process *process, struct batch batch)
{
    const struct grouping_options *options = &totals->options;
    for_each_event (record, batch) {
        enum domain domain = trace_domain(totals->trace, record);
        uint32_t group = (uint32_t)domain << DOMAIN_SHIFT | (totals->for_comparing ? 0 : record->category);
        const struct name_total *entry = NULL;
        if (options->as_rocpd && record->kind == RECORD_ALLOCATION)
            entry = name_totals_add(&totals->totals, record, group | NAMED_BY_TYPE,
                                    ((const struct allocation *)record)->type);
        else if (!options->as_rocpd || domain != DOMAIN_MARKER || (record->flags & RECORD_HAS_MESSAGE))
            entry = name_totals_add(&totals->totals, record, group, name_of(options, process, record));
        if (totals->for_comparing && entry && entry->sums)
            add_to_distribution(totals, entry, record->end_ns - record->start_ns);
    }
}

const struct string *process_totals_name(const struct process_totals *totals, size_t index)
{
    const struct name_total *entry = &totals->totals.entries[index];
    return entry->group & NAMED_BY_TYPE || entry->site ? NULL : trace_string(totals->trace, entry->name);
}

struct process_row process_totals_row(struct process_totals *totals, size_t index)
{
    static const char *const type_names[] = {[ALLOCATION_ALLOC] = "ALLOC",
                                             [ALLOCATION_FREE] = "FREE",
                                             [ALLOCATION_REALLOC] = "REALLOC",
                                             [ALLOCATION_RECLAIM] = "RECLAIM"};
    const struct name_total *entry = &totals->totals.entries[index];
    struct process_row row = {.sums = name_totals_sums(&totals->totals, entry),
                              .median_ns = entry->first_ns,
                              .domain = (uint8_t)(entry->group >> DOMAIN_SHIFT),
                              .category = (category_id)entry->group};
    if (totals->for_comparing && entry->sums)
        row.median_ns = distribution_percentile(&totals->distributions[entry->sums - 1], 50);
    if (entry->group & NAMED_BY_TYPE) {
        row.label = type_names[entry->name];
    } else if (entry->site) {
        totals->label.length = 0;
        row.site_offset = (uint32_t)name_totals_put_label(&totals->label, totals->trace, entry);
        row.label = buffer_text(&totals->label);
    } else {
        row.name = trace_string(totals->trace, entry->name);
        row.label = row.name->text;
    }
    return row;
}

static void free_distributions(struct process_totals *totals)
{
    for_each_in (distribution, totals->distributions)
        distribution_free(distribution);
    arrfree(totals->distributions);
}

void process_totals_clear(struct process_totals *totals)
{
    name_totals_clear(&totals->totals);
    free_distributions(totals);
}

void process_totals_free(struct process_totals *totals)
{
    name_totals_free(&totals->totals);
    free_distributions(totals);
    buffer_free(&totals->label);
}
