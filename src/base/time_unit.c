#include "base/time_unit.h"

const char *const time_unit_names[UNIT_AUTOMATIC + 1] = {"sec", "msec", "usec", "nsec"};

double time_in_unit(double ns, enum time_unit unit)
{
    static const double ns_per_unit[] = {1e9, 1e6, 1e3, 1, 1};
    return ns / ns_per_unit[unit];
}

void time_put_rounded(struct buffer *out, double ns, enum time_unit unit)
{
    static const char *const symbols[] = {" s ", " ms", " us", " ns"};
    int decimals = 3;
    if (unit == UNIT_AUTOMATIC) {
        for (unit = UNIT_NSEC; unit > UNIT_SEC && time_in_unit(ns, unit) >= 999.5;)
            unit--;
        decimals = time_in_unit(ns, unit) < 9.995 ? 2 : time_in_unit(ns, unit) < 99.95 ? 1 : 0;
    }
    buffer_put_fixed(out, time_in_unit(ns, unit), unit == UNIT_NSEC ? 0 : decimals);
    buffer_put_text(out, symbols[unit]);
}
