/*
 * Work is credited to its innermost range alone, and a range passes its credit outwards when its lane's work has
 * left it. So a piece of work costs the steps from the last one's range to its own, however deep both lie.
 */
#include "analysis/credits.h"

struct creditor {
    uint64_t id;
    uint64_t ns, count;
    uint32_t row;
    bool is_repeat; /* a range that is open twice, as in a recursion, is credited once */
};

void credits_begin(struct credits *credits, struct profile *profile)
{
    *credits = (struct credits){.profile = profile, .launchers.item_size = sizeof(struct launcher)};
}

static struct launcher find_launcher(struct credits *credits, uint64_t id)
{
    const struct launcher *found = id ? paged_table_find(&credits->launchers, id) : NULL;
    return found ? *found : (struct launcher){0};
}

static bool is_range(const struct credits *credits, uint32_t row)
{
    return credits->profile->states[row].role == ROLE_RANGE;
}

static void credit_row(struct credits *credits, uint32_t row, uint64_t ns, uint64_t count)
{
    credits->profile->rows[row].device_ns += ns;
    credits->profile->rows[row].device_count += count;
}

static void shorten_path(struct credits *credits, struct creditor *path, size_t length)
{
    while (arrlenu(path) > length) {
        struct creditor left = arrpop(path);
        if (!left.is_repeat) {
            credit_row(credits, left.row, left.ns, left.count);
            credits->profile->states[left.row].path_count--;
        }
        if (arrlenu(path)) {
            arrlast(path).ns += left.ns;
            arrlast(path).count += left.count;
        }
    }
}

static void lengthen_path(struct credits *credits, struct creditor **path, struct creditor entered)
{
    struct row_state *state = &credits->profile->states[entered.row];
    entered.is_repeat = state->path_place < arrlenu(*path) && (*path)[state->path_place].row == entered.row;
    for (size_t i = state->path_count ? arrlenu(*path) : 0; i-- > 0 && !entered.is_repeat;)
        entered.is_repeat = (*path)[i].row == entered.row;
    if (!entered.is_repeat) {
        state->path_count++;
        state->path_place = (uint16_t)arrlenu(*path);
    }
    arrput(*path, entered);
}

/* Makes the path end in the range of that id, or empties it if there is none. */
static void move_path(struct credits *credits, struct creditor **path, uint64_t id)
{
    size_t shared = 0;
    for (uint32_t inner_depth = UINT32_MAX; !shared;) {
        struct launcher range = find_launcher(credits, id);
        if (!is_range(credits, range.row) || range.depth >= inner_depth)
            break;
        if (range.depth < arrlenu(*path) && (*path)[range.depth].id == id)
            shared = range.depth + 1;
        else
            arrput(credits->newcomers, ((struct creditor){.id = id, .row = range.row}));
        inner_depth = range.depth;
        id = range.outer_id;
    }
    shorten_path(credits, *path, shared);
    while (arrlenu(credits->newcomers))
        lengthen_path(credits, path, arrpop(credits->newcomers));
}

struct launcher credits_add(struct credits *credits, const struct step *work)
{
    uint64_t ns = work->end_ns - work->start_ns, id = work->id;
    struct launcher link = find_launcher(credits, id), call = {.thread = work->thread};
    if (role_is_call(credits->profile->states[link.row].role))
        call = link;
    if (!link.row)
        link = find_launcher(credits, id = work->parent_id);
    if (link.row) {
        struct creditor **path =
            arrslot(credits->paths, (size_t)call.thread * STEP_LANES + (work->flags >> STEP_LANE_SHIFT));
        move_path(credits, path, is_range(credits, link.row) ? id : link.outer_id);
        if (arrlenu(*path)) {
            arrlast(*path).ns += ns;
            arrlast(*path).count++;
        }
    } else if (work->range_name) {
        uint32_t row = profile_find_range(credits->profile, work->range_name);
        if (is_range(credits, row))
            credit_row(credits, row, ns, 1);
    }
    return call;
}

bool credits_end(struct credits *credits, struct error *err)
{
    for_each_in (path, credits->paths) {
        shorten_path(credits, *path, 0);
        arrfree(*path);
    }
    arrfree(credits->paths);
    arrfree(credits->newcomers);
    bool ok = paged_table_close(&credits->launchers, err);
    credits->launchers = (struct paged_table){0};
    return ok;
}
