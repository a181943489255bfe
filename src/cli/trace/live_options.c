#include "cli/trace/live_options.h"

#include "base/array.h"
#include "cli/options/decimal.h"

#include <inttypes.h>

#define SETTING(member) OPTION_FIELD(struct trace_settings, member)
#define SWITCH(member) OPTION_BOOL, SETTING(member)

#define DEFAULT_TRIGGER_PAUSE "60s"
enum { SMALLEST_RING = 1 << 20, DEFAULT_MOST_TRIGGERED = 20 };

static const uint64_t SECOND_NS = 1000000000, LONGEST_DURATION_NS = 366 * 86400 * 1000000000ULL;

static bool parse_duration(const char *text, uint64_t *ns, struct error *err)
{
    const struct {
        const char *name;
        uint64_t ns;
    } units[] = {{"ns", 1},
                 {"us", 1000},
                 {"ms", 1000000},
                 {"s", SECOND_NS},
                 {"m", 60 * SECOND_NS},
                 {"min", 60 * SECOND_NS},
                 {"h", 3600 * SECOND_NS}};
    text += strspn(text, " ");
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        const char *end = decimal_scale(text, units[i].ns, ns);
        if (end && strcmp(end + strspn(end, " "), units[i].name) == 0)
            return *ns <= LONGEST_DURATION_NS || error_set(err, "%s is more than a year", text);
    }
    return error_set(err, "'%s' is not a time with a unit (ns, us, ms, s, m or h), such as 200ms", text);
}

static bool parse_trigger(const char *word, struct spool_trigger *trigger, struct error *err)
{
    const char *sign = strrchr(word, '>');
    size_t length = sign ? (size_t)(sign - word) : 0;
    while (length && word[length - 1] == ' ')
        length--;
    if (!length)
        return error_set(err, "'%s' is not of the form 'NAME>200ms'; the shell needs the quotes", word);
    if (length >= sizeof trigger->name)
        return error_set(err, "a name has at most %zu bytes; give its start and a *", sizeof trigger->name - 1);
    *trigger = (struct spool_trigger){0};
    memcpy(trigger->name, word, length);
    return parse_duration(sign + 1, &trigger->ticks, err);
}

bool live_options_parse_pid(const char *word, pid_t *pid, struct error *err)
{
    uint64_t number = 0;
    const char *end = decimal_whole(word, &number);
    *pid = (pid_t)number;
    return (end && !*end && number > 0 && number <= INT32_MAX) || error_set(err, "'%s' is not a process id", word);
}

static bool check_duration(const char *word, struct error *err)
{
    return parse_duration(word, &(uint64_t){0}, err);
}

static bool check_trigger(const char *word, struct error *err)
{
    return parse_trigger(word, &(struct spool_trigger){0}, err);
}

static bool check_pid(const char *word, struct error *err)
{
    return live_options_parse_pid(word, &(pid_t){0}, err);
}

static const struct command_option options[] = {
    {"standby", 0, SWITCH(standby), .help = "record nothing until --attach asks for it"},
    {"attach", 'p', OPTION_TEXT, SETTING(attach_pid), .alias = "pid", .argument = "PID", .check = check_pid,
     .help = "capture a window of a program that runs under weft; give no program"},
    {"attach-duration-msec", 0, OPTION_NUMBER, SETTING(attach_ms),
     .help = "the window's length; by default until Enter or Ctrl+C"},
    {"attach-children", 0, SWITCH(attaches_children), .help = "capture its descendants too, as by default"},
    {"attach-sync-output", 0, SWITCH(attaches_in_step), .help = "finish the files before returning, as always"},
    {"keep-last", 0, OPTION_SIZE, SETTING(keep_bytes),
     .help = "have each process keep only its newest events, in so much space, such as 256M"},
    {"snapshot-when", 0, OPTION_LIST, SETTING(triggers), .traits = OPTION_ACCUMULATES, .argument = "'NAME>TIME'",
     .check = check_trigger, .separators = "", .help = "write those events when such a range ends; NAME may end in *"},
    {"snapshot-interval", 0, OPTION_TEXT, SETTING(trigger_pause), .argument = "TIME", .check = check_duration,
     .help = "the least time between two such snapshots; by default " DEFAULT_TRIGGER_PAUSE},
    {"snapshot-limit", 0, OPTION_NUMBER, SETTING(most_triggered), .help = "the most to take; by default 20"},
    {"tool-attach", 0, SWITCH(attachable), .traits = OPTION_BY_NAME_ONLY, .variable = "ROCP_TOOL_ATTACH"},
    {0},
};

const struct option_group live_options = {"Servers", options};

static bool check_attach(const struct invocation *call, struct error *err)
{
    static const char *const of_the_start[] = {
        "standby", "keep-last", "selected-regions", "selected-regions-ref-count", "pmc", "preload", "openmp-runtime",
    };
    if (call->operand_count)
        return error_set(err, "--attach traces a program that is running already, so give none after --");
    for (size_t i = 0; i < COUNT_OF(of_the_start); i++)
        if (options_given(call, of_the_start[i]) && !options_find(call, of_the_start[i])->is_off)
            return error_set(err, "--%s cannot go with --attach; give it when the program is started", of_the_start[i]);
    return !options_given(call, "collection-period") ||
           error_set(err, "--attach and --collection-period are mutually exclusive");
}

static bool check_flight_recorder(const struct invocation *call, struct error *err)
{
    const struct trace_settings *settings = call->settings;
    if (options_given(call, "keep-last") && settings->keep_bytes < SMALLEST_RING)
        return error_set(err, "--keep-last takes at least 1M, not %" PRIu64 " bytes", settings->keep_bytes);
    if (!settings->triggers)
        return (!settings->trigger_pause && !options_given(call, "snapshot-limit")) ||
               error_set(err, "--snapshot-interval and --snapshot-limit are for --snapshot-when");
    if (!settings->keep_bytes)
        return error_set(err, "--snapshot-when needs --keep-last");
    if (settings->domains[SPOOL_MARKER] != TRISTATE_TRUE)
        return error_set(err, "--snapshot-when watches ranges, so it needs --marker-trace");
    return arrlenu(settings->triggers) <= SPOOL_MAX_TRIGGERS ||
           error_set(err, "--snapshot-when takes at most %d conditions", SPOOL_MAX_TRIGGERS);
}

bool live_options_resolve(struct invocation *call, struct error *err)
{
    struct trace_settings *settings = call->settings;
    /* Images set the variable for all that runs in them, so any other word on what or when to record wins. */
    bool says_otherwise = !settings->domains_are_implied || settings->standby != TRISTATE_UNSET || settings->periods ||
                          settings->keep_bytes || settings->attach_pid || settings->selected_regions == TRISTATE_TRUE ||
                          settings->count_regions == TRISTATE_TRUE;
    if (says_otherwise)
        settings->attachable = TRISTATE_UNSET;
    if (settings->attachable == TRISTATE_TRUE)
        settings->standby = TRISTATE_TRUE;
    if (!options_given(call, "snapshot-limit"))
        settings->most_triggered = DEFAULT_MOST_TRIGGERED;

    if (settings->attach_pid && !check_attach(call, err))
        return false;
    if (settings->standby == TRISTATE_TRUE && settings->periods)
        return error_set(err, "--standby and --collection-period are mutually exclusive");
    if (settings->standby == TRISTATE_TRUE && settings->keep_bytes)
        return error_set(err, "--keep-last records all the time, and --attach works with it; leave out --standby");
    return check_flight_recorder(call, err);
}

void live_options_fill_control(const struct trace_settings *settings, struct spool_control *control)
{
    struct error checked_before;
    control->standby = settings->standby == TRISTATE_TRUE;
    control->keep_bytes = settings->keep_bytes;
    control->trigger_count = (uint32_t)arrlenu(settings->triggers);
    control->most_triggered = (uint32_t)MIN(settings->most_triggered, UINT32_MAX);
    parse_duration(settings->trigger_pause ? settings->trigger_pause : DEFAULT_TRIGGER_PAUSE,
                   &control->trigger_pause_ticks, &checked_before);
    for (uint32_t i = 0; i < control->trigger_count; i++)
        parse_trigger(settings->triggers[i], &control->triggers[i], &checked_before);
}
