/* The sinks at the end of one pass over the records. Tracing and converting build them the same way. */
#pragma once

#include "cli/output/output_formats.h"

/* One sink that feeds a writer for each of `formats` (bits 1 << FORMAT_X), and `others`: an array of more sinks, or
 * NULL, that it takes over even when it fails. With more than one processor each branch gets its own thread.
 * The other arguments outlive the sink. NULL on failure. */
struct sink *pipeline_open(const struct trace *trace, const struct destination *destination, unsigned formats,
                           const struct write_options *options, struct sink **others, struct error *err);
