/* The formats that weft writes. */
#pragma once

#include "cli/options/options.h"
#include "model/format.h"

enum output_format { FORMAT_CSV, FORMAT_JSON, FORMAT_PFTRACE, FORMAT_OTF2, FORMAT_ROCPD, OUTPUT_FORMAT_COUNT };

/* The choices of --output-format. As an OPTION_CHOICES it yields a set with bit 1 << FORMAT_X for each. */
extern const char *const output_format_names[OUTPUT_FORMAT_COUNT + 1];

struct output_writer {
    writer_open *open;
    const char *witness;         /* what follows PREFIX_ in the name of a file that the format always has */
    writer_supersede *supersede; /* may be NULL */
};

extern const struct output_writer output_writers[OUTPUT_FORMAT_COUNT];

/* Has publishing remove the files of these formats (bits 1 << FORMAT_X) that only an earlier run wrote. */
void output_formats_supersede(unsigned formats, struct destination *destination, const struct write_options *options);

/* The choices for an enum agent_index. */
extern const char *const agent_index_names[];

/* Of the options that choose an enum table_format, and of --perfetto-backend. */
extern const struct refused_choice table_formats_refused[], perfetto_backends_refused[];

/* With these rocprofv3 and rocpd size Perfetto's buffers. weft has none, so they have no effect. */
extern const struct option_group perfetto_buffer_options;
