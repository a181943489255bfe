/* A collective names its communicator, but not this process's rank in it. These hooks tell the reader. */
#include "probes/calls/call.h"
#include "probes/calls/linker.h"
#include "probes/common/redirect.h"
#include "probes/common/registry.h"

enum { SUCCESS = 0, IN_PROGRESS = 7, UNIQUE_ID_SIZE = 128 };

static struct registry announced;

static void set_announced(uint64_t handle, bool is_announced)
{
    struct registry_entry *entry = registry_get(&announced, handle, sizeof *entry);
    if (entry)
        registry_set_defined(entry, is_announced);
}

static void announce(struct call_communicator communicator)
{
    set_announced(communicator.handle, true);
    recorder_define(SPOOL_RCCL, CALL_COMMUNICATOR_RANK, &communicator, sizeof communicator / sizeof(uint64_t), NULL);
}

/* What the call returned through that argument; NULL if it failed. */
static const uint64_t *created(const struct call *call, size_t argument, uint64_t result)
{
    return result == SUCCESS || result == IN_PROGRESS ? (const uint64_t *)call->words[argument] : NULL;
}

/* (comm, nranks, commId, rank) */
static void after_init_rank(struct call *call, uint64_t result)
{
    const uint64_t *handle = created(call, 0, result), *words = call->words;
    if (handle)
        announce((struct call_communicator){*handle, words[2], (int32_t)words[3], (int32_t)words[1]});
}

/* (newcomm, nranks, myrank, nId, commIds) */
static void after_init_scalable(struct call *call, uint64_t result)
{
    const uint64_t *handle = created(call, 0, result), *words = call->words;
    if (handle && words[4])
        announce((struct call_communicator){*handle, call_digest((const void *)words[4], UNIQUE_ID_SIZE),
                                            (int32_t)words[2], (int32_t)words[1]});
}

/* (comm, ndev) */
static void after_init_all(struct call *call, uint64_t result)
{
    const uint64_t *handles = created(call, 0, result);
    for (int32_t rank = 0, size = (int32_t)call->words[1]; handles && rank < size; rank++)
        announce((struct call_communicator){handles[rank], 0, rank, size});
}

/* (comm, color, key, newcomm) */
static void after_split(struct call *call, uint64_t result)
{
    const uint64_t *child = created(call, 3, result);
    if (!child)
        return;
    struct call_split split = {call->words[0], *child, (uint32_t)call->words[1]};
    recorder_define(SPOOL_RCCL, CALL_COMMUNICATOR_SPLIT, &split, sizeof split / sizeof(uint64_t), NULL);
}

/* Before the call, since another thread may be given the same handle as soon as it is free. */
static void before_destroy(struct call *call)
{
    set_announced(call->words[0], false);
    recorder_define(SPOOL_RCCL, CALL_COMMUNICATOR_END, call->words, 1, NULL);
}

/* Only the library knows the rank in a communicator that was split off. A call's success shows that it may be asked. */
static void after_use(struct call *call, uint64_t result)
{
    typedef int query(uint64_t handle, int32_t * answer);
    struct call_communicator communicator = {.handle = call->words[call->function->subject]};
    const struct registry_entry *entry = registry_find(&announced, communicator.handle);
    if (result != SUCCESS || !communicator.handle || (entry && registry_is_defined(entry)))
        return;
    query *get_rank = (query *)linker_find_beside("ncclCommUserRank", (void *)call->next);
    query *get_size = (query *)linker_find_beside("ncclCommCount", (void *)call->next);
    if (get_rank && get_size && get_rank(communicator.handle, &communicator.rank) == SUCCESS &&
        get_size(communicator.handle, &communicator.size) == SUCCESS)
        announce(communicator);
}

const struct call_hook rccl_init_rank_hook = {.before_end = after_init_rank};
const struct call_hook rccl_init_scalable_hook = {.before_end = after_init_scalable};
const struct call_hook rccl_split_hook = {.before_end = after_split};
const struct call_hook rccl_init_all_hook = {.before_end = after_init_all};
const struct call_hook rccl_destroy_hook = {.before_begin = before_destroy};
const struct call_hook rccl_use_hook = {.before_end = after_use};

REGISTER_REDIRECT(rccl_redirect, "nccl", call_bind_symbol);
