/* Yuen's test on trimmed means: unlike a plain t-test, it is neither fooled nor blinded by one disturbed run in five.
 */
#include "analysis/noise.h"

#include "base/array.h"

#include <math.h>

enum { TRIMMED_ONE_IN = 5 };

/* One run cannot show how runs differ, nor one instance how instances do. These deviations stand in. */
#define ASSUMED_RUN_DEVIATION 0.01
#define ASSUMED_INSTANCE_DEVIATION 0.03

/* Nor can it show what does not shrink with the work: a first call's page faults, and a cache miss in each. */
enum { ASSUMED_START_NS = 5000, ASSUMED_NS_PER_INSTANCE = 20 };

static int compare_totals(const void *left, const void *right)
{
    const struct run_total *a = left, *b = right;
    return a->ns != b->ns ? (a->ns < b->ns ? -1 : 1) : (a->count > b->count) - (a->count < b->count);
}

struct estimate estimate_from_total(struct run_total run, double variance)
{
    double assumed_ns = run.ns * (run.count > 1 ? ASSUMED_RUN_DEVIATION : ASSUMED_INSTANCE_DEVIATION);
    double fixed_ns = run.count > 0 ? ASSUMED_START_NS + ASSUMED_NS_PER_INSTANCE * run.count : 0;
    return (struct estimate){.time_ns = run.ns,
                             .count = run.count,
                             .variance = variance + assumed_ns * assumed_ns + fixed_ns * fixed_ns,
                             .freedom = MAX(run.count - 1, 0),
                             .run_count = 1,
                             .occurs = run.count > 0};
}

/* Among `count` runs, of which those that the array lacks come first. */
static double total_at(const struct run_total *sorted, size_t count, size_t place)
{
    size_t absent = count - arrlenu(sorted);
    return place < absent ? 0 : sorted[place - absent].ns;
}

/* The same with the trimmed runs moved in to the nearest that is kept. */
static double winsorised(const struct run_total *sorted, size_t count, size_t place)
{
    size_t trimmed = count / TRIMMED_ONE_IN;
    return total_at(sorted, count, MIN(MAX(place, trimmed), count - 1 - trimmed));
}

/* The runs that lack the total are all alike, and are taken at once: they may be a thousand for each of many names. */
struct estimate estimate_from_runs(struct run_total *runs, size_t run_count)
{
    arrsort(runs, compare_totals);
    size_t trimmed = run_count / TRIMMED_ONE_IN, absent = run_count - arrlenu(runs);
    double kept = (double)(run_count - 2 * trimmed), lowest = winsorised(runs, run_count, 0);
    struct estimate estimate = {.least_ns = total_at(runs, run_count, 0),
                                .most_ns = total_at(runs, run_count, run_count - 1),
                                .freedom = kept - 1,
                                .run_count = run_count,
                                .occurs = absent < run_count};
    for (size_t i = MAX(trimmed, absent); i < run_count - trimmed; i++) {
        estimate.time_ns += runs[i - absent].ns;
        estimate.count += runs[i - absent].count;
    }
    double centre = (double)absent * lowest;
    for (size_t i = absent; i < run_count; i++)
        centre += winsorised(runs, run_count, i);
    centre /= (double)run_count;
    double squares = (double)absent * pow(lowest - centre, 2);
    for (size_t i = absent; i < run_count; i++)
        squares += pow(winsorised(runs, run_count, i) - centre, 2);
    estimate.time_ns /= kept;
    estimate.count /= kept;
    estimate.variance = squares / (kept * (kept - 1));
    return estimate;
}

/* The 99th percentile of Student's t; past the table, by the Cornish-Fisher series. */
static double critical_value(double freedom)
{
    static const double table[] = {2.326, 31.82, 6.965, 4.541, 3.747, 3.365, 3.143, 2.998, 2.896, 2.821};
    size_t whole = (size_t)freedom;
    return whole < COUNT_OF(table) ? table[whole] : table[0] + 3.729 / freedom + 5.72 / (freedom * freedom);
}

/* A lone run is taken to vary at least as much as one of the other side's. */
static double noise_of_one_against_several(const struct estimate *one, const struct estimate *several)
{
    double variance_of_a_run = several->variance * (several->freedom + 1);
    return critical_value(MAX(several->freedom, 2)) * sqrt(several->variance + MAX(one->variance, variance_of_a_run));
}

double noise_between(const struct estimate *base, const struct estimate *changed)
{
    if ((base->run_count == 1) != (changed->run_count == 1))
        return base->run_count == 1 ? noise_of_one_against_several(base, changed)
                                    : noise_of_one_against_several(changed, base);
    double freedom = base->freedom + changed->freedom;
    return critical_value(freedom == 1 ? 2 : freedom) * sqrt(base->variance + changed->variance);
}
