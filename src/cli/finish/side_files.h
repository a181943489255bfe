/* The files that describe a process's run, and hold none of its events: PREFIX_config.json and the log of periods. */
#pragma once

#include "cli/finish/process_outputs.h"

bool side_files_are_wanted(const struct trace_settings *settings);

/* For a process that has a name and has been read, whether or not it recorded anything. */
bool side_files_write(const struct process_outputs *outputs, struct error *err);
