#include "clocks/curve.h"

#include "base/array.h"

#include <math.h>

enum {
    MAX_SEGMENTS = 4096,
    SMALLEST_STEP_NS = 4000000,
    BOUNDS_PER_SEGMENT = 4,
    FEWEST_FOR_SLOPE = 16,    /* of bounds that are all of one kind */
    WIDE_MARGIN_NS = 100000,  /* traffic that proves no more than this is no better than a wall clock */
    HUG_DISTANCE_NS = 500,    /* about the least that a message takes */
    CONTRADICTION_NS = 20000, /* a violation that no bending removes, and that is larger, comes from false bounds */
};

size_t curve_locate(const struct curve *curve, double time, double *share)
{
    double place = (time - curve->start) / curve->step;
    size_t last = arrlenu(curve->values) - 2, index = place > 0 ? (size_t)MIN(place, (double)last) : 0;
    *share = place - (double)index;
    return index;
}

double curve_at(const struct curve *curve, double time)
{
    double share;
    const double *from = curve->values + curve_locate(curve, time, &share);
    return from[0] + share * (from[1] - from[0]);
}

double curve_slope(const struct curve *curve)
{
    size_t segments = arrlenu(curve->values) - 1;
    return (curve->values[segments] - curve->values[0]) / (curve->step * (double)segments);
}

void curve_copy(struct curve *to, const struct curve *from)
{
    to->start = from->start;
    to->step = from->step;
    arrclear(to->values);
    for (size_t i = 0; i < arrlenu(from->values); i++)
        arrput(to->values, from->values[i]);
}

bool curve_refine(struct curve *curve)
{
    size_t segments = arrlenu(curve->values) - 1;
    if (segments >= MAX_SEGMENTS || curve->step < 2.0 * SMALLEST_STEP_NS)
        return false;
    arrsetlen(curve->values, 2 * segments + 1);
    for (size_t i = segments; i > 0; i--) {
        double value = curve->values[i], before = curve->values[i - 1];
        curve->values[2 * i] = value;
        curve->values[2 * i - 1] = (before + value) / 2;
    }
    curve->step /= 2;
    return true;
}

/* The lines of one slope that lie between the bounds. */
struct band {
    double slope;
    struct bound lower, upper; /* the tightest; their values are those of the lines through them at time 0 */
};

struct corridor {
    const struct bound *bounds;
    size_t count;
    struct bound stand_in; /* for a kind of bound that is missing; else infinitely far */
};

static struct band find_band(const struct corridor *corridor, double slope)
{
    struct band band = {slope, {.value = -INFINITY}, {.value = INFINITY}};
    for (size_t i = 0; i <= corridor->count; i++) {
        struct bound bound = i < corridor->count ? corridor->bounds[i] : corridor->stand_in;
        bound.value -= slope * bound.time;
        if (bound.is_upper && bound.value < band.upper.value)
            band.upper = bound;
        if (!bound.is_upper && bound.value > band.lower.value)
            band.lower = bound;
    }
    return band;
}

static double margin_of(struct band band)
{
    return (band.upper.value - band.lower.value) / 2;
}

/* The margin is concave in the slope, and the next try is where its tangents at the two ends meet. */
static struct band find_widest_band(const struct corridor *corridor, double limit)
{
    struct band low = find_band(corridor, -limit), high = find_band(corridor, limit);
    for (int round = 0; round < 64; round++) {
        double rise = (low.lower.time - low.upper.time) / 2, fall = (high.lower.time - high.upper.time) / 2;
        if (rise <= 0 || fall >= 0)
            return rise <= 0 ? low : high;
        double ahead = (margin_of(high) - margin_of(low) - fall * (high.slope - low.slope)) / (rise - fall);
        struct band band = find_band(corridor, low.slope + ahead);
        if (margin_of(band) > margin_of(low) + rise * ahead - 1)
            return band;
        *(band.lower.time > band.upper.time ? &low : &high) = band;
    }
    return low;
}

/* Bounds that crowd into a short time favour some slope by chance, so a slope has to earn its place. */
static struct band choose_band(const struct corridor *corridor)
{
    const double limit = CURVE_MAX_DRIFT;
    struct band best = find_widest_band(corridor, limit), band = find_band(corridor, 0);
    if (margin_of(best) < 0)
        return fabs(best.slope) < limit ? best : band;
    for (int round = 0; round < 64 && margin_of(band) < margin_of(best) / 2 - 1; round++)
        band = find_band(corridor,
                         band.slope + (margin_of(best) - 2 * margin_of(band)) / (band.lower.time - band.upper.time));
    return fabs(band.slope) > 0.8 * fabs(best.slope) ? best : band;
}

double bounds_margin(const struct bound *bounds, size_t count)
{
    struct corridor corridor = {bounds, count, {.value = -INFINITY}};
    double level = margin_of(find_band(&corridor, 0));
    return isinf(level) ? level : margin_of(find_widest_band(&corridor, CURVE_MAX_DRIFT));
}

struct line {
    double at_zero, slope, margin;
};

/* With bounds of one kind, the line that lies closest to them in the middle of their time. They are in time order. */
static struct line fit_line(const struct bound *bounds, size_t count)
{
    struct corridor corridor = {bounds, count, {.value = -INFINITY}};
    struct band band = find_band(&corridor, 0);
    if (!isinf(margin_of(band))) {
        band = choose_band(&corridor);
        return (struct line){band.lower.value + margin_of(band), band.slope, margin_of(band)};
    }
    bool is_upper = bounds->is_upper;
    double middle = (bounds->time + bounds[count - 1].time) / 2, inward = is_upper ? -HUG_DISTANCE_NS : HUG_DISTANCE_NS;
    corridor.stand_in = (struct bound){middle, (is_upper ? band.upper : band.lower).value + 8 * inward, !is_upper};
    struct band sloped = find_widest_band(&corridor, CURVE_MAX_DRIFT / 4);
    if (count >= FEWEST_FOR_SLOPE && margin_of(sloped) > 2 * margin_of(find_band(&corridor, 0)))
        band = sloped;
    return (struct line){(is_upper ? band.upper : band.lower).value + inward, band.slope, INFINITY};
}

static double line_at(struct line line, double time)
{
    return line.at_zero + line.slope * time;
}

/* Fills `rest` with the bounds on what is still to be added to the curve. Returns the worst violation, or 0. */
static double subtract_curve(const struct curve *curve, const struct bound *bounds, size_t count, struct bound *rest)
{
    double worst = 0;
    for (size_t i = 0; i < count; i++) {
        rest[i] = bounds[i];
        rest[i].value -= curve_at(curve, bounds[i].time);
        worst = MAX(worst, -bound_slack(rest[i], 0));
    }
    return worst;
}

/* Moves each value that has a violated bound beside it to where the bounds beside it want it. */
static void bend(struct curve *curve, const struct bound *rest, size_t count)
{
    for (size_t i = 0, first = 0, end = 0; i < arrlenu(curve->values); i++) {
        double time = curve->start + curve->step * (double)i;
        while (first < count && rest[first].time < time - curve->step)
            first++;
        while (end < count && rest[end].time <= time + curve->step)
            end++;
        bool is_violated = false;
        for (size_t k = first; k < end; k++)
            is_violated |= bound_slack(rest[k], 0) < 0;
        if (is_violated)
            curve->values[i] += line_at(fit_line(rest + first, end - first), time);
    }
}

/* Returns the worst violation that remains. `rest` comes filled in for the curve. */
static double move_and_bend(struct curve *curve, const struct bound *bounds, size_t count, struct bound *rest)
{
    struct line line = fit_line(rest, count);
    curve->values[0] += line_at(line, curve->start);
    curve->values[1] += line_at(line, curve->start + curve->step);
    double least = subtract_curve(curve, bounds, count, rest);

    struct curve finer = {0};
    curve_copy(&finer, curve);
    while (least > 0 && arrlenu(finer.values) * BOUNDS_PER_SEGMENT < count && curve_refine(&finer)) {
        bend(&finer, rest, count);
        double violation = subtract_curve(&finer, bounds, count, rest);
        if (violation < least / 2) {
            least = violation;
            curve_copy(curve, &finer);
        }
    }
    arrfree(finer.values);
    return least;
}

/*
 * Lost events can pair a send with the wrong receive. Of the lines that fit some part of the time, finds the one that
 * violates fewest bounds, and drops those if they are a minority. Returns how many remain.
 */
static size_t drop_false_bounds(struct bound *bounds, const struct bound *rest, size_t count)
{
    enum { PARTS = 8 };
    struct line best = {0};
    size_t fewest = count / 4, kept = 0;
    for (size_t part = 0; part < PARTS && count / PARTS > 1; part++) {
        struct line line = fit_line(rest + count / PARTS * part, count / PARTS);
        size_t violated = 0;
        for (size_t i = 0; i < count; i++)
            violated += bound_slack(rest[i], line_at(line, rest[i].time)) < -CONTRADICTION_NS;
        if (line.margin >= 0 && violated < fewest) {
            fewest = violated;
            best = line;
        }
    }
    for (size_t i = 0; i < count; i++)
        if (fewest == count / 4 || bound_slack(rest[i], line_at(best, rest[i].time)) >= -CONTRADICTION_NS)
            bounds[kept++] = bounds[i];
    return kept;
}

static int compare_times(const void *left, const void *right)
{
    const struct bound *a = left, *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

void curve_fit(struct curve *curve, struct bound *bounds, size_t count, bool hugs)
{
    if (!count)
        return;
    qsort(bounds, count, sizeof *bounds, compare_times);
    struct bound *rest = xcalloc(count, sizeof *rest);
    struct curve given = {0};
    curve_copy(&given, curve);
    bool fits = subtract_curve(curve, bounds, count, rest) <= 0;
    double margin = fits ? bounds_margin(rest, count) : 0;
    if ((isinf(margin) ? hugs : margin < WIDE_MARGIN_NS) &&
        move_and_bend(curve, bounds, count, rest) > CONTRADICTION_NS) {
        curve_copy(curve, &given);
        subtract_curve(curve, bounds, count, rest);
        count = drop_false_bounds(bounds, rest, count);
        subtract_curve(curve, bounds, count, rest);
        if (count)
            move_and_bend(curve, bounds, count, rest);
    }
    arrfree(given.values);
    free(rest);
}
