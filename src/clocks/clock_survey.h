/* The pass that comes before the real one when a trace has several clocks. */
#pragma once

#include "clocks/alignment.h"
#include "model/sink.h"

/* A sink whose finish() fills in `alignment`, from the processes that name a clock. Both arguments outlive it. */
struct sink *clock_survey_open(const struct trace *trace, struct alignment *alignment);
