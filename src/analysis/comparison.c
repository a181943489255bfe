#include "analysis/comparison.h"

#include "analysis/noise.h"
#include "base/key_sort.h"

#include <math.h>

/* The error of a median that comes from a distribution's buckets. */
#define MEDIAN_DEVIATION 0.004

/* The time of one name, or of all device work, in the runs of a side that have any. */
struct sums {
    struct run_total *plain, *steady; /* arrays */
    uint32_t *runs;                   /* array, like those */
    uint32_t *places;                 /* array, by run: an index plus one */
    double variance;                  /* of a lone run's total */
};

struct estimates {
    struct estimate plain[SIDE_COUNT], steady[SIDE_COUNT];
};

struct judge {
    struct comparison *comparison;
    const struct sides *sides;
    struct name_filter filter;
    struct side_row current; /* the first row of the name that is being summed */
    bool keeps_current;
    struct sums name[SIDE_COUNT], device[SIDE_COUNT];
};

/* That one kernel or rank takes longer than another is no noise, so the variance is summed row by row. */
static void sums_add(struct sums *sums, uint32_t run, const struct side_row *row)
{
    uint32_t *place = arrslot(sums->places, run);
    if (!*place) {
        arrput(sums->plain, (struct run_total){0});
        arrput(sums->steady, (struct run_total){0});
        arrput(sums->runs, run);
        *place = (uint32_t)arrlenu(sums->runs);
    }
    sums->plain[*place - 1].ns += row->ns;
    sums->plain[*place - 1].count += (double)row->count;
    sums->steady[*place - 1].ns += row->steady_ns;
    sums->variance += row->variance;
}

/* Empties the sums. */
static void sums_estimate(struct sums *sums, size_t run_count, struct estimate *plain, struct estimate *steady)
{
    if (run_count == 1) {
        *plain = estimate_from_total(arrlenu(sums->plain) ? *sums->plain : (struct run_total){0}, sums->variance);
        *steady = (struct estimate){0};
    } else {
        *plain = estimate_from_runs(sums->plain, run_count);
        *steady = estimate_from_runs(sums->steady, run_count);
        steady->variance += pow(MEDIAN_DEVIATION * steady->time_ns, 2);
    }
    for_each_in (run, sums->runs)
        sums->places[*run] = 0;
    arrclear(sums->plain);
    arrclear(sums->steady);
    arrclear(sums->runs);
    sums->variance = 0;
}

static void sums_free(struct sums *sums)
{
    arrfree(sums->plain);
    arrfree(sums->steady);
    arrfree(sums->runs);
    arrfree(sums->places);
}

/* The least change, in the direction of this one, at which no run of one side overlaps any of the other. */
static double change_that_parts_all_runs(const struct change *change, const struct estimates *estimates)
{
    const struct estimate *fast = &estimates->plain[change->rise_ns > 0 ? SIDE_BASE : SIDE_NEW];
    const struct estimate *slow = &estimates->plain[change->rise_ns > 0 ? SIDE_NEW : SIDE_BASE];
    return (fast->most_ns - fast->time_ns) + (slow->time_ns - slow->least_ns);
}

/* On a busy machine a few interrupted instances fake or drown a change in the totals, but hardly move the medians. So a
 * change that the medians hardly share must show in every run, and they decide where the totals leave room for what
 * they say. */
static void consult_medians(struct change *change, const struct estimates *estimates)
{
    const struct estimate *base = &estimates->steady[SIDE_BASE], *changed = &estimates->steady[SIDE_NEW];
    if (base->time_ns <= 0 || changed->time_ns <= 0)
        return;
    double scale = change->time_ns[SIDE_BASE] / base->time_ns;
    double rise_ns = scale * (changed->time_ns - base->time_ns), noise_ns = scale * noise_between(base, changed);
    if (2 * rise_ns * change->rise_ns < change->rise_ns * change->rise_ns)
        change->noise_ns = MAX(change->noise_ns, change_that_parts_all_runs(change, estimates));
    change->by_medians = fabs(change->rise_ns) <= change->noise_ns && fabs(rise_ns) > noise_ns &&
                         fabs(rise_ns - change->rise_ns) <= change->noise_ns;
    if (change->by_medians) {
        change->rise_ns = rise_ns;
        change->noise_ns = noise_ns;
    }
}

/* Empties the sums. */
static struct change judge_sums(const struct judge *judge, struct sums sums[SIDE_COUNT], const char *name,
                                enum domain domain)
{
    struct change change = {.name = name, .domain = (uint8_t)domain};
    struct estimates estimates;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        sums_estimate(&sums[side], judge->sides->sets[side].run_count, &estimates.plain[side], &estimates.steady[side]);
        change.time_ns[side] = estimates.plain[side].time_ns;
        change.count[side] = estimates.plain[side].count;
        change.occurs[side] = estimates.plain[side].occurs;
    }
    change.rise_ns = change.time_ns[SIDE_NEW] - change.time_ns[SIDE_BASE];
    change.noise_ns = noise_between(&estimates.plain[SIDE_BASE], &estimates.plain[SIDE_NEW]);
    consult_medians(&change, &estimates);
    if (change.occurs[SIDE_BASE] != change.occurs[SIDE_NEW])
        change.verdict = change.occurs[SIDE_NEW] ? VERDICT_NEW : VERDICT_GONE;
    else if (fabs(change.rise_ns) > change.noise_ns)
        change.verdict = change.rise_ns > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
    return change;
}

static void end_name(struct judge *judge)
{
    if (!judge->keeps_current)
        return;
    struct change change =
        judge_sums(judge, judge->name, sides_name_of(judge->sides, &judge->current), side_row_domain(&judge->current));
    if (change.time_ns[SIDE_BASE] + change.time_ns[SIDE_NEW] > 0)
        arrput(judge->comparison->changes, change);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        judge->comparison->totals_ns[change.domain][side] += change.time_ns[side];
}

static void take_row(void *context, const struct side_row *row)
{
    struct judge *judge = context;
    if (row->name != judge->current.name) {
        end_name(judge);
        judge->current = *row;
        judge->keeps_current = judge->filter.keeps(sides_name_of(judge->sides, row), judge->filter.context);
    }
    if (!judge->keeps_current)
        return;
    uint32_t run = judge->sides->sets[row->side].run_of[row->process];
    sums_add(&judge->name[row->side], run, row);
    if (side_row_domain(row) == DOMAIN_KERNEL || side_row_domain(row) == DOMAIN_COPY)
        sums_add(&judge->device[row->side], run, row);
}

double comparison_share(const struct comparison *comparison, const struct change *change)
{
    const double *totals_ns = comparison->totals_ns[change->domain];
    return change == &comparison->device_time ? 1
                                              : MAX(change->time_ns[SIDE_BASE] / MAX(totals_ns[SIDE_BASE], 1),
                                                    change->time_ns[SIDE_NEW] / MAX(totals_ns[SIDE_NEW], 1));
}

static void apply_limit(struct comparison *comparison, struct change *change)
{
    change->fails = comparison->limit_percent >= 0 && change->verdict == VERDICT_SLOWER &&
                    100 * comparison_share(comparison, change) >= LEAST_GUARDED_PERCENT &&
                    100 * change->rise_ns > comparison->limit_percent * change->time_ns[SIDE_BASE];
    comparison->failure_count += change->fails;
}

/* The keys are the changes' names. */
static int compare_names(const void *left, const void *right)
{
    return strcmp(map_as_pointer(((const struct heap_item *)left)->key),
                  map_as_pointer(((const struct heap_item *)right)->key));
}

/* Orders the changes of one domain. The bits of a double that is not negative are in the order of its value. */
static void order_domain(struct comparison *comparison, size_t first, size_t end)
{
    struct heap_item *items = NULL;
    for (size_t i = first; i < end; i++) {
        union {
            double size;
            uint64_t bits;
        } rise = {fabs(comparison->changes[i].rise_ns)};
        arrput(items, ((struct heap_item){~rise.bits, i}));
    }
    sort_by_key(items);
    for (size_t tied = 0, next = 0; tied < arrlenu(items); tied = next) {
        for (uint64_t key = items[tied].key; next < arrlenu(items) && items[next].key == key; next++)
            items[next].key = (uintptr_t)comparison->changes[items[next].value].name;
        qsort(items + tied, next - tied, sizeof *items, compare_names);
    }
    for_each_in (item, items)
        arrput(comparison->order, *item);
    arrfree(items);
}

bool comparison_make(struct comparison *comparison, struct sides *sides, struct name_filter filter,
                     double limit_percent, struct error *err)
{
    *comparison = (struct comparison){.limit_percent = limit_percent};
    struct judge judge = {.comparison = comparison, .sides = sides, .filter = filter, .current.name = UINT64_MAX};
    bool ok = sides_replay(sides, take_row, &judge, err);
    end_name(&judge);
    comparison->device_time = judge_sums(&judge, judge.device, "Total device time", DOMAIN_KERNEL);
    apply_limit(comparison, &comparison->device_time);
    for (size_t first = 0, end = 0; first < arrlenu(comparison->changes); first = end) {
        for (;
             end < arrlenu(comparison->changes) && comparison->changes[end].domain == comparison->changes[first].domain;
             end++)
            apply_limit(comparison, &comparison->changes[end]);
        order_domain(comparison, first, end);
    }
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        sums_free(&judge.name[side]);
        sums_free(&judge.device[side]);
    }
    return ok;
}

void comparison_free(struct comparison *comparison)
{
    arrfree(comparison->changes);
    arrfree(comparison->order);
}
