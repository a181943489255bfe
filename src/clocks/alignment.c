#include "clocks/alignment.h"

#include "base/array.h"
#include "clocks/clock_graph.h"

#include <math.h>
#include <xxhash.h>

enum {
    SHORTEST_CURVE_NS = 100000000,
    PROOF_BUDGET = 400000,
    LINK_BUDGET = 32768, /* of pairs of clocks, for each pass */
    FEWEST_PARTNERS = 6,
    FEWEST_SLOTS = 8,
    MOST_SLOTS = 4096,
    ALL_PAIRS_LIMIT = 8, /* members of a collective */
    REPAIR_PASSES = 64,
};

uint32_t alignment_add_clock(struct alignment *alignment, uint64_t id)
{
    if (!map_get(&alignment->by_id, id)) {
        arrput(alignment->clocks, ((struct aligned_clock){.id = id, .rank = NO_RANK, .first_ns = UINT64_MAX}));
        map_put(&alignment->by_id, id, arrlenu(alignment->clocks));
    }
    return (uint32_t)map_get(&alignment->by_id, id) - 1;
}

void alignment_add_samples(struct aligned_clock *clock, const struct clock_sample *samples, size_t count)
{
    enum { MOST_PER_PROCESS = 16, MOST_PER_CLOCK = 128 };
    size_t taken = arrlenu(clock->samples) < MOST_PER_CLOCK ? MIN(count, MOST_PER_PROCESS) : 0;
    for (size_t i = 0; i < taken; i++)
        arrput(clock->samples, samples[i ? i * (count - 1) / (taken - 1) : 0]);
}

void alignment_apply(const void *alignment, struct process *process)
{
    const struct aligned_clock *clock = alignment_find(alignment, process->clock);
    if (clock) {
        process->clock = 0;
        process->clock_offsets = clock->offsets;
    }
}

void alignment_free(struct alignment *alignment)
{
    for (size_t i = 0; i < arrlenu(alignment->clocks); i++) {
        arrfree(alignment->clocks[i].samples);
        arrfree(alignment->clocks[i].offsets);
    }
    arrfree(alignment->clocks);
    map_free(&alignment->by_id);
}

/* How much of a clock's traffic the graph holds: the tightest proof for each partner and slot of time. */
struct intake {
    double first, last;          /* of its traffic */
    uint32_t receivers, senders; /* the partners that this pass has added */
};

struct fit {
    struct alignment *alignment;
    struct clock_graph graph;
    struct intake *intakes;
    uint32_t partner_limit, slot_count;
    struct map links, proof_by_slot;
    bool is_roughly_known, takes_violated_only;
};

/* The graph has the reference first. This swap goes either way. */
static uint32_t swap_reference(const struct fit *fit, uint32_t clock)
{
    return clock == fit->alignment->reference ? 0 : clock == 0 ? fit->alignment->reference : clock;
}

static double since(uint64_t time_ns, uint64_t origin_ns)
{
    return (double)(int64_t)(time_ns - origin_ns);
}

static double elapsed(const struct fit *fit, uint32_t clock, uint64_t time_ns)
{
    return since(time_ns, fit->alignment->clocks[clock].first_ns);
}

static int compare_samples(const void *left, const void *right)
{
    const struct clock_sample *a = left, *b = right;
    return (a->trace_ns > b->trace_ns) - (a->trace_ns < b->trace_ns);
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double take_median(double *values)
{
    size_t count = arrlenu(values);
    if (!count)
        return 0;
    qsort(values, count, sizeof *values, compare_doubles);
    arrclear(values);
    return values[count / 2];
}

/* The wall clock reads `at_first` plus (1 + slope) times what has elapsed on the clock. */
struct wall_line {
    uint64_t at_first_ns;
    double slope;
};

/* Medians, since a wall clock may be set in mid-run. Most run at their boot clock's rate: then only noise differs. */
static struct wall_line fit_wall_clock(struct aligned_clock *clock)
{
    enum { NOISE_NS = 2000 };
    struct clock_sample *samples = clock->samples;
    size_t count = arrlenu(samples);
    if (!count)
        return (struct wall_line){clock->first_ns, 0};
    qsort(samples, count, sizeof *samples, compare_samples);
    double *values = NULL, length = since(samples[count - 1].trace_ns, samples->trace_ns);
    for (size_t i = 1; i < count; i++)
        if (since(samples[i].trace_ns, samples[i - 1].trace_ns) > length / (double)count / 4)
            arrput(values, since(samples[i].wall_ns, samples[i - 1].wall_ns) /
                                   since(samples[i].trace_ns, samples[i - 1].trace_ns) -
                               1);
    double slope = take_median(values);
    if (fabs(slope) > CURVE_MAX_DRIFT || fabs(slope) * length < NOISE_NS)
        slope = 0;
    for (size_t i = 0; i < count; i++)
        arrput(values,
               since(samples[i].wall_ns, samples->wall_ns) - (1 + slope) * since(samples[i].trace_ns, clock->first_ns));
    struct wall_line line = {samples->wall_ns + (uint64_t)llrint(take_median(values)), slope};
    arrfree(values);
    return line;
}

static void note_time(struct intake *intake, double time)
{
    intake->first = MIN(intake->first, time);
    intake->last = MAX(intake->last, time);
}

static void survey_meeting(void *context, const struct attendance *members, size_t count)
{
    struct fit *fit = context;
    *(members->is_message ? &fit->alignment->message_count : &fit->alignment->collective_count) += 1;
    for (const struct attendance *member = members; member < members + count; member++) {
        if (member->entered_ns != NEVER_ENTERED)
            note_time(&fit->intakes[member->clock], elapsed(fit, member->clock, member->entered_ns));
        if (member->left_ns != NEVER_LEFT)
            note_time(&fit->intakes[member->clock], elapsed(fit, member->clock, member->left_ns));
    }
}

/* Curves span their clock's traffic. The shared time is what has elapsed on the reference. */
static void start_from_wall_clocks(struct fit *fit)
{
    struct aligned_clock *clocks = fit->alignment->clocks;
    struct wall_line reference = fit_wall_clock(&clocks[fit->alignment->reference]);
    for (uint32_t node = 0; node < arrlenu(clocks); node++) {
        uint32_t index = swap_reference(fit, node);
        const struct intake *intake = &fit->intakes[index];
        struct wall_line own = fit_wall_clock(&clocks[index]);
        struct graph_clock clock = {.by_wall.step = SHORTEST_CURVE_NS};
        if (intake->first <= intake->last)
            clock.by_wall = (struct curve){intake->first, MAX(intake->last - intake->first, SHORTEST_CURVE_NS), NULL};
        for (int end = 0; end < 2; end++) {
            double time = clock.by_wall.start + end * clock.by_wall.step;
            double wall = since(own.at_first_ns, reference.at_first_ns) + (1 + own.slope) * time;
            arrput(clock.by_wall.values, node ? wall / (1 + reference.slope) - time : 0);
        }
        curve_copy(&clock.curve, &clock.by_wall);
        arrput(fit->graph.clocks, clock);
    }
}

static bool admit_link(struct fit *fit, uint32_t from, uint32_t to)
{
    if (map_get(&fit->links, map_key_pair(from, to)))
        return true;
    if (fit->intakes[from].receivers >= fit->partner_limit && fit->intakes[to].senders >= fit->partner_limit &&
        !map_get(&fit->links, map_key_pair(to, from)))
        return false;
    fit->intakes[from].receivers++;
    fit->intakes[to].senders++;
    map_put(&fit->links, map_key_pair(from, to), 1);
    return true;
}

static void offer_proof(struct fit *fit, const struct attendance *from, const struct attendance *to)
{
    if (from == to || from->entered_ns == NEVER_ENTERED || to->left_ns == NEVER_LEFT)
        return;
    struct proof proof = {swap_reference(fit, from->clock), swap_reference(fit, to->clock),
                          elapsed(fit, from->clock, from->entered_ns), elapsed(fit, to->clock, to->left_ns)};
    double slack = proof_slack(&fit->graph, &proof);
    if ((fit->takes_violated_only && slack >= PROOF_SAFE_SLACK) || !admit_link(fit, from->clock, to->clock))
        return;
    const struct intake *intake = &fit->intakes[from->clock];
    uint32_t slot[] = {proof.from, proof.to,
                       (uint32_t)((proof.sent - intake->first) / (intake->last - intake->first + 1) * fit->slot_count)};
    uint64_t key = XXH3_64bits(slot, sizeof slot), rival = map_get(&fit->proof_by_slot, key);
    if (!rival) {
        arrput(fit->graph.proofs, proof);
        map_put(&fit->proof_by_slot, key, arrlenu(fit->graph.proofs));
    } else if (slack < proof_slack(&fit->graph, &fit->graph.proofs[rival - 1])) {
        fit->graph.proofs[rival - 1] = proof;
    }
}

static double shared_time(const struct fit *fit, uint32_t clock, uint64_t time_ns)
{
    double time = elapsed(fit, clock, time_ns);
    return time + curve_at(&fit->graph.clocks[swap_reference(fit, clock)].curve, time);
}

struct extremes {
    const struct attendance *last_in, *first_out;
};

static struct extremes find_extremes(const struct fit *fit, const struct attendance *members, size_t count)
{
    struct extremes extremes = {members, members};
    double latest = -INFINITY, earliest = INFINITY;
    for (const struct attendance *member = members; member < members + count; member++) {
        if (member->entered_ns != NEVER_ENTERED && shared_time(fit, member->clock, member->entered_ns) > latest) {
            latest = shared_time(fit, member->clock, member->entered_ns);
            extremes.last_in = member;
        }
        if (member->left_ns != NEVER_LEFT && shared_time(fit, member->clock, member->left_ns) < earliest) {
            earliest = shared_time(fit, member->clock, member->left_ns);
            extremes.first_out = member;
        }
    }
    return extremes;
}

/* In a large collective, one member stands between all others. Once the clocks are roughly known, the last to enter
 * and the first to leave prove more. */
static void offer_meeting(void *context, const struct attendance *members, size_t count)
{
    struct fit *fit = context;
    const struct attendance *end = members + count;
    if (count <= ALL_PAIRS_LIMIT) {
        for (const struct attendance *from = members; from < end; from++)
            for (const struct attendance *to = members; to < end; to++)
                offer_proof(fit, from, to);
        return;
    }
    const struct attendance *hub = members;
    struct extremes extremes = find_extremes(fit, members, count);
    while (hub + 1 < end && hub->left_ns == NEVER_LEFT)
        hub++;
    for (const struct attendance *member = members; member < end; member++) {
        offer_proof(fit, member, hub);
        offer_proof(fit, hub, member);
        if (fit->is_roughly_known) {
            offer_proof(fit, extremes.last_in, member);
            offer_proof(fit, member, extremes.first_out);
        }
    }
}

static bool gather_proofs(struct fit *fit, struct meetings *meetings, struct error *err)
{
    for (size_t i = 0; i < arrlenu(fit->graph.clocks); i++)
        fit->intakes[i].receivers = fit->intakes[i].senders = 0;
    bool ok = meetings_visit(meetings, offer_meeting, fit, err);
    map_free(&fit->links);
    map_free(&fit->proof_by_slot);
    return ok;
}

/*
 * Which proofs are tight shows only once the drift is roughly known, so the graph is filled and fitted twice. Then all
 * traffic is checked against the result, and what it violates joins the graph.
 */
static bool fit_to_meetings(struct fit *fit, struct meetings *meetings, struct error *err)
{
    size_t clocks = arrlenu(fit->graph.clocks);
    fit->partner_limit = (uint32_t)MAX(LINK_BUDGET / clocks, FEWEST_PARTNERS);
    size_t links = clocks * MIN(clocks, fit->partner_limit);
    fit->slot_count = (uint32_t)MIN(MAX(PROOF_BUDGET / links, FEWEST_SLOTS), MOST_SLOTS);
    for (int pass = 0; pass < 2; pass++) {
        arrclear(fit->graph.proofs);
        if (!gather_proofs(fit, meetings, err))
            return false;
        clock_graph_fit(&fit->graph);
        fit->is_roughly_known = true;
    }
    fit->takes_violated_only = true;
    for (size_t pass = 0; pass < REPAIR_PASSES; pass++) {
        size_t known = arrlenu(fit->graph.proofs);
        if (!gather_proofs(fit, meetings, err))
            return false;
        if (arrlenu(fit->graph.proofs) == known || !clock_graph_repair(&fit->graph))
            break;
    }
    return true;
}

static void add_offset(struct aligned_clock *clock, uint64_t reference_ns, double time, double value)
{
    struct clock_offset offset = {clock->first_ns + (uint64_t)llrint(time),
                                  (int64_t)(reference_ns - clock->first_ns) + llrint(value)};
    arrput(clock->offsets, offset);
}

/* Where there is no traffic, the mean drift is a better guess than that of the nearest segment. */
static void take_offsets(struct aligned_clock *clock, const struct curve *curve, uint64_t reference_ns)
{
    enum { SHORTEST_SEGMENT_NS = 1000000 };
    size_t count = arrlenu(curve->values);
    double slope = curve_slope(curve), end = curve->start + curve->step * (double)(count - 1);
    double last = since(clock->last_ns, clock->first_ns);
    if (count > 2 && curve->start > SHORTEST_SEGMENT_NS)
        add_offset(clock, reference_ns, 0, curve->values[0] - slope * curve->start);
    for (size_t i = 0; i < count; i++)
        add_offset(clock, reference_ns, curve->start + curve->step * (double)i, curve->values[i]);
    if (last > end + SHORTEST_SEGMENT_NS)
        add_offset(clock, reference_ns, last, curve->values[count - 1] + slope * (last - end));
    clock->drift = 1 / (1 + slope) - 1;
}

/* A run from before the reference's host was booted would get negative times. Then all move later together. */
static void keep_times_positive(struct alignment *alignment)
{
    enum { ROOM_NS = 1000000000 };
    int64_t earliest = 0;
    for (size_t i = 0; i < arrlenu(alignment->clocks); i++) {
        const struct aligned_clock *clock = &alignment->clocks[i];
        earliest = MIN(earliest, (int64_t)clock_offsets_apply(clock->offsets, clock->first_ns));
    }
    for (size_t i = 0; earliest && i < arrlenu(alignment->clocks); i++)
        for (size_t k = 0; k < arrlenu(alignment->clocks[i].offsets); k++)
            alignment->clocks[i].offsets[k].offset_ns += ROOM_NS - earliest;
    if (!earliest)
        arrfree(alignment->clocks[alignment->reference].offsets);
}

static void check_meeting(void *context, const struct attendance *members, size_t count)
{
    struct alignment *alignment = context;
    uint64_t entered_ns = NEVER_ENTERED, left_ns = NEVER_LEFT;
    for (const struct attendance *member = members; member < members + count; member++) {
        const struct clock_offset *offsets = alignment->clocks[member->clock].offsets;
        if (member->entered_ns != NEVER_ENTERED)
            entered_ns =
                MAX(entered_ns, offsets ? clock_offsets_apply(offsets, member->entered_ns) : member->entered_ns);
        if (member->left_ns != NEVER_LEFT)
            left_ns = MIN(left_ns, offsets ? clock_offsets_apply(offsets, member->left_ns) : member->left_ns);
    }
    if (left_ns < entered_ns) {
        *(members->is_message ? &alignment->backward_messages : &alignment->backward_collectives) += 1;
        alignment->worst_backward_ns = MAX(alignment->worst_backward_ns, entered_ns - left_ns);
    }
}

static void take_results(struct fit *fit)
{
    struct alignment *alignment = fit->alignment;
    double *errors = clock_graph_error_bounds(&fit->graph);
    for (uint32_t node = 0; node < arrlenu(alignment->clocks); node++) {
        struct aligned_clock *clock = &alignment->clocks[swap_reference(fit, node)];
        take_offsets(clock, &fit->graph.clocks[node].curve, alignment->clocks[alignment->reference].first_ns);
        clock->error_ns = errors[node];
        arrfree(clock->samples);
    }
    free(errors);
    keep_times_positive(alignment);
}

bool alignment_fit(struct alignment *alignment, struct meetings *meetings, struct error *err)
{
    size_t count = arrlenu(alignment->clocks);
    if (!count)
        return true;
    struct fit fit = {.alignment = alignment, .intakes = xcalloc(count, sizeof *fit.intakes)};
    for (uint32_t i = 0; i < count; i++) {
        fit.intakes[i] = (struct intake){.first = INFINITY, .last = -INFINITY};
        if ((uint64_t)alignment->clocks[i].rank < (uint64_t)alignment->clocks[alignment->reference].rank)
            alignment->reference = i;
    }
    bool ok = meetings_visit(meetings, survey_meeting, &fit, err);
    start_from_wall_clocks(&fit);
    ok = ok && fit_to_meetings(&fit, meetings, err);
    take_results(&fit);
    clock_graph_free(&fit.graph);
    free(fit.intakes);
    return ok && meetings_visit(meetings, check_meeting, alignment, err);
}
