#include "probes/nvtx/stacks.h"

#include "recorder/recorder.h"

static FAST_THREAD_LOCAL struct {
    /* The domain of the range at each depth, and 0 above. Deeper ranges count as whoever's pops them. */
    uint16_t owners[RECORDER_TRACKED_DEPTH];
    uint16_t owned_count; /* of those that are not 0 */
    uint16_t nccl_depth;
    bool nccl_is_recorded;
} local;

static __attribute__((noinline)) int push(const char *name, int level)
{
    recorder_push(name);
    return level;
}

static __attribute__((noinline)) int pop(int level)
{
    recorder_end(SPOOL_MARKER, NULL, 0);
    return level;
}

/* A fixed count, which compilers turn into a few vector instructions. */
enum { OWNERS_PER_BLOCK = 32 };

static uint16_t count_in_block(const uint16_t *owners, uint16_t owner)
{
    uint16_t count = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < OWNERS_PER_BLOCK; i++)
        count += owners[i] == owner;
    return count;
}

static int count_below(uint32_t depth, uint16_t owner)
{
    uint32_t count = depth > RECORDER_TRACKED_DEPTH ? depth - RECORDER_TRACKED_DEPTH : 0;
    uint32_t left = depth - count;
    for (; left >= OWNERS_PER_BLOCK; left -= OWNERS_PER_BLOCK)
        count += count_in_block(local.owners + left - OWNERS_PER_BLOCK, owner);
    while (left-- > 0)
        count += local.owners[left] == owner;
    return (int)count;
}

static void set_owner(uint32_t depth, uint16_t owner)
{
    local.owned_count += (owner != 0) - (local.owners[depth] != 0);
    local.owners[depth] = owner;
}

static int push_among_others(uint16_t owner, const char *name)
{
    uint32_t depth = recorder_depth(SPOOL_MARKER);
    if (depth < RECORDER_TRACKED_DEPTH)
        set_owner(depth, owner);
    int level = count_below(depth, owner);
    return recorder_skip_begin(SPOOL_MARKER) ? level : push(name, level);
}

static int pop_among_others(uint16_t owner)
{
    uint32_t depth = recorder_depth(SPOOL_MARKER), found = depth;
    if (depth > RECORDER_TRACKED_DEPTH)
        return pop(count_below(depth - 1, owner));
    while (found > 0 && local.owners[found - 1] != owner)
        found--;
    if (found-- == 0)
        return -1;
    if (found != depth - 1) {
        recorder_raise(depth - 1 - found);
        memmove(local.owners + found, local.owners + found + 1, (depth - 1 - found) * sizeof *local.owners);
        local.owners[depth - 1] = owner;
    }
    set_owner(depth - 1, 0);
    return pop(count_below(found, owner));
}

int nvtx_push(const char *name)
{
    int level = (int)recorder_depth(SPOOL_MARKER);
    if (!LIKELY(!local.owned_count))
        return push_among_others(0, name);
    return recorder_skip_begin(SPOOL_MARKER) ? level : push(name, level);
}

int nvtx_pop(void)
{
    int level = (int)recorder_depth(SPOOL_MARKER) - 1;
    if (!LIKELY(!local.owned_count))
        return pop_among_others(0);
    return recorder_skip_end(SPOOL_MARKER) ? level : pop(level);
}

/* NCCL pushes a range in most of its calls. That is all that there is to see of an NCCL that was linked statically;
 * otherwise a wrapper is recording the call already, with its arguments. */
static int push_nccl(const char *name)
{
    if (!local.nccl_depth) {
        local.nccl_is_recorded = !recorder_depth(SPOOL_RCCL) && name && strncmp(name, "nccl", 4) == 0;
        if (local.nccl_is_recorded)
            recorder_put(spool_long_unit(SPOOL_BEGIN, SPOOL_RCCL, false, 0), RECORD_IF_ON, name, NULL, 0);
    }
    return local.nccl_depth++;
}

static int pop_nccl(void)
{
    if (!local.nccl_depth)
        return -1;
    if (local.nccl_depth == 1 && local.nccl_is_recorded)
        recorder_end(SPOOL_RCCL, NULL, 0);
    return --local.nccl_depth;
}

int nvtx_push_in(const struct nvtx_domain *domain, const char *name)
{
    if (!domain)
        return nvtx_push(name);
    return domain->is_nccl ? push_nccl(name) : push_among_others(domain->number, name);
}

int nvtx_pop_in(const struct nvtx_domain *domain)
{
    if (!domain)
        return nvtx_pop();
    return domain->is_nccl ? pop_nccl() : pop_among_others(domain->number);
}
