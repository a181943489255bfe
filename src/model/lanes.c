#include "model/lanes.h"

#include "model/vocabulary.h"

/*
 * A lane's room is the latest end that a new span may have there. The extra lanes' rooms are the leaves of a tree in
 * which each node holds the larger of its children, so finding the first that fits takes logarithmic time.
 */
struct lane_set {
    uint32_t own;    /* lane 0's index plus one */
    uint32_t *extra; /* the indices of lanes 1, 2 ... */
    uint64_t *tree;  /* node 1 is the root; leaves beyond the last lane have unlimited room */
    size_t leaf_count;
};

/* One more than the end, so that a full lane's 0 refuses even a span that ends at 0. */
static inline uint64_t room_needed(uint64_t end_ns)
{
    return end_ns + (end_ns < UINT64_MAX);
}

static inline uint64_t lane_room(const struct lanes *lanes, const struct lane *lane)
{
    size_t depth = arrlenu(lane->open);
    if (!depth)
        return UINT64_MAX;
    return depth == lanes->max_depth ? 0 : room_needed(lane->open[depth - 1].key);
}

static void update_tree(const struct lanes *lanes, const struct lane *lane)
{
    const struct lane_set *set = &lanes->tracks[lane->track];
    size_t node = set->leaf_count + lane->number - 1;
    set->tree[node] = lane_room(lanes, lane);
    for (node /= 2; node > 0; node /= 2)
        set->tree[node] = MAX(set->tree[2 * node], set->tree[2 * node + 1]);
}

static void grow_tree(const struct lanes *lanes, struct lane_set *set)
{
    set->leaf_count = MAX(set->leaf_count * 2, 1);
    size_t size = 2 * set->leaf_count * sizeof *set->tree;
    set->tree = memset(xrealloc(set->tree, size), 0xff, size);
    for (size_t i = 0; i < arrlenu(set->extra); i++)
        update_tree(lanes, &lanes->lanes[set->extra[i]]);
}

static uint32_t add_lane(struct lanes *lanes, uint32_t track, size_t number)
{
    arrput(lanes->lanes, ((struct lane){.track = track, .number = (uint32_t)number}));
    return (uint32_t)arrlenu(lanes->lanes) - 1;
}

static uint32_t find_extra_lane(struct lanes *lanes, uint32_t track, uint64_t room)
{
    struct lane_set *set = &lanes->tracks[track];
    if (!set->tree || set->tree[1] < room)
        grow_tree(lanes, set);
    size_t node = 1;
    while (node < set->leaf_count)
        node = 2 * node + (set->tree[2 * node] < room);

    size_t leaf = node - set->leaf_count;
    if (leaf == arrlenu(set->extra))
        arrput(set->extra, add_lane(lanes, track, leaf + 1));
    return set->extra[leaf];
}

static bool is_off_the_call_stack(const struct trace *trace, const struct record *record)
{
    static const char start_stop[] = OPERATION_STARTED_RANGE;
    enum domain domain = trace_domain(trace, record);
    if (domain != DOMAIN_MARKER)
        return domain == DOMAIN_KFD;
    const struct string *operation = trace_string(trace, record->operation);
    return operation->length == sizeof start_stop - 1 && memcmp(operation->text, start_stop, sizeof start_stop) == 0;
}

static uint32_t find_lane(struct lanes *lanes, const struct trace *trace, const struct record *record, uint32_t track)
{
    struct lane_set *set = arrslot(lanes->tracks, track);
    uint64_t room = room_needed(record->end_ns);
    if (is_off_the_call_stack(trace, record))
        return find_extra_lane(lanes, track, room);
    if (!set->own)
        set->own = add_lane(lanes, track, 0) + 1;
    return lane_room(lanes, &lanes->lanes[set->own - 1]) >= room ? set->own - 1 : find_extra_lane(lanes, track, room);
}

uint32_t lanes_open_span(struct lanes *lanes, const struct trace *trace, const struct record *record, uint32_t track,
                         uint32_t tag)
{
    uint32_t index = find_lane(lanes, trace, record, track);
    struct lane *lane = &lanes->lanes[index];
    arrput(lane->open, ((struct heap_item){record->end_ns, tag}));
    if (lane->number)
        update_tree(lanes, lane);
    heap_push(&lanes->ends, record->end_ns, index);
    return index;
}

/* A lane's innermost span ends first, so it does not matter in which order the heap yields equal ends. */
struct closed_span lanes_close_span(struct lanes *lanes)
{
    uint32_t index = (uint32_t)heap_pop(lanes->ends).value;
    struct lane *lane = &lanes->lanes[index];
    struct heap_item span = arrpop(lane->open);
    if (lane->number)
        update_tree(lanes, lane);
    return (struct closed_span){span.key, index, (uint32_t)span.value};
}

void lanes_clear(struct lanes *lanes)
{
    for (size_t i = 0; i < arrlenu(lanes->lanes); i++)
        arrfree(lanes->lanes[i].open);
    for (size_t i = 0; i < arrlenu(lanes->tracks); i++) {
        arrfree(lanes->tracks[i].extra);
        free(lanes->tracks[i].tree);
    }
    arrfree(lanes->lanes);
    arrfree(lanes->tracks);
    arrfree(lanes->ends);
}
