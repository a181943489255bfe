/* What the files behind inputs.h share. */
#pragma once

#include "analysis/tally.h"
#include "cli/input/inputs.h"
#include "clocks/alignment.h"

struct chosen_process {
    struct process_key key;
    const struct input_file *file;
};

struct inputs {
    struct input_file *files;         /* array */
    struct chosen_process *processes; /* array, in order of guid */
    bool has_window;
    struct window window;
    struct alignment alignment; /* empty unless times are corrected */
    struct trace trace;
    struct tally tally;
    bool sink_matches;            /* messages, so that reading need not */
    struct match_counts messages; /* of the whole inputs, whatever the window */
    struct survey survey;         /* of all records, if there is a window */
    bool is_part;                 /* other members of a team read the rest */
};

/* The two halves of inputs_read(). `trace` has the losses and notices to warn of. With a `team`, each
 * member feeds its own part, and all fail if one does. */
bool inputs_feed(struct inputs *inputs, struct sink *sink, const struct team *team, struct error *err);
bool inputs_conclude(const struct inputs *inputs, const struct trace *trace, struct error *err);
