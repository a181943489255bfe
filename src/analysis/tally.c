#include "analysis/tally.h"

#include "base/array.h"
#include "base/log.h"
#include "model/relay.h"

#include <inttypes.h>

struct counter_sink {
    struct relay relay;
    struct tally *tally;
};

static bool tally_write(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    struct counter_sink *counter = (struct counter_sink *)sink;
    struct tally tally = *counter->tally;
    for_each_event (record, batch) {
        tally.record_count++;
        tally.unfinished_count += record->flags & RECORD_UNFINISHED;
        tally.has_openmp |= record->category == CATEGORY_OMPT;
    }
    *counter->tally = tally;
    return sink_write(counter->relay.next, process, batch, err);
}

static void tally_close(struct sink *sink)
{
    free(sink);
}

struct sink *tally_open(struct sink *next, struct tally *tally)
{
    static const struct sink_ops ops = {relay_begin_process, tally_write, relay_end_process, NULL, tally_close};
    struct counter_sink *counter = xmalloc(sizeof *counter);
    *counter = (struct counter_sink){.relay = {{&ops, next->needs}, next}, .tally = tally};
    *tally = (struct tally){0};
    return &counter->relay.sink;
}

/* One cause of loss, or one notice, over all processes. */
struct complaint {
    string_id text, first_source;
    bool is_loss, count_is_partial;
    uint64_t event_count, process_count;
};

struct complaints {
    struct complaint *list;
    struct map by_text;
};

static struct complaint *note_complaint(struct complaints *all, const struct process *process, string_id text,
                                        bool is_loss)
{
    uint64_t key = map_key_pair(text, is_loss);
    if (!map_get(&all->by_text, key)) {
        arrput(all->list, ((struct complaint){.text = text, .first_source = process->source, .is_loss = is_loss}));
        map_put(&all->by_text, key, arrlenu(all->list));
    }
    struct complaint *complaint = &all->list[map_get(&all->by_text, key) - 1];
    complaint->process_count++;
    return complaint;
}

static char *describe(const struct complaint *complaint, const struct trace *trace)
{
    struct buffer line = {0};
    buffer_put_text(&line, trace_text(trace, complaint->first_source));
    if (complaint->process_count > 1)
        buffer_printf(&line, " and others (%" PRIu64 " processes)", complaint->process_count);
    if (complaint->event_count)
        buffer_printf(&line, ": %s%" PRIu64 " %s lost", complaint->count_is_partial ? "at least " : "",
                      complaint->event_count, complaint->event_count == 1 ? "event was" : "events were");
    else if (complaint->is_loss)
        buffer_put_text(&line, ": events were lost");
    buffer_printf(&line, ": %s", trace_text(trace, complaint->text));
    return buffer_take(&line);
}

char **tally_warnings(const struct tally *tally, const struct trace *trace)
{
    char **lines = NULL;
    struct complaints all = {0};
    for (uint32_t index = 0; index < trace->processes.count; index++) {
        const struct process *process = trace_process(trace, index);
        for (size_t i = 0; i < arrlenu(process->losses); i++) {
            struct complaint *complaint = note_complaint(&all, process, process->losses[i].cause, true);
            complaint->event_count += process->losses[i].count;
            complaint->count_is_partial |= !process->losses[i].count;
        }
        for (size_t i = 0; i < arrlenu(process->notices); i++)
            note_complaint(&all, process, process->notices[i], false);
    }
    for (size_t i = 0; i < arrlenu(all.list); i++)
        arrput(lines, describe(&all.list[i], trace));
    arrfree(all.list);
    map_free(&all.by_text);
    if (tally->unfinished_count)
        arrput(lines, xasprintf("%" PRIu64
                                " %s unfinished: still open when the thread or process ended, and shown as ending then",
                                tally->unfinished_count, tally->unfinished_count == 1 ? "event is" : "events are"));
    return lines;
}

void tally_warn(const struct tally *tally, const struct trace *trace)
{
    char **lines = tally_warnings(tally, trace);
    for_each_in (line, lines)
        log_warning("%s", *line);
    array_free_strings(lines);
}

void tally_warn_of_messages(const struct match_counts *counts)
{
    uint64_t unmatched = counts->never_received + counts->never_sent;
    if (unmatched)
        log_warning("%" PRIu64 " of %" PRIu64 " messages %s unmatched: %" PRIu64 " without a receive, %" PRIu64
                    " without a send",
                    unmatched, unmatched + counts->matched, unmatched == 1 ? "is" : "are", counts->never_received,
                    counts->never_sent);
    if (counts->peer_absent)
        log_notice("messages to or from ranks that are not among the inputs: %" PRIu64, counts->peer_absent);
    if (counts->unknown)
        log_warning(
            "sends and receives that cannot be matched, because their peer or order is unknown or several jobs are "
            "among the inputs: %" PRIu64,
            counts->unknown);
}
