/* The part of buffer.h that spells numbers. */
#include "base/buffer.h"
#include "base/memory.h"

#include <endian.h>
#include <math.h>
#include <stdio.h>

/* The eight decimal digits of `value`, one to a byte, the first in the lowest. All lanes divide at once. */
static uint64_t eight_digits(uint32_t value)
{
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x7f0000007fU;
    uint64_t twos = (fours - 100 * hundreds) << 16 | hundreds;
    uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000fU;
    return (twos - 10 * tens) << 8 | tens;
}

static char *put_digits(char *to, uint64_t digits, unsigned skipped)
{
    uint64_t text = htole64((digits | 0x3030303030303030U) >> skipped * 8);
    memcpy(to, &text, sizeof text);
    return to + sizeof text - skipped;
}

char *format_u64(char *to, uint64_t value)
{
    enum { EIGHT_DIGITS = 100000000 };
    if (value >= EIGHT_DIGITS)
        return put_digits(format_u64(to, value / EIGHT_DIGITS), eight_digits(value % EIGHT_DIGITS), 0);
    uint64_t digits = eight_digits((uint32_t)value);
    return put_digits(to, digits, (unsigned)__builtin_ctzll(digits | 1ULL << 56) / 8);
}

void buffer_put_hex(struct buffer *buffer, uint64_t value, unsigned min_digits)
{
    unsigned digits = MAX(min_digits, (67 - (unsigned)__builtin_clzll(value | 1)) / 4);
    char *to = buffer_reserve(buffer, digits);
    for (unsigned i = digits; i-- > 0; value >>= 4)
        to[i] = "0123456789abcdef"[value & 15];
    buffer->length += digits;
}

/* As %g: `power` is that of the first digit, and from -9 to 14. */
static void put_scaled(struct buffer *buffer, uint64_t digits, int power)
{
    char text[DECIMAL_ROOM];
    int length = (int)(format_u64(text, digits) - text), whole = power < -4 ? 1 : MAX(power + 1, 0);
    while (length > whole && text[length - 1] == '0')
        length--;
    buffer_put(buffer, whole ? text : "0", (size_t)MAX(whole, 1));
    if (length > whole)
        buffer_put(buffer, ".000", whole ? 1 : (size_t)-power);
    buffer_put(buffer, text + whole, (size_t)(length - whole));
    if (power < -4)
        buffer_put(buffer, (char[]){'e', '-', '0', (char)('0' - power)}, 4);
}

/* Printing and parsing up to three times would be a quarter of the time of a long table. For the usual sizes, 128 bits
 * give the same digits exactly: they read back if they are within half a step of the mantissa. */
static bool put_usual_double(struct buffer *buffer, double value)
{
    int exponent;
    if (!(value > 1e-9 && value < 1e14) || frexp(value, &exponent) == 0.5)
        return false;
    int power = (int)floor(log10(value));
    uint64_t mantissa = (uint64_t)ldexp(value, 53 - exponent), step = 1, least = 100000000000000;
    for (int i = power; i < 14; i++)
        step *= 5;
    for (int shift = 53 - exponent - (14 - power), tries = 3; tries--; shift--, step *= 5, least *= 10) {
        unsigned __int128 one = (unsigned __int128)1 << shift, scaled = (unsigned __int128)mantissa * step;
        unsigned __int128 rest = scaled & (one - 1);
        uint64_t digits = (uint64_t)(scaled >> shift);
        if (digits < least || digits + 1 >= least * 10 || 2 * rest == one)
            return false;
        if (2 * MIN(rest, one - rest) < step) {
            put_scaled(buffer, digits + (2 * rest > one), power);
            return true;
        }
    }
    return false;
}

void buffer_put_double(struct buffer *buffer, double value)
{
    if (!signbit(value) && value < 1e15 && value == (double)(uint64_t)value) {
        buffer_put_u64(buffer, (uint64_t)value);
        return;
    }
    if (put_usual_double(buffer, value))
        return;
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    buffer_put_text(buffer, text);
}

void buffer_put_real(struct buffer *buffer, double value)
{
    if (fabs(value) < 1e17 && value == trunc(value)) {
        buffer_put_i64(buffer, (int64_t)value);
        buffer_put_text(buffer, ".0");
    } else {
        buffer_put_double(buffer, value);
    }
}

static unsigned __int128 power_of_ten(int power)
{
    unsigned __int128 result = 1;
    while (power-- > 0)
        result *= 10;
    return result;
}

/* value * 10^power, rounded as printf() does: exactly, and a half to the even side. False if 128 bits cannot tell. */
static bool scale_exactly(double value, int power, uint64_t *digits)
{
    int exponent;
    if (signbit(value) || !(value < 1e15) || abs(power) > 20)
        return false;
    uint64_t mantissa = (uint64_t)(frexp(value, &exponent) * 0x1p53);
    int shift = 53 - exponent;
    if (shift > (power < 0 ? 53 : 120))
        return false;
    unsigned __int128 scaled = mantissa * power_of_ten(power), one = power_of_ten(-power) << shift;
    unsigned __int128 whole = power < 0 ? scaled / one : scaled >> shift, rest = scaled - whole * one;
    *digits = (uint64_t)whole + (2 * rest + (whole & 1) > one);
    return whole < INT64_MAX;
}

static void put_with_point(struct buffer *buffer, uint64_t digits, int decimals)
{
    char text[2 * DECIMAL_ROOM], *start = text + DECIMAL_ROOM, *point = format_u64(start, digits) - decimals;
    while (start >= point)
        *--start = '0';
    buffer_put(buffer, start, (size_t)(point - start));
    buffer_put(buffer, ".", decimals > 0);
    buffer_put(buffer, point, (size_t)decimals);
}

void buffer_put_fixed(struct buffer *buffer, double value, int decimals)
{
    uint64_t digits;
    if (!scale_exactly(fabs(value), decimals, &digits)) {
        buffer_printf(buffer, "%.*f", decimals, value);
        return;
    }
    buffer_put(buffer, "-", signbit(value) != 0);
    put_with_point(buffer, digits, decimals);
}

void buffer_put_scientific(struct buffer *buffer, double value, int decimals)
{
    int power = value > 0 && isfinite(value) ? (int)floor(log10(value)) : 0;
    uint64_t digits, least = (uint64_t)power_of_ten(decimals);
    if (!scale_exactly(value, decimals - power, &digits) || (value > 0 && digits < least) || digits >= 10 * least) {
        buffer_printf(buffer, "%.*e", decimals, value);
        return;
    }
    put_with_point(buffer, digits, decimals);
    buffer_put_text(buffer, power < 0 ? "e-" : "e+");
    buffer_put(buffer, "0", abs(power) < 10);
    buffer_put_u64(buffer, (uint64_t)abs(power));
}
