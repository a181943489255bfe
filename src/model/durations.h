/* Sums over a set of durations. They are exact and cannot overflow, so no result depends on the order of adding. */
#pragma once

#include "base/buffer.h"

typedef unsigned __int128 uint128;

/* A zeroed one is the empty set. */
struct durations {
    uint128 total;
    uint128 squares_low; /* the sum of squares has 192 bits */
    uint64_t squares_high;
    uint64_t count, min, max;
};

static inline void durations_merge(struct durations *into, const struct durations *more)
{
    if (!into->count || (more->count && more->min < into->min))
        into->min = more->min;
    if (more->max > into->max)
        into->max = more->max;
    into->count += more->count;
    into->total += more->total;
    into->squares_low += more->squares_low;
    into->squares_high += more->squares_high + (into->squares_low < more->squares_low);
}

static inline struct durations durations_of_one(uint64_t ns)
{
    return (struct durations){.total = ns, .squares_low = (uint128)ns * ns, .count = 1, .min = ns, .max = ns};
}

static inline void durations_add(struct durations *into, uint64_t ns)
{
    struct durations one = durations_of_one(ns);
    durations_merge(into, &one);
}

double durations_mean(const struct durations *durations);

/* Both are of the sample form, and 0 for fewer than two durations. */
double durations_variance(const struct durations *durations);
double durations_deviation(const struct durations *durations);

/* 0 if the whole took no time. */
double durations_percent(const struct durations *part, const struct durations *whole);

/* In decimal, with every digit. */
void durations_put_total(struct buffer *out, const struct durations *durations);
void durations_put_squares(struct buffer *out, const struct durations *durations);
