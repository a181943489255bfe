/*
 * What the MPI wrappers are made of. src/apis/mpi.py says which function gets which.
 *
 * Every function is entered as MPI_X and as PMPI_X. Fortran bindings call the second, after they have turned handles,
 * statuses and the like into C's; so do tools that are linked into the program. A PMPI_X within another call is only
 * passed on, so each call is recorded once, whatever lies between the program and the library.
 */
#pragma once

#include "probes/calls/mpi_variants.h"
#include "probes/calls/wrapper.h"
#include "probes/mpi/library.h"

enum { MPI_MOST_END_WORDS = 252 };

struct mpi_call {
    const struct call_function *function;
    call_code *next;
    unsigned width;       /* how many words its wrapper passes on: 6, 7 or all */
    mpi_word *arguments;  /* those past the function's own are whatever the registers and the stack held */
    bool is_recorded;     /* set by mpi_begin() */
    uint64_t early_ticks; /* of a poll whose begin has not been written yet; else 0 */
};

struct mpi_local {
    uintptr_t frame;     /* of the wrapper of the call in progress, plus 1 if callbacks may be recorded; or 0 */
    uint64_t poll_mark;  /* recorder_mark() after the latest run of polls; 0 once that is over */
    uint64_t poll_ticks; /* when its last poll returned */
    uint64_t poll_count;
};

#pragma GCC visibility push(hidden)
extern FAST_THREAD_LOCAL struct mpi_local mpi_local;

bool mpi_may_nest(const struct call_function *function, uintptr_t frame, uintptr_t *outer);
mpi_word mpi_answer_without_library(const struct call_function *function, mpi_word first_argument);
void mpi_note_failure(mpi_word result);
void mpi_note_unseen(unsigned operation, const uint64_t *begin, size_t begin_words, const uint64_t *end, size_t words);

/* A poll: mpi_begin_poll(), the call, then mpi_fold_poll() if it found nothing. Else mpi_resume_poll() and mpi_end().
 */
void mpi_begin_poll(struct mpi_call *call);
void mpi_fold_poll(struct mpi_call *call);
void mpi_resume_poll(struct mpi_call *call);
#pragma GCC visibility pop

ALWAYS_INLINE unsigned mpi_variant(const struct mpi_call *call)
{
    return call->function->variant;
}

ALWAYS_INLINE int64_t mpi_count(const struct mpi_call *call, unsigned index)
{
    return mpi_variant(call) & MPI_HAS_LARGE_COUNTS ? (int64_t)call->arguments[index] : (int)call->arguments[index];
}

ALWAYS_INLINE int mpi_int_at(mpi_word pointer)
{
    return *(const int *)pointer;
}

ALWAYS_INLINE mpi_word mpi_forward(const struct mpi_call *call)
{
    typedef mpi_word w;
    const w *a = call->arguments;
    if (call->width == 6)
        return ((w(*)(w, w, w, w, w, w))call->next)(a[0], a[1], a[2], a[3], a[4], a[5]);
    if (call->width == 7)
        return ((w(*)(w, w, w, w, w, w, w))call->next)(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
    return ((w(*)(w, w, w, w, w, w, w, w, w, w, w, w, w))call->next)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7],
                                                                     a[8], a[9], a[10], a[11], a[12]);
}

ALWAYS_INLINE void mpi_begin(struct mpi_call *call, const uint64_t *payload, size_t words)
{
    call->is_recorded = recorder_begin_recurring(SPOOL_MPI, call->function->operation, payload, words);
}

ALWAYS_INLINE void mpi_begin_wait_or_poll(struct mpi_call *call, bool is_poll)
{
    if (is_poll)
        mpi_begin_poll(call);
    else
        mpi_begin(call, NULL, 0);
}

/* Ends a call that did not communicate. Returns the result. */
ALWAYS_INLINE mpi_word mpi_end_plain(mpi_word result)
{
    if (!LIKELY(!(int)result))
        mpi_note_failure(result);
    recorder_end(SPOOL_MPI, NULL, 0);
    return result;
}

/* Ends one that did. `begin` is what mpi_begin() was given. */
ALWAYS_INLINE mpi_word mpi_end(const struct mpi_call *call, mpi_word result, const uint64_t *begin, size_t begin_words,
                               const uint64_t *end, size_t words)
{
    if (!LIKELY(!(int)result))
        mpi_note_failure(result);
    recorder_end_recurring(SPOOL_MPI, end, words);
    if (!LIKELY(call->is_recorded))
        mpi_note_unseen(call->function->operation, begin, begin_words, end, words);
    return result;
}

#define MPI_PARAMETERS_6(type) type a0, type a1, type a2, type a3, type a4, type a5
#define MPI_PARAMETERS_7(type) MPI_PARAMETERS_6(type), type a6
#define MPI_PARAMETERS_13(type) MPI_PARAMETERS_7(type), type a7, type a8, type a9, type a10, type a11, type a12

/* Defines the wrapper mpi_NAME around `body`, which takes the call and returns its result. */
#define MPI_WRAPPER(name, count, body)                                                                   \
    WRAPPER mpi_word mpi_##name(MPI_PARAMETERS_##count(mpi_word), WRAPPER_REALS);                        \
    WRAPPER mpi_word mpi_##name(MPI_PARAMETERS_##count(mpi_word), WRAPPER_REALS)                         \
    {                                                                                                    \
        struct call_route route = call_route(number, __builtin_return_address(0));                       \
        mpi_word arguments[count] = {MPI_PARAMETERS_##count()};                                          \
        struct mpi_call call = {route.function, route.next, count, arguments, false, 0};                 \
        uintptr_t outer = mpi_local.frame, frame = (uintptr_t)__builtin_frame_address(0);                \
        if (!LIKELY(route.next))                                                                         \
            return mpi_answer_without_library(route.function, a0);                                       \
        if (!LIKELY(route.is_wanted && (LIKELY(!outer) || mpi_may_nest(route.function, frame, &outer)))) \
            return mpi_forward(&call);                                                                   \
        mpi_local.frame = frame + (mpi_role_of(route.function->operation) == MPI_ROLE_PLAIN);            \
        mpi_word result = body(&call);                                                                   \
        mpi_local.frame = outer;                                                                         \
        return result;                                                                                   \
    }
