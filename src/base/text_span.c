#include "base/text_span.h"

#include <ctype.h>

enum { SAFE_DIGITS = 19, LARGEST_EXPONENT = 400 };

static bool append_digit(uint64_t *value, char digit)
{
    return !__builtin_mul_overflow(*value, 10, value) &&
           !__builtin_add_overflow(*value, (unsigned)(digit - '0'), value);
}

static const char *skip_digits(const char *next, const char *end)
{
    while (next < end && is_digit(*next))
        next++;
    return next;
}

static bool parse_exponent(const char *next, const char *end, long *exponent)
{
    *exponent = 0;
    if (next == end)
        return true;
    if ((*next++ | 0x20) != 'e' || next == end)
        return false;
    bool is_negative = *next == '-';
    next += is_negative || *next == '+';
    if (next == end || skip_digits(next, end) != end)
        return false;
    for (; next < end && *exponent < LARGEST_EXPONENT; next++)
        *exponent = *exponent * 10 + (*next - '0');
    *exponent = is_negative ? -*exponent : *exponent;
    return true;
}

static bool parse_any_decimal(struct text_span span, unsigned decimals, uint64_t *value)
{
    const char *next = span.text, *end = next + span.length, *point = skip_digits(next, end);
    const char *digits_end = point < end && *point == '.' ? skip_digits(point + 1, end) : point;
    long exponent;
    if (point == next || !parse_exponent(digits_end, end, &exponent))
        return false;
    *value = 0;
    for (long wanted = (point - next) + exponent + (long)decimals; wanted >= 0; wanted--) {
        next += next == point && next < digits_end;
        char digit = (char)(next < digits_end ? *next++ : '0');
        if (wanted ? !append_digit(value, digit) : __builtin_add_overflow(*value, digit >= '5', value))
            return false;
    }
    return true;
}

bool span_to_scaled(struct text_span span, unsigned decimals, uint64_t *value)
{
    const char *next = span.text, *end = next + span.length;
    uint64_t sum = 0;
    for (; next < end && is_digit(*next); next++)
        sum = sum * 10 + (unsigned)(*next - '0');
    size_t digits = (size_t)(next - span.text);
    unsigned missing = decimals;
    if (next < end && *next == '.')
        for (next++; missing && next < end && is_digit(*next); next++, missing--)
            sum = sum * 10 + (unsigned)(*next - '0');
    if (next != end || !digits || digits + decimals > SAFE_DIGITS)
        return parse_any_decimal(span, decimals, value);
    for (; missing; missing--)
        sum *= 10;
    *value = sum;
    return true;
}

bool span_to_u64(struct text_span span, uint64_t *value)
{
    if (!span_starts_with(span, "0x"))
        return span_to_scaled(span, 0, value);
    *value = 0;
    for (size_t i = 2; i < span.length; i++) {
        unsigned char c = (unsigned char)span.text[i];
        if (!isxdigit(c) || *value >> 60)
            return false;
        *value = *value << 4 | (unsigned)(c <= '9' ? c - '0' : (c | 0x20) - 'a' + 10);
    }
    return span.length > 2;
}
