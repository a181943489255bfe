#include "clocks/clock_survey.h"

#include "base/array.h"
#include "base/files.h"
#include "clocks/device_collectives.h"
#include "messages/matcher.h"

#include <stdio.h>

struct clock_survey {
    struct sink sink;
    const struct trace *trace;
    struct alignment *alignment;
    struct sink *matchers[2]; /* of MPI's traffic, and of collectives on devices */
    struct meetings meetings;
    uint32_t *clocks;           /* array, by process */
    struct attendance *members; /* array: scratch */
    struct map ranks;           /* that have communicators */
};

static void take_message(void *context, const struct party *sender, const struct party *receiver)
{
    struct clock_survey *survey = context;
    struct attendance ends[] = {{sender->time_ns, NEVER_LEFT, survey->clocks[sender->process], true, false},
                                {NEVER_ENTERED, receiver->time_ns, survey->clocks[receiver->process], true, false}};
    meetings_add(&survey->meetings, ends, COUNT_OF(ends));
}

/* Whose entry others must wait for, and who waits. */
enum flow { FLOW_NONE, FLOW_ALL, FLOW_FROM_ROOT, FLOW_TO_ROOT };

/* Nobody need wait for a member that sends nothing, which the forms with a count for each member allow. */
static enum flow find_flow(const struct party *party)
{
    if (party->operation == COLLECTIVE_BARRIER)
        return FLOW_ALL;
    switch (party->bytes ? party->operation : COLLECTIVE_OPERATION_COUNT) {
    case COLLECTIVE_ALLGATHER:
    case COLLECTIVE_ALLTOALL:
    case COLLECTIVE_ALLREDUCE:
    case COLLECTIVE_REDUCE_SCATTER_BLOCK:
        return FLOW_ALL;
    case COLLECTIVE_BCAST:
    case COLLECTIVE_SCATTER:
        return FLOW_FROM_ROOT;
    case COLLECTIVE_GATHER:
    case COLLECTIVE_REDUCE:
        return FLOW_TO_ROOT;
    default:
        return FLOW_NONE;
    }
}

static void add_member(struct clock_survey *survey, const struct party *party, bool is_awaited, bool waits)
{
    arrput(survey->members, ((struct attendance){.entered_ns = is_awaited ? party->time_ns : NEVER_ENTERED,
                                                 .left_ns = waits && party->left_ns ? party->left_ns : NEVER_LEFT,
                                                 .clock = survey->clocks[party->process]}));
}

static void take_collective(void *context, const struct party *parties, size_t count)
{
    struct clock_survey *survey = context;
    arrclear(survey->members);
    for (const struct party *party = parties; party < parties + count; party++) {
        const struct communicator *communicator =
            process_communicator(trace_process(survey->trace, party->process), party->communicator);
        enum flow flow = find_flow(party);
        if (communicator->remote_size || party->operation != parties->operation || count > communicator->size)
            return;
        bool is_root = party->root == (int32_t)communicator->rank;
        if (flow != FLOW_NONE)
            add_member(survey, party, flow == FLOW_ALL || is_root == (flow == FLOW_FROM_ROOT),
                       flow == FLOW_ALL || is_root == (flow == FLOW_TO_ROOT));
    }
    if (arrlenu(survey->members))
        meetings_add(&survey->meetings, survey->members, arrlenu(survey->members));
}

static void take_device_collective(void *context, const struct party *parties, size_t count)
{
    struct clock_survey *survey = context;
    arrclear(survey->members);
    for (size_t i = 0; i < count; i++)
        add_member(survey, &parties[i], true, true);
    meetings_add(&survey->meetings, survey->members, count);
}

static bool survey_write(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    struct clock_survey *survey = (struct clock_survey *)sink;
    return !process->clock || (sink_write(survey->matchers[0], process, batch, err) &&
                               sink_write(survey->matchers[1], process, batch, err));
}

static bool survey_end_process(struct sink *sink, const struct process *process, struct error *err)
{
    struct clock_survey *survey = (struct clock_survey *)sink;
    if (!process->clock)
        return true;
    uint32_t index = *arrslot(survey->clocks, process->index) = alignment_add_clock(survey->alignment, process->clock);
    struct aligned_clock *clock = &survey->alignment->clocks[index];
    snprintf(clock->hostname, sizeof clock->hostname, "%s", trace_text(survey->trace, process->host.hostname));
    if ((uint64_t)process->rank < (uint64_t)clock->rank)
        clock->rank = process->rank;
    clock->first_ns = MIN(clock->first_ns, process->start_ns);
    clock->last_ns = MAX(clock->last_ns, process->end_ns);
    alignment_add_samples(clock, process->clock_samples, arrlenu(process->clock_samples));
    if (process->communicators.count) {
        survey->alignment->has_several_jobs |= map_get(&survey->ranks, (uint64_t)process->rank) != 0;
        map_put(&survey->ranks, (uint64_t)process->rank, 1);
    }
    return sink_end_process(survey->matchers[0], process, err) && sink_end_process(survey->matchers[1], process, err);
}

/* MPI's messages are named alike in every job, so those of several would be paired at random. */
static bool survey_finish(struct sink *sink, struct error *err)
{
    struct clock_survey *survey = (struct clock_survey *)sink;
    return (survey->alignment->has_several_jobs || sink_finish(survey->matchers[0], err)) &&
           sink_finish(survey->matchers[1], err) && alignment_fit(survey->alignment, &survey->meetings, err);
}

static void survey_close(struct sink *sink)
{
    struct clock_survey *survey = (struct clock_survey *)sink;
    for (size_t i = 0; i < COUNT_OF(survey->matchers); i++)
        sink_close(survey->matchers[i]);
    meetings_free(&survey->meetings);
    arrfree(survey->clocks);
    arrfree(survey->members);
    map_free(&survey->ranks);
    free(survey);
}

struct sink *clock_survey_open(const struct trace *trace, struct alignment *alignment)
{
    static const struct sink_ops ops = {NULL, survey_write, survey_end_process, survey_finish, survey_close};
    const char *scratch = folder_for_scratch();
    struct clock_survey *survey = xmalloc(sizeof *survey);
    *survey = (struct clock_survey){.sink = {&ops, NEED_COMMUNICATION | NEED_IDS | NEED_EXTRAS | NEED_ONLY_TRAFFIC},
                                    .trace = trace,
                                    .alignment = alignment};
    survey->matchers[0] = matcher_open((struct match_listener){survey, take_message, take_collective, NULL}, scratch);
    survey->matchers[1] = device_collectives_open(
        trace, matcher_open((struct match_listener){survey, NULL, take_device_collective, NULL}, scratch), scratch);
    return &survey->sink;
}
