#include "analysis/history_sums.h"

static size_t index_of(enum role role)
{
    return role_is_call(role) ? 1 + role - ROLE_CALL : 0;
}

void history_sums_extend(struct history_sums *sums, const struct stretch *history, size_t end)
{
    if (!sums->stretches)
        arrput(sums->stretches, ((struct summed_stretch){.stretch = *history}));
    /* The newest stretch of a history may have grown since it was taken in. */
    for (size_t i = arrlenu(sums->stretches) - 1; i < end; i++) {
        sums->stretches[i].stretch = history[i];
        struct summed_stretch next = sums->stretches[i];
        next.before_ns[index_of(history[i].activity.role)] += i ? history[i].end_ns - history[i - 1].end_ns : 0;
        arrput(sums->stretches, next);
    }
}

static bool has_wait(const struct history_sums *sums, size_t first, size_t end)
{
    return history_sums_between(sums, first, end, index_of(ROLE_SYNC_CALL)) ||
           history_sums_between(sums, first, end, index_of(ROLE_COPY_CALL));
}

size_t history_sums_find_wait(const struct history_sums *sums, size_t first, size_t end)
{
    if (!has_wait(sums, first, end))
        return end;
    while (first + 1 < end) {
        size_t middle = first + (end - first) / 2;
        *(has_wait(sums, first, middle) ? &end : &first) = middle;
    }
    return first;
}

void history_sums_settle(struct history_sums *sums, claim_settler *settle, void *context)
{
    for (size_t kind = 0; kind < CLAIM_KINDS; kind++) {
        int64_t times = 0;
        for (size_t i = 0; i < arrlenu(sums->claims[kind]); i++) {
            const struct summed_stretch *item = &sums->stretches[i];
            if (times += sums->claims[kind][i])
                settle(context, kind, item->stretch.activity,
                       (uint64_t)times * (item->stretch.end_ns - item[-1].stretch.end_ns));
        }
        arrfree(sums->claims[kind]);
    }
    arrfree(sums->stretches);
    *sums = (struct history_sums){0};
}
