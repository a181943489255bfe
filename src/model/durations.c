#include "model/durations.h"

#include <inttypes.h>
#include <math.h>

struct uint192 {
    uint64_t high;
    uint128 low;
};

static struct uint192 multiply(uint128 wide, uint64_t narrow)
{
    uint128 low = (uint128)(uint64_t)wide * narrow;
    uint128 high = (wide >> 64) * narrow + (low >> 64);
    return (struct uint192){(uint64_t)(high >> 64), high << 64 | (uint64_t)low};
}

static struct uint192 subtract(struct uint192 a, struct uint192 b)
{
    return (struct uint192){a.high - b.high - (a.low < b.low), a.low - b.low};
}

/* Returns the remainder. */
static uint64_t divide(struct uint192 *value, uint64_t divisor)
{
    uint128 middle = (uint128)(value->high % divisor) << 64 | value->low >> 64;
    uint128 bottom = middle % divisor << 64 | (uint64_t)value->low;
    *value = (struct uint192){value->high / divisor, middle / divisor << 64 | bottom / divisor};
    return (uint64_t)(bottom % divisor);
}

static void put_decimal(struct buffer *out, struct uint192 value)
{
    if (!value.high && value.low <= UINT64_MAX) {
        buffer_put_u64(out, (uint64_t)value.low);
        return;
    }
    uint64_t last_digits = divide(&value, 10000000000000000000U);
    put_decimal(out, value);
    buffer_printf(out, "%019" PRIu64, last_digits);
}

double durations_mean(const struct durations *durations)
{
    return durations->count ? (double)durations->total / (double)durations->count : 0;
}

/* With total = count * q + r, the squares about the whole number q sum to squares - q * (total + r). That is where
 * nearly equal values cancel, and it is done in integers; moving on from q to the mean takes off r * r / count. */
double durations_variance(const struct durations *durations)
{
    uint64_t count = durations->count;
    if (count < 2)
        return 0;
    uint64_t q = (uint64_t)(durations->total / count), r = (uint64_t)(durations->total % count);
    struct uint192 squares = {durations->squares_high, durations->squares_low};
    struct uint192 about_q = subtract(squares, multiply(durations->total + r, q));
    long double about_mean = ldexpl(about_q.high, 128) + (long double)about_q.low - (long double)r * r / count;
    return (double)(about_mean / (count - 1));
}

double durations_deviation(const struct durations *durations)
{
    return durations->count < 2 ? 0 : sqrt(durations_variance(durations));
}

double durations_percent(const struct durations *part, const struct durations *whole)
{
    return whole->total ? (double)part->total / (double)whole->total * 100 : 0;
}

void durations_put_total(struct buffer *out, const struct durations *durations)
{
    if (durations->total <= UINT64_MAX)
        buffer_put_u64(out, (uint64_t)durations->total);
    else
        put_decimal(out, (struct uint192){0, durations->total});
}

void durations_put_squares(struct buffer *out, const struct durations *durations)
{
    put_decimal(out, (struct uint192){durations->squares_high, durations->squares_low});
}
