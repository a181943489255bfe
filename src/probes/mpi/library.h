/*
 * The program's MPI library. Open MPI and MPICH differ in the size of a handle, the layout of a status and a few
 * constants, so that is data, and one set of wrappers serves both. All questions go to PMPI_ functions that are local:
 * the probe sends nothing, and other tools see nothing of it.
 */
#pragma once

#include "probes/common/hash.h"
#include "recorder/recorder.h"
#include "spool/mpi.h"

/* A handle is a word. An int's upper half is whatever its register held, until mpi_handle() clears it. */
typedef uint64_t mpi_word;

enum { MPI_STATUS_WORDS = 3 };

struct mpi_library {
    bool is_mpich;
    mpi_word handle_mask;
    uint32_t handle_size, status_size;
    mpi_word ignored_status, in_place;
    struct mpi_constants constants;
    int truncation; /* MPI_ERR_TRUNCATE */

    bool has_world; /* MPI_Init has returned; a program that uses sessions may never call it */
    mpi_word world, self, no_communicator;

    int (*Type_size_x)(mpi_word type, int64_t *size);
    int (*Comm_rank)(mpi_word communicator, int *rank);
    int (*Comm_size)(mpi_word communicator, int *size);
    int (*Comm_remote_size)(mpi_word communicator, int *size);
    int (*Comm_test_inter)(mpi_word communicator, int *flag);
    int (*Comm_group)(mpi_word communicator, mpi_word *group);
    int (*Comm_remote_group)(mpi_word communicator, mpi_word *group);
    int (*Group_translate_ranks)(mpi_word from, int count, const int *ranks, mpi_word to, int *translated);
    int (*Group_free)(mpi_word *group);
    mpi_word (*Comm_f2c)(int number); /* Open MPI's alone */
};

enum { MPI_TYPE_CACHE_BITS = 8, MPI_TYPE_SIZE_BITS = 17 };

#pragma GCC visibility push(hidden)
/* Filled in before any wrapper is asked to record. */
extern struct mpi_library mpi;

/* Each entry is a handle above its size. */
extern uint64_t mpi_type_cache[1 << MPI_TYPE_CACHE_BITS];

uint64_t mpi_ask_type_size(mpi_word type);
#pragma GCC visibility pop

ALWAYS_INLINE mpi_word mpi_handle(mpi_word argument)
{
    return argument & mpi.handle_mask;
}

ALWAYS_INLINE mpi_word mpi_handle_at(mpi_word array, size_t index)
{
    return mpi.is_mpich ? ((const uint32_t *)array)[index] : ((const mpi_word *)array)[index];
}

ALWAYS_INLINE uint64_t *mpi_type_entry(mpi_word type)
{
    return &mpi_type_cache[hash_slot(type, MPI_TYPE_CACHE_BITS)];
}

/* MPI_SIZE_FOLLOWS unless the type has been met. It asks nothing, so the type need not be valid. */
ALWAYS_INLINE uint64_t mpi_known_bytes(int64_t count, mpi_word argument)
{
    mpi_word type = mpi_handle(argument);
    uint64_t entry = __atomic_load_n(mpi_type_entry(type), __ATOMIC_RELAXED);
    return LIKELY(entry >> MPI_TYPE_SIZE_BITS == type) ? (uint64_t)count * (entry % (1 << MPI_TYPE_SIZE_BITS))
                                                       : MPI_SIZE_FOLLOWS;
}

/* Only after a call has accepted the type: a question about a bad one would end the program. */
ALWAYS_INLINE uint64_t mpi_bytes(int64_t count, mpi_word type)
{
    uint64_t bytes = mpi_known_bytes(count, type);
    if (LIKELY(bytes != MPI_SIZE_FOLLOWS))
        return bytes;
    return count > 0 ? (uint64_t)count * mpi_ask_type_size(mpi_handle(type)) : 0;
}

/* The program's status, or `own` if it ignores it. */
ALWAYS_INLINE mpi_word mpi_status_or(mpi_word status, uint64_t *own)
{
    return status == mpi.ignored_status ? (mpi_word)own : status;
}

/* Writes the two words of a delivery (spool/mpi.h). */
ALWAYS_INLINE void mpi_read_status(uint64_t *delivery, mpi_word status)
{
    uint32_t ints[4];
    memcpy(ints, (const void *)status, sizeof ints);
    if (mpi.is_mpich) {
        delivery[0] = mpi_address(ints[2], ints[3]);
        delivery[1] = ints[1] & 1 ? MPI_WAS_CANCELLED : (uint64_t)(ints[1] >> 1) << 32 | ints[0];
    } else {
        delivery[0] = mpi_address(ints[0], ints[1]);
        memcpy(&delivery[1], (const char *)status + sizeof ints, sizeof delivery[1]);
        delivery[1] = ints[3] ? MPI_WAS_CANCELLED : delivery[1] & ~MPI_WAS_CANCELLED;
    }
}

/* A message that was too long for its buffer has been received all the same. MPICH's codes end in their class. */
ALWAYS_INLINE bool mpi_was_received(mpi_word result)
{
    return LIKELY(!(int)result) || (int)(mpi.is_mpich ? result & 0x7f : result) == mpi.truncation;
}
