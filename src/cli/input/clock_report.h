/* Tells the user how the clocks were aligned. */
#pragma once

#include "clocks/alignment.h"

/* Of many clocks, only the least certain are listed, unless `lists_all`. */
void clock_report(const struct alignment *alignment, bool lists_all);
