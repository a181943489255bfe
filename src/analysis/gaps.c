#include "analysis/gaps.h"

#include "analysis/history_sums.h"

enum {
    TURNAROUND_NS = 10000,  /* a device may take this long between two pieces of work that are both queued */
    ROUND_TRIP_NS = 100000, /* and a host this long to learn that the device is idle, and to launch again */
    TINY_GAP_NS = 500000,   /* a longer gap is no mere cost of launching */
};

enum run_kind { RUN_NONE, RUN_OF_TINY_KERNELS, RUN_OF_SMALL_COPIES, RUN_KIND_COUNT };

struct verdict {
    struct devices *devices;
    struct device *device; /* NULL while claims are settled, whose time has been counted and needs only its blame */
    uint32_t work_row;
    enum run_kind run;     /* that the work is part of */
    struct activity drain; /* the call that let the device run dry; of ROLE_CODE if none did */
    uint64_t loss_ns[LOSS_KIND_COUNT];
};

/* The stretches of a thread that a gap meets: the first and the last in part, and those between them whole. */
struct host_gap {
    const struct stretch *history;
    size_t first, last;
    uint64_t start_ns, launched_ns;
    struct history_sums *sums; /* of those between; NULL if they are to be visited */
};

/* The kinds of claim are these times the kinds of run. */
static const enum role drain_roles[CLAIM_KINDS / RUN_KIND_COUNT] = {ROLE_CODE, ROLE_SYNC_CALL, ROLE_COPY_CALL};

static enum idle_cause cause_of(enum role role)
{
    return role == ROLE_SYNC_CALL    ? IDLE_SYNC
           : role == ROLE_COPY_CALL  ? IDLE_COPY
           : role == ROLE_SETUP_CALL ? IDLE_SETUP
           : role == ROLE_MPI_CALL   ? IDLE_RANK
                                     : IDLE_HOST;
}

static void charge(struct verdict *verdict, enum idle_cause cause, enum loss_kind kind, const struct activity *cited,
                   uint64_t ns)
{
    struct activity blamed = {cited->row, cited->range, cited->site, cited->role};
    bool is_cost_of_launching = kind == LOSS_HOST_LATE || kind == LOSS_LAUNCH_DELAY || kind == LOSS_UNEXPLAINED;
    bool is_copy = verdict->run == RUN_OF_SMALL_COPIES;
    if (verdict->run && (is_cost_of_launching || (is_copy && (kind == LOSS_COPIES || kind == LOSS_SYNC)))) {
        kind = is_copy ? LOSS_SMALL_COPIES : LOSS_TINY_KERNELS;
        if (!is_copy || !role_is_call(blamed.role))
            blamed = (struct activity){.row = verdict->work_row, .range = blamed.range};
    }
    if (!verdict->device) {
        ledger_blame(&verdict->devices->ledgers[kind], blamed, ns);
        return;
    }
    verdict->device->usage.tiny_idle_ns += kind == LOSS_TINY_KERNELS ? ns : 0;
    verdict->device->usage.idle_by_cause[cause] += ns;
    verdict->loss_ns[kind] += ns;
    devices_lose(verdict->devices, verdict->device, kind, blamed, ns);
}

static enum loss_kind loss_of(enum role role)
{
    static const enum loss_kind kinds[] = {[IDLE_HOST] = LOSS_HOST_LATE,
                                           [IDLE_SYNC] = LOSS_SYNC,
                                           [IDLE_COPY] = LOSS_COPIES,
                                           [IDLE_RANK] = LOSS_COMMUNICATION,
                                           [IDLE_SETUP] = LOSS_SETUP};
    return kinds[cause_of(role)];
}

static void charge_host(struct verdict *verdict, const struct activity *activity, uint64_t ns)
{
    charge(verdict, cause_of(activity->role), loss_of(activity->role), activity, ns);
}

static inline void charge_stretch(struct verdict *verdict, const struct activity *activity, uint64_t ns)
{
    if (!ns)
        return;
    bool is_drained = verdict->drain.role != ROLE_CODE && cause_of(activity->role) == IDLE_HOST;
    charge_host(verdict, is_drained ? &verdict->drain : activity, ns);
    if (is_drained && activity->row != BLAMED_ELSEWHERE)
        map_add(&verdict->devices->ledgers[loss_of(verdict->drain.role)].held_back, activity->row, ns);
}

static struct activity blamed_elsewhere(enum role role)
{
    return (struct activity){.row = BLAMED_ELSEWHERE, .range = BLAMED_ELSEWHERE, .role = role};
}

static void settle_claim(void *devices, size_t kind, struct activity activity, uint64_t ns)
{
    struct verdict verdict = {.devices = devices,
                              .work_row = BLAMED_ELSEWHERE,
                              .run = kind % RUN_KIND_COUNT,
                              .drain = blamed_elsewhere(drain_roles[kind / RUN_KIND_COUNT])};
    charge_stretch(&verdict, &activity, ns);
}

void gaps_settle(struct devices *devices)
{
    for_each_in (sums, devices->sums)
        history_sums_settle(sums, settle_claim, devices);
    arrfree(devices->sums);
}

/* Counts the time of the whole stretches now, and leaves the blame that goes by their own rows for later. */
static void claim_between(struct verdict *verdict, const struct host_gap *gap)
{
    for (size_t i = 0; i < SUMMED_ROLES; i++) {
        struct activity activity = blamed_elsewhere(summed_role(i));
        charge_stretch(verdict, &activity, history_sums_between(gap->sums, gap->first + 1, gap->last, i));
    }
    size_t drain = 0;
    while (drain_roles[drain] != verdict->drain.role)
        drain++;
    history_sums_claim(gap->sums, gap->first + 1, gap->last, drain * RUN_KIND_COUNT + verdict->run);
}

/* The place of the first stretch that ends no earlier, or else of the last. It is mostly near the end. */
static size_t find_stretch(const struct stretch *history, uint64_t time_ns)
{
    size_t place = arrlenu(history) - 1, step = 1;
    for (; step < place && history[place - step].end_ns >= time_ns; step *= 2)
        place -= step;
    while (step /= 2)
        place -= step < place && history[place - step].end_ns >= time_ns ? step : 0;
    return place;
}

/* Sums pay only once gaps have spanned the same stretches several times. */
static struct history_sums *find_sums(struct devices *devices, const struct thread_track *track, uint32_t thread,
                                      const struct host_gap *gap)
{
    if (gap->last - gap->first <= SUMMED_ROLES)
        return NULL;
    struct history_sums *sums = arrslot(devices->sums, thread);
    if (sums->shortenings != track->shortenings)
        history_sums_settle(sums, settle_claim, devices);
    sums->shortenings = track->shortenings;
    sums->walked += gap->last - gap->first;
    if (sums->walked <= 2 * arrlenu(track->history))
        return NULL;
    history_sums_extend(sums, track->history, gap->last);
    return sums;
}

static uint64_t overlap_ns(const struct stretch *stretch, uint64_t start_ns, uint64_t end_ns)
{
    uint64_t from_ns = MAX(stretch[-1].end_ns, start_ns), to_ns = MIN(stretch->end_ns, end_ns);
    return to_ns - MIN(from_ns, to_ns);
}

/* With sums, only the first stretch and the last are visited. */
static size_t next_to_visit(const struct host_gap *gap, size_t place)
{
    return gap->sums && place == gap->first ? gap->last : place + 1;
}

static uint64_t find_host_work_ns(const struct host_gap *gap)
{
    uint64_t ns = 0;
    for (size_t i = gap->first; i <= gap->last; i = next_to_visit(gap, i))
        if (cause_of(gap->history[i].activity.role) == IDLE_HOST)
            ns += overlap_ns(&gap->history[i], gap->start_ns, gap->launched_ns);
    for (size_t i = 0; gap->sums && i < SUMMED_ROLES; i++)
        if (cause_of(summed_role(i)) == IDLE_HOST)
            ns += history_sums_between(gap->sums, gap->first + 1, gap->last, i);
    return ns;
}

/* The call that let the device run dry, if the host could have done its work of the gap in the time that it waited. */
static struct activity find_drain(const struct host_gap *gap)
{
    for (size_t i = gap->first; i <= gap->last && gap->history[i - 1].end_ns < gap->launched_ns;) {
        const struct stretch *stretch = &gap->history[i];
        if (stretch->activity.role == ROLE_SYNC_CALL || stretch->activity.role == ROLE_COPY_CALL) {
            uint64_t waited_ns = stretch->end_ns - stretch[-1].end_ns - overlap_ns(stretch, gap->start_ns, UINT64_MAX);
            return find_host_work_ns(gap) <= MAX(waited_ns, ROUND_TRIP_NS) ? stretch->activity : (struct activity){0};
        }
        i = gap->sums && i == gap->first ? history_sums_find_wait(gap->sums, i + 1, gap->last) : i + 1;
    }
    return (struct activity){0};
}

/* The host had not launched the work until `launched_ns`; the rest of the gap is the launch's own delay. */
static void explain_by_host(struct verdict *verdict, const struct host_gap *gap, uint64_t delay_ns)
{
    verdict->drain = find_drain(gap);
    for (size_t i = gap->first; i <= gap->last; i = next_to_visit(gap, i))
        charge_stretch(verdict, &gap->history[i].activity,
                       overlap_ns(&gap->history[i], gap->start_ns, gap->launched_ns));
    if (gap->sums)
        claim_between(verdict, gap);
    uint64_t left_ns = gap->launched_ns - gap->start_ns;
    for (size_t kind = 0; kind < LOSS_KIND_COUNT; kind++)
        left_ns -= verdict->loss_ns[kind];
    if (left_ns)
        charge_host(verdict, &(struct activity){0}, left_ns);
    if (verdict->drain.role != ROLE_CODE)
        charge_host(verdict, &verdict->drain, delay_ns);
    else
        charge(verdict, IDLE_LAUNCH, LOSS_LAUNCH_DELAY, &(struct activity){.row = verdict->work_row}, delay_ns);
}

static void note_gap(const struct verdict *verdict, const struct step *work)
{
    const struct device *device = verdict->device;
    for (size_t kind = 0; kind < LOSS_KIND_COUNT; kind++) {
        if (!verdict->loss_ns[kind])
            continue;
        struct ledger *ledger = &verdict->devices->ledgers[kind];
        ledger->gap_ns += verdict->loss_ns[kind];
        ledger->gap_count++;
        if (verdict->loss_ns[kind] <= ledger->worst_ns)
            continue;
        ledger->worst_ns = verdict->loss_ns[kind];
        ledger->worst = (struct gap){device->usage.last_ns, work->start_ns, (uint32_t)(device - verdict->devices->all),
                                     device->last_row, work->row};
    }
}

static enum run_kind find_run(const struct device *device, const struct step *work)
{
    if (work->start_ns - device->usage.last_ns >= TINY_GAP_NS)
        return RUN_NONE;
    if (work->flags & STEP_SMALL_COPY)
        return role_is_transfer(work->role) && device->small_streak >= TINY_RUN ? RUN_OF_SMALL_COPIES : RUN_NONE;
    return device->tiny_streak >= TINY_RUN ? RUN_OF_TINY_KERNELS : RUN_NONE;
}

void gap_explain(struct devices *devices, struct device *device, struct threads *threads, const struct step *work,
                 struct launcher launcher)
{
    uint64_t start_ns = device->usage.last_ns, gap_ns = work->start_ns - start_ns;
    struct verdict verdict = {
        .devices = devices, .device = device, .work_row = work->row, .run = find_run(device, work)};
    const struct thread_track *track = threads_advance(threads, launcher.thread, work->start_ns);
    struct activity itself = {.row = work->row};

    bool was_queued = launcher.row ? launcher.end_ns <= start_ns : gap_ns <= TURNAROUND_NS;
    if (was_queued) {
        charge(&verdict, IDLE_LAUNCH, LOSS_LAUNCH_DELAY, &itself, gap_ns);
    } else if (!track->is_traced) {
        charge(&verdict, IDLE_UNKNOWN, LOSS_UNEXPLAINED, &itself, gap_ns);
    } else {
        uint64_t launched_ns = launcher.row ? MIN(launcher.end_ns, work->start_ns) : work->start_ns;
        struct host_gap gap = {track->history,
                               find_stretch(track->history, start_ns),
                               find_stretch(track->history, launched_ns),
                               start_ns,
                               launched_ns,
                               NULL};
        gap.sums = find_sums(devices, track, launcher.thread, &gap);
        explain_by_host(&verdict, &gap, work->start_ns - launched_ns);
    }
    note_gap(&verdict, work);
}
