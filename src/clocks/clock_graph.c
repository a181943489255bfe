#include "clocks/clock_graph.h"

#include "base/heap.h"

#include <math.h>

static size_t count_clocks(const struct clock_graph *graph)
{
    return arrlenu(graph->clocks);
}

static uint32_t partner_of(const struct proof *proof, uint32_t clock)
{
    return proof->from == clock ? proof->to : proof->from;
}

static uint64_t pair_of(const struct proof *proof)
{
    return (uint64_t)MIN(proof->from, proof->to) << 32 | MAX(proof->from, proof->to);
}

static int compare_pairs(const void *left, const void *right)
{
    uint64_t a = pair_of(left), b = pair_of(right);
    return (a > b) - (a < b);
}

/* Each clock's proofs end up grouped by partner. */
static void index_proofs(struct clock_graph *graph)
{
    arrsort(graph->proofs, compare_pairs);
    for (size_t i = 0; i < count_clocks(graph); i++)
        arrclear(graph->clocks[i].proofs);
    for (uint32_t i = 0; i < arrlenu(graph->proofs); i++) {
        arrput(graph->clocks[graph->proofs[i].from].proofs, i);
        arrput(graph->clocks[graph->proofs[i].to].proofs, i);
    }
}

/* What the proof demands of this clock's curve, given its partner's. */
static struct bound bound_from(const struct clock_graph *graph, const struct proof *proof, uint32_t clock)
{
    bool sends = proof->from == clock;
    double own = sends ? proof->sent : proof->received, other = sends ? proof->received : proof->sent;
    return (struct bound){own, other + curve_at(&graph->clocks[partner_of(proof, clock)].curve, other) - own, sends};
}

/* The least total slack of a chain of proofs from the fixed clocks (or the reference alone) to each clock, or back.
 * The caller frees the result. */
static double *find_distances(const struct clock_graph *graph, bool from_all_fixed, bool outward)
{
    double *distances = xcalloc(count_clocks(graph), sizeof *distances);
    struct heap_item *waiting = NULL;
    for (size_t i = 0; i < count_clocks(graph); i++) {
        distances[i] = INFINITY;
        if (from_all_fixed ? graph->clocks[i].is_fixed : i == 0) {
            distances[i] = 0;
            heap_push(&waiting, 0, i);
        }
    }
    while (arrlenu(waiting)) {
        struct heap_item item = heap_pop(waiting);
        const struct graph_clock *clock = &graph->clocks[item.value];
        for (size_t i = 0; (double)item.key <= distances[item.value] && i < arrlenu(clock->proofs); i++) {
            const struct proof *proof = &graph->proofs[clock->proofs[i]];
            if ((proof->from == item.value) != outward)
                continue;
            uint32_t partner = partner_of(proof, (uint32_t)item.value);
            double distance = (double)item.key + ceil(MIN(fabs(proof_slack(graph, proof)), 1e14));
            if (distance < distances[partner]) {
                distances[partner] = distance;
                heap_push(&waiting, (uint64_t)distance, partner);
            }
        }
    }
    arrfree(waiting);
    return distances;
}

/* The larger of the distances out and back. */
static double *find_round_trips(const struct clock_graph *graph, bool from_all_fixed)
{
    double *out = find_distances(graph, from_all_fixed, true);
    double *back = find_distances(graph, from_all_fixed, false);
    for (size_t i = 0; i < count_clocks(graph); i++)
        out[i] = MAX(out[i], back[i]);
    free(back);
    return out;
}

/* Queues the clock's partners, by how closely their traffic with it ties them. */
static void offer_partners(const struct clock_graph *graph, uint32_t clock, const bool *is_placed,
                           struct heap_item **waiting)
{
    const uint32_t *proofs = graph->clocks[clock].proofs;
    struct bound *bounds = NULL;
    for (size_t i = 0; i < arrlenu(proofs); i++) {
        const struct proof *proof = &graph->proofs[proofs[i]];
        uint32_t partner = partner_of(proof, clock);
        if (is_placed[partner])
            continue;
        arrput(bounds, bound_from(graph, proof, partner));
        if (i + 1 == arrlenu(proofs) || pair_of(&graph->proofs[proofs[i + 1]]) != pair_of(proof)) {
            heap_push(waiting, (uint64_t)MIN(fabs(bounds_margin(bounds, arrlenu(bounds))), 1e18), partner);
            arrclear(bounds);
        }
    }
    arrfree(bounds);
}

/* Prim's order: next comes the clock with the closest tie to those before it. The caller frees the array. */
static uint32_t *order_clocks(struct clock_graph *graph)
{
    uint32_t *order = NULL;
    bool *is_placed = xcalloc(count_clocks(graph), sizeof *is_placed);
    struct heap_item *waiting = NULL;
    for (uint32_t root = 0; root < count_clocks(graph); root++) {
        graph->clocks[root].is_fixed = !is_placed[root];
        for (heap_push(&waiting, 0, root); arrlenu(waiting);) {
            uint32_t clock = (uint32_t)heap_pop(waiting).value;
            if (is_placed[clock])
                continue;
            is_placed[clock] = true;
            arrput(order, clock);
            offer_partners(graph, clock, is_placed, &waiting);
        }
    }
    arrfree(waiting);
    free(is_placed);
    return order;
}

static void fit_clock(struct clock_graph *graph, uint32_t index, const bool *is_placed, bool hugs)
{
    struct graph_clock *clock = &graph->clocks[index];
    struct bound *bounds = NULL;
    for (size_t i = 0; !clock->is_fixed && i < arrlenu(clock->proofs); i++) {
        const struct proof *proof = &graph->proofs[clock->proofs[i]];
        if (is_placed[partner_of(proof, index)])
            arrput(bounds, bound_from(graph, proof, index));
    }
    curve_copy(&clock->curve, &clock->by_wall);
    curve_fit(&clock->curve, bounds, arrlenu(bounds), hugs);
    arrfree(bounds);
}

static size_t count_violations(const struct clock_graph *graph, double least_slack)
{
    size_t count = 0;
    for (size_t i = 0; i < arrlenu(graph->proofs); i++)
        count += proof_slack(graph, &graph->proofs[i]) < least_slack;
    return count;
}

/*
 * The first sweep fits each clock to those before it, and later ones to all its partners. Where messages go round a
 * ring in one direction, each clock hugs the one before, or the ring might not close.
 */
void clock_graph_fit(struct clock_graph *graph)
{
    enum { FEWEST_SWEEPS = 2, MOST_SWEEPS = 8, SWEEP_BUDGET = 100000 };
    index_proofs(graph);
    for (size_t i = 0; i < count_clocks(graph); i++)
        curve_copy(&graph->clocks[i].curve, &graph->clocks[i].by_wall);
    bool wall_is_wrong = count_violations(graph, 0);
    uint32_t *order = order_clocks(graph);
    double *round_trips = find_round_trips(graph, true);
    bool *is_placed = xcalloc(count_clocks(graph), sizeof *is_placed);
    size_t sweeps = MIN(FEWEST_SWEEPS + SWEEP_BUDGET / (arrlenu(graph->proofs) + 1), MOST_SWEEPS);
    for (size_t sweep = 0; sweep < sweeps; sweep++) {
        for (size_t i = 0; i < arrlenu(order); i++) {
            fit_clock(graph, order[i], is_placed, wall_is_wrong && !isinf(round_trips[order[i]]));
            is_placed[order[i]] = true;
        }
    }
    free(is_placed);
    free(round_trips);
    arrfree(order);
}

static void shift_at(struct curve *curve, double time, double amount)
{
    double share;
    double *values = curve->values + curve_locate(curve, time, &share);
    amount /= share * share + (1 - share) * (1 - share);
    values[0] += amount * (1 - share);
    values[1] += amount * share;
}

/* Moves both ends of each violated proof of a restless clock a little past where it holds. */
static bool relax(struct clock_graph *graph, bool *is_restless)
{
    bool moved = false;
    for (uint32_t index = 0; index < count_clocks(graph); index++) {
        const uint32_t *proofs = is_restless[index] ? graph->clocks[index].proofs : NULL;
        is_restless[index] = false;
        for (size_t i = 0; i < arrlenu(proofs); i++) {
            const struct proof *proof = &graph->proofs[proofs[i]];
            struct graph_clock *from = &graph->clocks[proof->from], *to = &graph->clocks[proof->to];
            double lack = PROOF_SAFE_SLACK - proof_slack(graph, proof);
            if (lack <= 0)
                continue;
            double amount = (1.5 * lack + 1) / (from->is_fixed || to->is_fixed ? 1 : 2);
            shift_at(&from->curve, proof->sent, from->is_fixed ? 0 : -amount);
            shift_at(&to->curve, proof->received, to->is_fixed ? 0 : amount);
            moved = is_restless[proof->from] = is_restless[proof->to] = true;
        }
    }
    return moved;
}

static bool is_plausible(const struct graph_clock *clock)
{
    const struct curve *curve = &clock->curve;
    for (size_t i = 1; i < arrlenu(curve->values); i++)
        if (fabs(curve->values[i] - curve->values[i - 1]) > 10 * CURVE_MAX_DRIFT * curve->step)
            return false;
    return true;
}

/* Projections converge if the proofs can all hold; when they are slow to, the curves involved may bend more. */
static bool converge(struct clock_graph *graph)
{
    enum { ROUNDS = 400, ROUNDS_PER_REFINEMENT = 80 };
    bool *is_restless = xcalloc(count_clocks(graph), sizeof *is_restless), moved = true, plausible = true;
    memset(is_restless, true, count_clocks(graph));
    for (int round = 1; moved && round < ROUNDS; round++) {
        moved = relax(graph, is_restless);
        for (size_t i = 0; round % ROUNDS_PER_REFINEMENT == 0 && i < count_clocks(graph); i++)
            if (is_restless[i] && !graph->clocks[i].is_fixed)
                curve_refine(&graph->clocks[i].curve);
    }
    for (size_t i = 0; i < count_clocks(graph); i++)
        plausible = plausible && is_plausible(&graph->clocks[i]);
    free(is_restless);
    return plausible;
}

bool clock_graph_repair(struct clock_graph *graph)
{
    index_proofs(graph);
    if (!count_violations(graph, PROOF_SAFE_SLACK))
        return true;
    size_t violations = count_violations(graph, 0);
    struct curve *before = xcalloc(count_clocks(graph), sizeof *before);
    for (size_t i = 0; i < count_clocks(graph); i++)
        curve_copy(&before[i], &graph->clocks[i].curve);
    bool is_better = converge(graph) && count_violations(graph, 0) <= violations / 2;
    for (size_t i = 0; i < count_clocks(graph); i++) {
        if (!is_better)
            curve_copy(&graph->clocks[i].curve, &before[i]);
        arrfree(before[i].values);
    }
    free(before);
    return is_better;
}

static double shared_time(const struct clock_graph *graph, const struct proof *proof)
{
    return proof->sent + curve_at(&graph->clocks[proof->from].curve, proof->sent);
}

/* The proofs of each of several equal parts of the run: an array of arrays. Curves that bend more get more. */
static struct proof **split_by_time(const struct clock_graph *graph)
{
    enum { FEWEST_PARTS = 4, SEGMENTS_PER_PART = 4, PART_BUDGET = 1 << 22 };
    size_t count = FEWEST_PARTS;
    for (size_t i = 0; i < count_clocks(graph); i++)
        count = MAX(count,
                    MIN(arrlenu(graph->clocks[i].curve.values) / SEGMENTS_PER_PART, PART_BUDGET / count_clocks(graph)));
    double first = INFINITY, last = -INFINITY;
    for (size_t i = 0; i < arrlenu(graph->proofs); i++) {
        first = fmin(first, shared_time(graph, &graph->proofs[i]));
        last = fmax(last, shared_time(graph, &graph->proofs[i]) + 1);
    }
    struct proof **parts = NULL;
    for (size_t i = 0; i < arrlenu(graph->proofs); i++) {
        size_t index = (size_t)((shared_time(graph, &graph->proofs[i]) - first) / (last - first) * (double)count);
        struct proof **part = arrslot(parts, index);
        arrput(*part, graph->proofs[i]);
    }
    return parts;
}

/* A close exchange speaks only for its own time, so each part of the run that has any must vouch for itself. */
double *clock_graph_error_bounds(struct clock_graph *graph)
{
    index_proofs(graph);
    double *bounds = find_round_trips(graph, false);
    struct proof **parts = split_by_time(graph);
    for (size_t part = 0; part < arrlenu(parts); part++) {
        struct clock_graph during = {graph->clocks, parts[part]};
        index_proofs(&during);
        double *own = find_round_trips(&during, false);
        for (size_t i = 0; i < count_clocks(graph); i++)
            bounds[i] = isinf(own[i]) ? bounds[i] : MAX(bounds[i], own[i]);
        free(own);
        arrfree(parts[part]);
    }
    arrfree(parts);
    return bounds;
}

void clock_graph_free(struct clock_graph *graph)
{
    for (size_t i = 0; i < count_clocks(graph); i++) {
        arrfree(graph->clocks[i].by_wall.values);
        arrfree(graph->clocks[i].curve.values);
        arrfree(graph->clocks[i].proofs);
    }
    arrfree(graph->clocks);
    arrfree(graph->proofs);
}
