/* How the library that rocprofiler-sdk loads (probes/counters_tool) reaches the probe. */
#pragma once

#include "apis/rocprofiler.h"

enum counters_verdict { COUNTERS_LEFT_OUT, COUNTERS_WANTED, COUNTERS_FILTER_GAVE_UP };

/* Whether the filters let a kernel with that raw name through. Any thread may call. */
typedef enum counters_verdict counters_name_filter(const char *raw_name);

/* `caller` is an address in the SDK. Returns what rocprofiler_configure() should: NULL, after a notice, to decline. */
const struct rocp_tool *weft_counters_configure(const void *caller, counters_name_filter *filter);
