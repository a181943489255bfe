#include "cli/input/inputs.h"

#include "base/array.h"
#include "base/files.h"
#include "base/log.h"
#include "cli/input/bookmarks.h"
#include "cli/input/clock_report.h"
#include "cli/input/inputs_state.h"
#include "cli/input/read_ahead.h"
#include "cli/input/repeats.h"
#include "cli/options/rank_list.h"
#include "clocks/clock_survey.h"

#include <inttypes.h>

static bool find_late_ranks(const struct input_file *files, struct error *err)
{
    for (const struct input_file *file = files; file < files + arrlenu(files); file++)
        if (file->format->find_rank && file->processes->rank == NO_RANK &&
            !file->format->find_rank(file->path, &file->processes->rank, err))
            return error_wrap(err, "%s", file->path);
    return true;
}

static void gather_processes(struct inputs *inputs)
{
    for (size_t i = 0; i < arrlenu(inputs->files); i++)
        for (size_t k = 0; k < arrlenu(inputs->files[i].processes); k++)
            arrput(inputs->processes, ((struct chosen_process){inputs->files[i].processes[k], &inputs->files[i]}));
}

static bool choose_ranks(struct inputs *inputs, const struct rank_range *ranks, struct error *err)
{
    size_t kept = 0;
    bool any_rank = false;
    for (size_t i = 0; i < arrlenu(inputs->processes); i++) {
        any_rank = any_rank || inputs->processes[i].key.rank != NO_RANK;
        if (rank_list_contains(ranks, inputs->processes[i].key.rank))
            inputs->processes[kept++] = inputs->processes[i];
    }
    arrsetlen(inputs->processes, kept);
    return kept ||
           error_set(err, "--ranks: no process of the inputs has %s", any_rank ? "one of these ranks" : "a rank");
}

/* Where the processes that can be read from one file in one go, starting with `first`, end. */
static size_t end_of_run(const struct inputs *inputs, size_t first)
{
    size_t end = first + 1;
    while (end < arrlenu(inputs->processes) && inputs->processes[end].file == inputs->processes[first].file)
        end++;
    return end;
}

static bool feed_run(const struct inputs *inputs, size_t first, struct feed *feed, struct error *err)
{
    const struct input_file *file = inputs->processes[first].file;
    feed->wanted_count = end_of_run(inputs, first) - first;
    const char **guids = xcalloc(feed->wanted_count, sizeof *guids);
    for (size_t i = 0; i < feed->wanted_count; i++)
        guids[i] = inputs->processes[first + i].key.guid;
    feed->wanted_guids = guids;
    bool ok = file->parts ? file->format->run_parts(file->parts, feed, err) : file->format->run(file->path, feed, err);
    free(guids);
    /* A writer's failure, such as a full disk, is not the input's fault. */
    if (feed->failed)
        *err = feed->failure;
    else if (!ok && !file->parts)
        error_wrap(err, "%s", file->path);
    else if (ok && *feed->trace->excess.text)
        return error_set(err, "%s: %s", file->path, feed->trace->excess.text);
    return ok && !feed->failed;
}

static bool feed_all(const struct inputs *inputs, struct trace *trace, struct sink *sink, const char *activity,
                     struct error *err)
{
    size_t count = arrlenu(inputs->processes);
    uint64_t bytes = 0;
    struct map last_runs = {0}; /* by file: where its last starts, plus one */
    for (size_t first = 0; first < count; first = end_of_run(inputs, first)) {
        bytes += inputs->processes[first].file->size;
        map_put(&last_runs, (uintptr_t)inputs->processes[first].file, first + 1);
    }

    struct feed feed;
    feed_init(&feed, trace, sink);
    feed.align = alignment_apply;
    feed.align_context = &inputs->alignment;
    progress_begin(activity, bytes);
    bool ok = true;
    struct read_ahead ahead = {0};
    struct bookmarks bookmarks = {0};
    for (size_t first = 0, end; ok && first < count; first = end) {
        end = end_of_run(inputs, first);
        feed.opened = read_ahead_step(&ahead, end < count ? inputs->processes[end].file : NULL);
        const struct input_file *file = inputs->processes[first].file;
        feed.bookmark = bookmarks_find(&bookmarks, file, map_get(&last_runs, (uintptr_t)file) > first + 1);
        if (feed.bookmark && feed.bookmark->place)
            progress_advance(file->size);
        ok = feed_run(inputs, first, &feed, err);
    }
    bookmarks_close(&bookmarks);
    map_free(&last_runs);
    read_ahead_close(&ahead);
    progress_end();
    feed_free(&feed);
    return ok;
}

/* All processes take part, so that a choice of ranks shows the times that the whole does. */
static bool align_clocks(struct inputs *inputs, bool lists_all, struct error *err)
{
    struct inputs clocked = {0};
    bool differ = false;
    for (size_t i = 0; i < arrlenu(inputs->processes); i++) {
        if (inputs->processes[i].key.clock) {
            arrput(clocked.processes, inputs->processes[i]);
            differ = differ || inputs->processes[i].key.clock != clocked.processes->key.clock;
        }
    }
    bool ok = true;
    if (differ) {
        trace_init(&clocked.trace);
        struct sink *sink = clock_survey_open(&clocked.trace, &inputs->alignment);
        ok = feed_all(&clocked, &clocked.trace, sink, "aligning clocks", err) && sink_finish(sink, err);
        sink_close(sink);
        trace_free(&clocked.trace);
    }
    if (ok)
        clock_report(&inputs->alignment, lists_all);
    if (ok && differ && arrlenu(clocked.processes) < arrlenu(inputs->processes))
        log_warning("%zu of the processes keep their times: they have no clock samples, or were aligned before",
                    arrlenu(inputs->processes) - arrlenu(clocked.processes));
    arrfree(clocked.processes);
    return ok;
}

static bool find_window(struct inputs *inputs, const struct window_options *options, bool needs_survey,
                        struct error *err)
{
    struct survey survey = {.start_marker.message = options->start_marker, .end_marker.message = options->end_marker};
    if (needs_survey) {
        struct trace trace;
        trace_init(&trace);
        struct sink *sink = survey_open(&trace, &survey);
        bool ok = inputs_scan(inputs, &trace, sink, err);
        sink_close(sink);
        trace_free(&trace);
        if (!ok)
            return false;
    }
    inputs->has_window = window_options_resolve(options, &survey, &inputs->window, err);
    if (inputs->has_window && survey.record_count)
        log_notice("the trace spans %" PRIu64 " to %" PRIu64 " ns, the window %" PRIu64 " to %" PRIu64 " ns",
                   survey.first_ns, survey.last_ns, MAX(inputs->window.start_ns, survey.first_ns),
                   MIN(inputs->window.end_ns, survey.last_ns));
    return inputs->has_window;
}

static int prepare(struct inputs *inputs, const struct invocation *call, const struct input_options *options,
                   struct rank_range **ranks, struct error *err)
{
    bool needs_survey;
    if (options->ranks && !rank_list_parse(options->ranks, ranks, err)) {
        error_wrap(err, "--ranks");
        return EXIT_USAGE;
    }
    if (!window_options_check(&options->window, &needs_survey, err))
        return EXIT_USAGE;
    int status = input_files_find(&inputs->files, call, options->paths, err);
    if (status != EXIT_SUCCESS)
        return status;
    if (*ranks && !find_late_ranks(inputs->files, err))
        return EXIT_FAILURE;
    gather_processes(inputs);
    bool ok = repeats_drop(inputs, err) &&
              (options->clock_sync == CLOCK_SYNC_NONE || align_clocks(inputs, options->lists_clocks, err)) &&
              (!*ranks || choose_ranks(inputs, *ranks, err)) &&
              (!window_options_given(&options->window) || find_window(inputs, &options->window, needs_survey, err));
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

int inputs_open(struct inputs **result, const struct invocation *call, const struct input_options *options,
                struct error *err)
{
    struct inputs *inputs = xcalloc(1, sizeof *inputs);
    trace_init(&inputs->trace);
    struct rank_range *ranks = NULL;
    int status = prepare(inputs, call, options, &ranks, err);
    arrfree(ranks);
    *result = status == EXIT_SUCCESS ? inputs : NULL;
    if (!*result)
        inputs_close(inputs);
    return status;
}

void inputs_close(struct inputs *inputs)
{
    if (!inputs)
        return;
    trace_free(&inputs->trace);
    alignment_free(&inputs->alignment);
    arrfree(inputs->processes);
    input_files_free(inputs->files);
    free(inputs);
}

const struct trace *inputs_trace(const struct inputs *inputs)
{
    return &inputs->trace;
}

struct input_file *inputs_whole_files(const struct inputs *inputs)
{
    if (inputs->alignment.clocks)
        return NULL;
    size_t *chosen_counts = xcalloc(arrlenu(inputs->files), sizeof *chosen_counts);
    struct input_file *files = NULL;
    for (size_t i = 0; i < arrlenu(inputs->processes); i++)
        if (!chosen_counts[inputs->processes[i].file - inputs->files]++)
            arrput(files, *inputs->processes[i].file);
    for (size_t i = 0; i < arrlenu(inputs->files); i++)
        if (chosen_counts[i] && chosen_counts[i] != arrlenu(inputs->files[i].processes))
            arrfree(files);
    free(chosen_counts);
    return files;
}

const struct window *inputs_window(const struct inputs *inputs)
{
    return inputs->has_window ? &inputs->window : NULL;
}

uint64_t inputs_record_count(const struct inputs *inputs)
{
    return inputs->tally.record_count;
}

size_t inputs_process_count(const struct inputs *inputs)
{
    return arrlenu(inputs->processes);
}

char **inputs_warnings(const struct inputs *inputs)
{
    return tally_warnings(&inputs->tally, &inputs->trace);
}

static struct sink *filtered(const struct inputs *inputs, struct sink *sink, struct tally *tally)
{
    struct sink *counted = tally_open(sink, tally);
    return inputs->has_window ? sink_in_window(counted, inputs->window) : counted;
}

bool inputs_scan(const struct inputs *inputs, struct trace *trace, struct sink *sink, struct error *err)
{
    struct tally tally;
    struct sink *first = filtered(inputs, sink, &tally);
    bool ok = feed_all(inputs, trace, first, "scanning", err);
    sink_close(first);
    return ok;
}

/* The likely cause is a timestamp of another trace, or one counted from this trace's start. */
static bool check_window_meets_trace(const struct window *window, const struct survey *survey, struct error *err)
{
    return !survey->record_count || (window->start_ns <= survey->last_ns && window->end_ns >= survey->first_ns) ||
           error_set(err, "the time window lies outside the trace, which spans %" PRIu64 " to %" PRIu64 " ns",
                     survey->first_ns, survey->last_ns);
}

bool inputs_feed(struct inputs *inputs, struct sink *sink, const struct team *team, struct error *err)
{
    struct sink **branches = NULL;
    arrput(branches, filtered(inputs, sink, &inputs->tally));
    if (inputs->has_window)
        arrput(branches, survey_open(&inputs->trace, &inputs->survey));
    struct sink *matcher = NULL;
    if (team || (arrlenu(inputs->processes) > 1 && !inputs->sink_matches)) {
        matcher = matcher_open((struct match_listener){.counts = &inputs->messages}, folder_for_scratch());
        arrput(branches, matcher);
    }
    struct sink *first = sink_tee(branches);
    bool ok = feed_all(inputs, &inputs->trace, first, "reading", err);
    if (team)
        ok = team_agree(team, ok, err) && team_agree(team, matcher_finish_together(matcher, team, err), err);
    else
        ok = ok && (!matcher || sink_finish(matcher, err));
    sink_close(first);
    return ok;
}

bool inputs_conclude(const struct inputs *inputs, const struct trace *trace, struct error *err)
{
    if (!check_window_meets_trace(&inputs->window, &inputs->survey, err))
        return false;
    tally_warn(&inputs->tally, trace);
    tally_warn_of_messages(&inputs->messages);
    if (inputs->tally.record_count)
        return true;
    if (inputs->survey.record_count)
        log_notice("the time window holds no events");
    else if (arrlenu(inputs->files) == 1)
        log_notice("%s holds no events", inputs->files[0].path);
    else
        log_notice("the inputs hold no events");
    return true;
}

bool inputs_read(struct inputs *inputs, struct sink *sink, struct error *err)
{
    return inputs_feed(inputs, sink, NULL, err) && inputs_conclude(inputs, &inputs->trace, err);
}

bool inputs_read_matched(struct inputs *inputs, struct sink *sink, const struct match_counts *counts, struct error *err)
{
    /* A window cuts messages off from their other sides. */
    inputs->sink_matches = !inputs->has_window;
    if (!inputs_read(inputs, sink, err) || !sink_finish(sink, err))
        return false;
    if (inputs->sink_matches && arrlenu(inputs->processes) > 1)
        tally_warn_of_messages(counts);
    return true;
}

struct destination *inputs_open_destination(const struct inputs *inputs, const struct output_options *options,
                                            struct error *err)
{
    struct destination *destination = output_options_open(options, err);
    for (size_t i = 0; destination && i < arrlenu(inputs->files); i++) {
        destination_protect(destination, inputs->files[i].path);
        for (size_t k = 1; k < arrlenu(inputs->files[i].parts); k++)
            destination_protect(destination, inputs->files[i].parts[k]);
    }
    return destination;
}
