/* A run's settings as rocprofv3's JSON, for a process that has a name. */
#pragma once

#include "cli/finish/process_outputs.h"

/* The object that traces keep as `config`. `out` is in memory. */
void config_put(struct buffer *out, const struct process_outputs *outputs);

/* All of PREFIX_config.json, once the process has been read. */
void config_put_file(struct buffer *file, const struct process_outputs *outputs);
