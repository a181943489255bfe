#include "analysis/distribution.h"

#include "base/array.h"

enum { STEPS = 1 << DISTRIBUTION_STEP_BITS };

static uint64_t bucket_low_ns(uint32_t bucket)
{
    return bucket < STEPS ? bucket : (uint64_t)(STEPS + bucket % STEPS) << (bucket / STEPS - 1);
}

/* The last bucket's wraps around to the right value. */
static uint64_t bucket_high_ns(uint32_t bucket)
{
    return bucket_low_ns(bucket + 1) - 1;
}

/* Whole powers of two, so that it seldom has to widen again. */
static void cover(struct distribution *distribution, uint64_t low_ns, uint64_t high_ns)
{
    uint32_t first = distribution_bucket(low_ns) / STEPS * STEPS;
    uint32_t count = ROUND_UP(distribution_bucket(high_ns) + 1, STEPS) - first;
    uint64_t *old = distribution->values, *counts = xcalloc(count, sizeof *counts);
    if (distribution->bucket_count)
        memcpy(counts + (distribution->first_bucket - first), old, distribution->bucket_count * sizeof *counts);
    else
        for (size_t i = 0; i < distribution->durations.count; i++)
            counts[distribution_bucket(old[i]) - first]++;
    free(old);
    distribution->values = counts;
    distribution->first_bucket = first;
    distribution->bucket_count = count;
}

void distribution_make_place(struct distribution *distribution, uint64_t ns)
{
    uint64_t count = distribution->durations.count;
    if (count >= DISTRIBUTION_EXACT_COUNT) {
        cover(distribution, MIN(ns, distribution->durations.min), MAX(ns, distribution->durations.max));
        distribution->values[distribution_bucket(ns) - distribution->first_bucket]++;
        return;
    }
    if (!(count & (count - 1)))
        distribution->values = xrealloc(distribution->values, MAX(2 * count, 1) * sizeof *distribution->values);
    uint64_t *place = distribution->values + count;
    for (; place > distribution->values && place[-1] > ns; place--)
        *place = place[-1];
    *place = ns;
}

static size_t entry_count(const struct distribution *distribution)
{
    return distribution->bucket_count ? distribution->bucket_count : distribution->durations.count;
}

/* A duration or a bucket; they are in rising order. */
static struct histogram_bar entry_at(const struct distribution *distribution, size_t index)
{
    uint64_t value = distribution->values[index];
    if (!distribution->bucket_count)
        return (struct histogram_bar){value, value, 1};
    uint32_t bucket = distribution->first_bucket + (uint32_t)index;
    return (struct histogram_bar){MAX(bucket_low_ns(bucket), distribution->durations.min),
                                  MIN(bucket_high_ns(bucket), distribution->durations.max), value};
}

uint64_t distribution_percentile(const struct distribution *distribution, unsigned percent)
{
    uint64_t wanted = MAX((distribution->durations.count * percent + 99) / 100, 1), seen = 0;
    for (size_t i = 0; i < entry_count(distribution); i++) {
        struct histogram_bar entry = entry_at(distribution, i);
        seen += entry.count;
        if (seen >= wanted)
            return entry.low_ns + (entry.high_ns - entry.low_ns) / 2;
    }
    return 0;
}

struct histogram_bar *distribution_histogram(const struct distribution *distribution, unsigned most_bars)
{
    const struct durations *all = &distribution->durations;
    uint32_t first = distribution_bucket(all->min), last = distribution_bucket(all->max);
    uint32_t width = (last - first) / most_bars + 1;
    struct histogram_bar *bars = NULL;
    if (!all->count)
        return NULL;
    for (uint32_t bucket = first; bucket <= last; bucket += width) {
        uint64_t high_ns = bucket_high_ns(MIN(bucket + width - 1, last));
        arrput(bars, ((struct histogram_bar){MAX(bucket_low_ns(bucket), all->min), MIN(high_ns, all->max), 0}));
    }
    for (size_t i = 0; bars && i < entry_count(distribution); i++) {
        struct histogram_bar entry = entry_at(distribution, i);
        if (entry.count)
            bars[(distribution_bucket(entry.low_ns) - first) / width].count += entry.count;
    }
    return bars;
}

void distribution_free(struct distribution *distribution)
{
    free(distribution->values);
    *distribution = (struct distribution){0};
}

/* Hoare's selection. */
static uint64_t select_time(uint64_t *times, size_t count, size_t place)
{
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1, wanted = (ptrdiff_t)place; low < high;) {
        uint64_t pivot = times[wanted];
        ptrdiff_t up = low, down = high;
        while (up <= down) {
            while (times[up] < pivot)
                up++;
            while (times[down] > pivot)
                down--;
            if (up <= down) {
                uint64_t moved = times[up];
                times[up++] = times[down];
                times[down--] = moved;
            }
        }
        low = down < wanted ? up : low;
        high = wanted < up ? down : high;
    }
    return times[place];
}

uint64_t median_of_times(uint64_t *times)
{
    return arrlenu(times) ? select_time(times, arrlenu(times), (arrlenu(times) - 1) / 2) : 0;
}
