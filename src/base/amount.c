#include "base/amount.h"

#include "base/memory.h"

void amount_put_count(struct buffer *out, uint64_t count)
{
    char digits[DECIMAL_ROOM];
    for (const char *digit = digits, *end = format_u64(digits, count); digit < end; digit++) {
        buffer_put(out, ",", digit > digits && (end - digit) % 3 == 0);
        buffer_put_char(out, *digit);
    }
}

void amount_put_bytes(struct buffer *out, double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1000;
    buffer_printf(out, "%.*f %s", !unit || bytes >= 99.95 ? 0 : bytes >= 9.995 ? 1 : 2, bytes, units[unit]);
}
