/* The options that the commands which read traces share. */
#include "cli/input/inputs.h"
#include "cli/output/output_formats.h"

#define INPUT(member) OPTION_FIELD(struct input_options, member)

const struct option_group input_path_options = {
    "Input",
    (const struct command_option[]){
        {"input", 'i', OPTION_LIST, INPUT(paths), .traits = OPTION_ACCUMULATES, .argument = "INPUT",
         .help = "files, folders, patterns, .rpdb packages or index.yaml files; they may also be plain arguments"},
        {0},
    },
};

const struct option_group input_filter_options = {
    "Input",
    (const struct command_option[]){
        {"ranks", 0, OPTION_TEXT, INPUT(ranks), .argument = "LIST", .help = "read only these ranks, such as 0-3,8"},
        {"start", 0, OPTION_TEXT, INPUT(window.start), .argument = "TIME",
         .help = "start of the time window: a timestamp in nanoseconds, or a percentage of the trace such as 25%"},
        {"end", 0, OPTION_TEXT, INPUT(window.end), .argument = "TIME", .help = "end of the time window"},
        {"start-marker", 0, OPTION_TEXT, INPUT(window.start_marker), .argument = "MESSAGE",
         .help = "start the window where the one mark or range with this message starts"},
        {"end-marker", 0, OPTION_TEXT, INPUT(window.end_marker), .argument = "MESSAGE",
         .help = "end the window where the one mark or range with this message ends"},
        {"inclusive", 0, OPTION_TEXT, INPUT(window.inclusive), .argument = "BOOL", .fallback = "true",
         .help = "true keeps the events wholly inside the window, false all that overlap it"},
        {"clock-sync", 0, OPTION_CHOICE, INPUT(clock_sync), .choices = (const char *const[]){"auto", "none", NULL},
         .fallback = "auto", .help = "put the clocks of several hosts on one timeline, or keep the recorded times"},
        {"clock-report", 0, OPTION_FLAG, INPUT(lists_clocks),
         .help = "list the offset, drift and error bound of every clock, however many there are"},
        {.name = "automerge-limit", .kind = OPTION_NUMBER, .traits = OPTION_HIDDEN},
        {0},
    },
};

const struct option_group input_naming_options = {
    "Names",
    (const struct command_option[]){
        {"kernel-rename", 0, OPTION_FLAG, INPUT(kernel_rename),
         .help = "name each kernel after the range that it was launched in"},
        {"agent-index-value", 0, OPTION_CHOICE, INPUT(agent_index), .choices = agent_index_names,
         .fallback = "relative", .help = "how devices are numbered"},
        {0},
    },
};
