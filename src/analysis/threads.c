#include "analysis/threads.h"

#include <xxhash.h>

enum { SHORTEST_HISTORY = 2048, FEW_THREADS = 64 };

void threads_begin(struct threads *threads, struct profile *profile, bool feeds_devices)
{
    *threads = (struct threads){.profile = profile, .feeds_devices = feeds_devices};
    credits_begin(&threads->credits, profile);
}

/* Sums up stretches 1 to `count` by activity, which is all that a gap that spans them asks. Returns how many remain. */
static size_t merge_stretches(struct stretch *history, size_t count)
{
    struct map places = {0};
    size_t kept = 0;
    uint64_t start_ns = history[0].end_ns;
    for (size_t i = 1; i <= count; i++) {
        struct stretch stretch = history[i];
        uint64_t key = XXH3_64bits(&stretch.activity, sizeof stretch.activity), place = map_get(&places, key);
        if (!place) {
            map_put(&places, key, place = ++kept);
            history[place] = (struct stretch){0, stretch.activity};
        }
        history[place].end_ns += stretch.end_ns - start_ns;
        start_ns = stretch.end_ns;
    }
    for (size_t i = 1; i <= kept; i++)
        history[i].end_ns += history[i - 1].end_ns;
    map_free(&places);
    return kept;
}

/* How many stretches no gap can reach back to. The first that stays only tells where the second starts. */
static size_t count_stale(const struct threads *threads, const struct thread_track *track)
{
    uint64_t needed_from_ns = UINT64_MAX;
    for_each_in (until_ns, threads->worked_until_ns)
        needed_from_ns = MIN(needed_from_ns, *until_ns);
    size_t stale = 0;
    while (stale + 2 < arrlenu(track->history) && track->history[stale + 1].end_ns < needed_from_ns)
        stale++;
    return stale;
}

/* Thousands of threads cannot each keep the room of a full history. */
static void avoid_growth(const struct threads *threads, struct thread_track *track)
{
    size_t stale = count_stale(threads, track);
    if (stale < arrlenu(track->history) / 2)
        return;
    arrdeln(track->history, 0, stale);
    track->forgotten += stale;
    track->shortenings++;
}

static void shorten_history(const struct threads *threads, struct thread_track *track)
{
    size_t stale = count_stale(threads, track);
    arrdeln(track->history, 0, stale);
    if (arrlenu(track->history) > track->history_limit / 2) {
        /* The oldest may be the call that drained the device, and the newest lie after the next launch. */
        size_t count = arrlenu(track->history) * 3 / 4, kept = merge_stretches(track->history + 1, count);
        arrdeln(track->history, kept + 2, count - kept);
    }
    track->history_limit = MAX(SHORTEST_HISTORY, 2 * arrlenu(track->history));
    track->forgotten = 0;
    track->shortenings++;
}

static inline void remember(const struct threads *threads, struct thread_track *track, const struct activity *activity)
{
    struct stretch *last = &arrlast(track->history);
    if (memcmp(&last->activity, activity, sizeof *activity) == 0) {
        last->end_ns = track->now_ns;
        return;
    }
    last = arraddnptr(track->history, 1);
    last->end_ns = track->now_ns;
    last->activity = *activity;
    if (arrlenu(track->history) + track->forgotten >= track->history_limit)
        shorten_history(threads, track);
    else if (arrlenu(track->history) == arrcap(track->history) && arrlenu(threads->tracks) > FEW_THREADS)
        avoid_growth(threads, track);
}

static inline void spend(struct threads *threads, struct thread_track *track, const struct frame *frame,
                         uint64_t until_ns)
{
    if (until_ns <= track->now_ns)
        return;
    uint64_t ns = until_ns - track->now_ns;
    track->now_ns = until_ns;
    profile_add_self(threads->profile, frame->row, ns);
    if (frame->activity.role == ROLE_MPI_CALL)
        track->mpi_ns += ns;
    else if (track->open_requests)
        track->hidden_ns += ns;
    if (threads->feeds_devices)
        remember(threads, track, &frame->activity);
}

static inline void close_frames(struct threads *threads, struct thread_track *track, uint64_t now_ns)
{
    while (arrlenu(track->frames) > 1 && arrlast(track->frames).end_ns <= now_ns) {
        const struct frame *ended = &track->frames[--stbds_header(track->frames)->length];
        spend(threads, track, ended, ended->end_ns);
    }
}

struct thread_track *threads_advance(struct threads *threads, uint32_t thread, uint64_t now_ns)
{
    struct thread_track *track = arrslot(threads->tracks, thread);
    if (!track->frames) {
        arrput(track->frames, ((struct frame){.end_ns = UINT64_MAX}));
        arrput(track->history, ((struct stretch){0}));
        arrput(track->history, ((struct stretch){.end_ns = now_ns}));
        track->history_limit = SHORTEST_HISTORY;
        track->now_ns = now_ns;
    }
    close_frames(threads, track, now_ns);
    spend(threads, track, &arrlast(track->frames), now_ns);
    return track;
}

const struct frame *threads_enter(struct threads *threads, const struct step *step)
{
    struct thread_track *track = threads_advance(threads, step->thread, step->start_ns);
    /* A tool's rounding may let a range start just before its forerunner ends, or end just after its parent. */
    const struct frame *parent = &arrlast(track->frames);
    while (parent->end_ns < step->start_ns + (step->end_ns - step->start_ns) / 2)
        parent--;
    struct frame inherited = *parent;
    while (arrlast(track->frames).end_ns < step->end_ns)
        stbds_header(track->frames)->length--;
    struct frame *frame = arraddnptr(track->frames, 1);
    *frame = inherited;
    track->is_traced = true;
    if (threads->feeds_devices && step->id)
        credits_note_launcher(&threads->credits, step->id,
                              (struct launcher){step->end_ns,
                                                frame->range_id,
                                                {step->role == ROLE_RANGE ? frame->range_count : step->thread},
                                                step->row});
    frame->end_ns = step->end_ns;
    frame->row = step->row;
    if (step->role == ROLE_REGION)
        frame->region = step->row;
    if (step->role == ROLE_RANGE) {
        frame->range_id = step->id;
        frame->range_count = step->id ? frame->range_count + 1 : 0;
        frame->activity.range = step->row;
    }
    if (!role_is_call(frame->activity.role)) {
        frame->activity.row = step->row;
        frame->activity.role = step->role;
        frame->activity.site = role_is_call(step->role) ? step->site : 0;
    }
    return frame;
}

bool threads_end(struct threads *threads, struct rank_usage *usage, struct error *err)
{
    for_each_in (track, threads->tracks) {
        close_frames(threads, track, UINT64_MAX);
        if (track->mpi_ns > usage->exposed_ns) {
            usage->exposed_ns = track->mpi_ns;
            usage->hidden_ns = track->hidden_ns;
        }
        arrfree(track->frames);
        arrfree(track->history);
    }
    arrfree(threads->tracks);
    arrfree(threads->worked_until_ns);
    return credits_end(&threads->credits, err);
}
