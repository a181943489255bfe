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
        struct summed_stretch *next = arraddnptr(sums->stretches, 1);
        size_t own = index_of(history[i].activity.role);
        uint64_t ns = i ? history[i].end_ns - history[i - 1].end_ns : 0;
        next->stretch = next[-1].stretch = history[i];
        for (size_t role = 0; role < SUMMED_ROLES; role++)
            next->before_ns[role] = next[-1].before_ns[role] + (role == own ? ns : 0);
    }
}

static inline bool has_wait(const struct history_sums *sums, size_t first, size_t end)
{
    return history_sums_between(sums, first, end, index_of(ROLE_SYNC_CALL)) |
           history_sums_between(sums, first, end, index_of(ROLE_COPY_CALL));
}

size_t history_sums_find_wait(const struct history_sums *sums, size_t first, size_t end)
{
    if (!has_wait(sums, first, end))
        return end;
    while (first + 1 < end) {
        size_t middle = first + (end - first) / 2;
        bool is_before = has_wait(sums, first, middle);
        end = is_before ? middle : end;
        first = is_before ? first : middle;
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
