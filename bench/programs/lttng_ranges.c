/* ranges.c for LTTng-UST. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_events.h"

#define PUSH(name, number) lttng_ust_tracepoint(ranges, push, name)
#define POP() lttng_ust_tracepoint(ranges, pop)

#include "ranges.c" /* NOLINT(bugprone-suspicious-include) */
