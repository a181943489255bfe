#include "cli/options/decimal.h"

#include <string.h>

static const char digits[] = "0123456789";

const char *decimal_scale(const char *text, uint64_t unit, uint64_t *result)
{
    size_t whole_digits = strspn(text, digits);
    const char *fraction = text + whole_digits + (text[whole_digits] == '.');
    size_t fraction_digits = strspn(fraction, digits);
    if (!whole_digits && !fraction_digits)
        return NULL;

    unsigned __int128 whole = 0, part = 0;
    for (size_t i = 0; i < whole_digits && whole <= UINT64_MAX; i++)
        whole = whole * 10 + (unsigned)(text[i] - '0');
    /* From the last digit to the first, rounding down at each step equals rounding down once. */
    for (size_t i = fraction_digits; i-- > 0;)
        part = (part + (unsigned __int128)unit * (unsigned)(fraction[i] - '0')) / 10;
    if (whole > UINT64_MAX || whole * unit + part > UINT64_MAX)
        return NULL;
    *result = (uint64_t)(whole * unit + part);
    return fraction + fraction_digits;
}

const char *decimal_whole(const char *text, uint64_t *result)
{
    return decimal_scale(text, 1, result) && *text != '.' ? text + strspn(text, digits) : NULL;
}

const char *decimal_real(const char *text, double *result)
{
    enum { UNIT = 1000000 };
    uint64_t scaled = 0;
    const char *end = decimal_scale(text, UNIT, &scaled);
    *result = (double)scaled / UNIT;
    return end;
}
