/* Defines each communicator as it is made: its parent and its members, from which the reader derives its identity. */
#include "probes/mpi/call.h"

#include <errno.h>
#include <stdlib.h>

enum { HEAD_WORDS = sizeof(struct mpi_communicator) / sizeof(uint64_t) };
enum { MOST_LISTED = 262000 };
_Static_assert((HEAD_WORDS + MOST_LISTED / 2 + 2) * sizeof(uint64_t) <= SPOOL_MAX_PAYLOAD, "they fit a definition");

static struct mpi_communicator measure(mpi_word handle, enum mpi_origin origin)
{
    struct mpi_communicator communicator = {.handle = handle, .origin = origin};
    int is_inter = 0;
    mpi.Comm_rank(handle, &communicator.rank);
    mpi.Comm_size(handle, &communicator.size);
    if (mpi.Comm_test_inter(handle, &is_inter) == 0 && is_inter)
        mpi.Comm_remote_size(handle, &communicator.remote_size);
    return communicator;
}

static void define(const struct mpi_communicator *communicator, size_t rank_count)
{
    recorder_define(SPOOL_MPI, MPI_NOTE_COMMUNICATOR, communicator, HEAD_WORDS + (rank_count + 1) / 2, NULL);
}

/* Keeps apart two jobs that are read together, where their launcher names them. */
static uint64_t hash_job(void)
{
    const char *name = getenv("PMIX_NAMESPACE") ? getenv("PMIX_NAMESPACE") : getenv("PMI_JOBID");
    return name ? hash_text(0, name) : 0;
}

static void know_handles(void)
{
    if (mpi.is_mpich || mpi.world)
        return;
    mpi.world = mpi.Comm_f2c(0);
    mpi.self = mpi.Comm_f2c(1);
    mpi.no_communicator = mpi.Comm_f2c(2);
}

static mpi_word init(struct mpi_call *call)
{
    mpi_begin(call, NULL, 0);
    mpi_word result = mpi_end_plain(mpi_forward(call));
    if ((int)result)
        return result;
    know_handles();
    mpi.has_world = true;
    struct mpi_communicator world = measure(mpi.world, MPI_IS_WORLD), self = measure(mpi.self, MPI_IS_SELF);
    world.job = hash_job();
    define(&world, 0);
    define(&self, 0);
    recorder_set_rank((uint32_t)world.rank);
    return result;
}

static bool translate(int (*get_group)(mpi_word, mpi_word *), mpi_word handle, int count, const int *ascending,
                      int *ranks)
{
    mpi_word group = 0, world = 0;
    if (get_group(handle, &group) != 0)
        return false;
    bool has_world = mpi.Comm_group(mpi.world, &world) == 0;
    bool ok = has_world && mpi.Group_translate_ranks(group, count, ascending, world, ranks) == 0;
    if (has_world)
        mpi.Group_free(&world);
    mpi.Group_free(&group);
    return ok;
}

static void define_listed(mpi_word handle, mpi_word parent)
{
    struct mpi_communicator head = measure(handle, MPI_IS_UNLISTED);
    head.parent = parent;
    size_t count = (size_t)head.size + (size_t)head.remote_size;
    struct mpi_communicator *listed =
        mpi.has_world && count <= MOST_LISTED ? calloc(1, sizeof head + (2 * count + 1) * sizeof(int)) : NULL;
    int *ranks = listed ? (int *)(listed + 1) : NULL, *ascending = listed ? ranks + count + 1 : NULL;
    for (size_t i = 0; listed && i < count; i++)
        ascending[i] = (int)i;
    if (listed && translate(mpi.Comm_group, handle, head.size, ascending, ranks) &&
        (!head.remote_size ||
         translate(mpi.Comm_remote_group, handle, head.remote_size, ascending, ranks + head.size))) {
        *listed = head;
        listed->origin = MPI_IS_LISTED;
        define(listed, count);
    } else {
        define(&head, 0);
    }
    if (count > MOST_LISTED)
        recorder_notice("a communicator's members were not recorded: it has over %d", MOST_LISTED);
    free(listed);
}

/* The variant is the index of the new communicator. One from MPI_Comm_idup may not be asked anything yet. */
static mpi_word create(struct mpi_call *call)
{
    mpi_begin(call, NULL, 0);
    mpi_word result = mpi_end_plain(mpi_forward(call));
    if ((int)result)
        return result;
    int saved_errno = errno;
    know_handles();
    mpi_word handle = mpi_handle_at(call->arguments[mpi_variant(call) & MPI_DETAIL_MASK], 0);
    mpi_word parent = mpi_variant(call) & MPI_HAS_PARENT ? mpi_handle(call->arguments[0]) : 0;
    if (mpi_variant(call) & MPI_IS_DUPLICATE)
        define(&(struct mpi_communicator){.handle = handle, .parent = parent, .origin = MPI_IS_COPY}, 0);
    else if (handle != mpi.no_communicator)
        define_listed(handle, parent);
    errno = saved_errno;
    return result;
}

static mpi_word name(struct mpi_call *call)
{
    mpi_word handle = mpi_handle(call->arguments[0]);
    mpi_begin(call, NULL, 0);
    mpi_word result = mpi_end_plain(mpi_forward(call));
    if (!(int)result)
        recorder_define(SPOOL_MPI, MPI_NOTE_NAME, &handle, 1, (const char *)call->arguments[1]);
    return result;
}

MPI_WRAPPER(init, 6, init)
MPI_WRAPPER(create, 13, create)
MPI_WRAPPER(name, 6, name)
