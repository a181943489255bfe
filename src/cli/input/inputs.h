/*
 * What every command that reads traces shares: the options that name and filter the inputs, and the reading.
 *
 *     struct inputs *inputs;
 *     int status = inputs_open(&inputs, call, &settings->input, err);
 *     ... make a sink for inputs_trace(inputs) ...
 *     inputs_read(inputs, sink, err) && sink_finish(sink, err)
 *     sink_close(sink); inputs_close(inputs);
 */
#pragma once

#include "cli/input/input_files.h"
#include "cli/input/window_options.h"
#include "cli/options/options.h"
#include "cli/output/output_options.h"
#include "messages/matcher.h"

enum clock_sync { CLOCK_SYNC_AUTO, CLOCK_SYNC_NONE };

struct input_options {
    const char **paths;
    const char *ranks;
    struct window_options window;
    enum clock_sync clock_sync;
    bool lists_clocks;
    bool kernel_rename;
    enum agent_index agent_index;
};

/* All three fill in one struct input_options. */
extern const struct option_group input_path_options;   /* -i */
extern const struct option_group input_filter_options; /* --ranks, the time window and the clocks */
extern const struct option_group input_naming_options; /* --kernel-rename, --agent-index-value */

struct inputs;

/* Finds the files that the operands and -i name, chooses their processes, aligns their clocks and works out the time
 * window; each of the last two may take a pass over the records. Returns an exit status; *result is NULL unless that is
 * 0. */
int inputs_open(struct inputs **result, const struct invocation *call, const struct input_options *options,
                struct error *err);

/* NULL is allowed. Close the sinks first. */
void inputs_close(struct inputs *inputs);

/* What inputs_read() fills in. */
const struct trace *inputs_trace(const struct inputs *inputs);

/* The files that hold the chosen processes, as an array to arrfree(); NULL if one holds other processes as well,
 * or if their times are corrected. */
struct input_file *inputs_whole_files(const struct inputs *inputs);

/* NULL if there is none. */
const struct window *inputs_window(const struct inputs *inputs);

/* Feeds the chosen processes to `sink`, each once and in order of guid, and only their records in the window.
 * Shows progress, and says what the traces lack and whether there were no events. Call it once.
 * The caller finishes the sink. */
bool inputs_read(struct inputs *inputs, struct sink *sink, struct error *err);

/* inputs_read() and sink_finish(), for a sink that matches messages itself and counts them in `counts`. That saves
 * matching them twice. */
bool inputs_read_matched(struct inputs *inputs, struct sink *sink, const struct match_counts *counts,
                         struct error *err);

/* As inputs_read(), but says nothing, and fills in the caller's trace: for a pass that prepares the real one. */
bool inputs_scan(const struct inputs *inputs, struct trace *trace, struct sink *sink, struct error *err);

/* How many records inputs_read() passed on. */
uint64_t inputs_record_count(const struct inputs *inputs);

/* How many processes it will pass on, or has. */
size_t inputs_process_count(const struct inputs *inputs);

/* What inputs_read() said that the traces lack, for array_free_strings(). */
char **inputs_warnings(const struct inputs *inputs);

/* As output_options_open(); it will not replace an input. */
struct destination *inputs_open_destination(const struct inputs *inputs, const struct output_options *options,
                                            struct error *err);
