/*
 * Fitting one clock's offset between the bounds that traffic sets. Doubles hold nanoseconds since the clock's first
 * sample, which stay exact for a hundred days, and never a timestamp.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* No clock is taken to run further from the rate that its wall clock gives. */
#define CURVE_MAX_DRIFT 5e-3

/* Piecewise linear, through evenly spaced values. */
struct curve {
    double start, step;
    double *values; /* array; at least two */
};

/* At `time`, the offset is at least `value`, or at most. */
struct bound {
    double time, value;
    bool is_upper;
};

static inline double bound_slack(struct bound bound, double offset)
{
    return bound.is_upper ? bound.value - offset : offset - bound.value;
}

/* The index of the value before `time`; `share` is how far that is on the way to the next. */
size_t curve_locate(const struct curve *curve, double time, double *share);
double curve_at(const struct curve *curve, double time);

/* From the first value to the last. */
double curve_slope(const struct curve *curve);

void curve_copy(struct curve *to, const struct curve *from);

/* Halves the step, unless the curve is as fine as it may get. */
bool curve_refine(struct curve *curve);

/* Half the gap between the bounds around the straight line that suits them best; infinite without both kinds. */
double bounds_margin(const struct bound *bounds, size_t count);

/*
 * Moves a straight curve to the middle of the bounds, and bends it no more than they demand: a clock's rate changes
 * slowly, so one quick exchange says something about a long time. A curve that fits stays where it is if the bounds
 * are wide, or if they are all of one kind and `hugs` is false. Spoils `bounds`.
 */
void curve_fit(struct curve *curve, struct bound *bounds, size_t count, bool hugs);
