/* The calls that start, complete and free requests. Completing one erases its handle, so handles are read before. */
#include "probes/mpi/call.h"

#include <errno.h>
#include <stdlib.h>

enum { FEW = 64, COMPLETION_WORDS = 3 };

/* A call's end, as it is gathered. */
struct listing {
    size_t words;
    uint64_t data[MPI_MOST_END_WORDS];
};

static inline uint64_t *list_more(const struct mpi_call *call, struct listing *listing, size_t words)
{
    if (!LIKELY(listing->words + words <= MPI_MOST_END_WORDS)) {
        if (call->is_recorded)
            recorder_put(spool_long_unit(SPOOL_NOTE, SPOOL_MPI, false, MPI_NOTE_OVERFLOW), RECORD_ALWAYS, NULL,
                         listing->data, listing->words);
        else
            mpi_note_unseen(call->function->operation, NULL, 0, listing->data, listing->words);
        listing->words = 0;
    }
    listing->words += words;
    return listing->data + listing->words - words;
}

ALWAYS_INLINE mpi_word complete_one(struct mpi_call *call, bool is_poll)
{
    mpi_word *a = call->arguments, *status = a + 1 + is_poll;
    uint64_t own[MPI_STATUS_WORDS], end[COMPLETION_WORDS] = {LIKELY(a[0]) ? mpi_handle_at(a[0], 0) : 0};
    *status = mpi_status_or(*status, own);
    mpi_begin_wait_or_poll(call, is_poll);
    mpi_word result = mpi_forward(call);
    if (is_poll && !(int)result && !mpi_int_at(a[1])) {
        mpi_fold_poll(call);
        return result;
    }
    if (is_poll)
        mpi_resume_poll(call);
    if (!mpi_was_received(result))
        return mpi_end_plain(result);
    mpi_read_status(end + 1, *status);
    return mpi_end(call, result, NULL, 0, end, COMPLETION_WORDS);
}

ALWAYS_INLINE mpi_word wait(struct mpi_call *call)
{
    return complete_one(call, false);
}

ALWAYS_INLINE mpi_word test(struct mpi_call *call)
{
    return complete_one(call, true);
}

/*
 *   any   count, requests, index, [flag,] status
 *   some  count, requests, how many, indices, statuses
 *   all   count, requests, [flag,] statuses
 */
struct completion {
    enum mpi_choice choice;
    bool is_poll;
    size_t count;
    mpi_word *handles, *statuses; /* as they were before the call; the argument */
};

static inline bool found_nothing(const mpi_word *a, const struct completion *completion)
{
    return completion->is_poll && !mpi_int_at(a[completion->choice == MPI_OF_ANY ? 3 : 2]);
}

static inline void list_completed(const struct mpi_call *call, const struct completion *completion, bool has_failed,
                                  struct listing *listing)
{
    const mpi_word *a = call->arguments;
    enum mpi_choice choice = completion->choice;
    const int *indices = (const int *)(choice == MPI_OF_ANY ? a[2] : choice == MPI_OF_SOME ? a[3] : 0);
    int count = choice == MPI_OF_ANY ? 1 : choice == MPI_OF_SOME ? mpi_int_at(a[2]) : (int)completion->count;
    for (int i = 0; i < count && (size_t)i < completion->count; i++) {
        size_t index = indices ? (size_t)indices[i] : (size_t)i;
        if (index >= completion->count || (has_failed && mpi_handle_at(a[1], index) == completion->handles[index]))
            continue;
        uint64_t *words = list_more(call, listing, COMPLETION_WORDS);
        words[0] = completion->handles[index];
        mpi_read_status(words + 1, *completion->statuses + (size_t)i * mpi.status_size);
    }
}

static inline bool any_was_freed(const mpi_word *a, const struct completion *completion)
{
    for (size_t i = 0; i < completion->count; i++)
        if (mpi_handle_at(a[1], i) != completion->handles[i])
            return true;
    return false;
}

/* `room` has 1 + MPI_STATUS_WORDS words for each request, and for one at least. */
ALWAYS_INLINE mpi_word complete_in(struct mpi_call *call, size_t count, uint64_t *room)
{
    mpi_word *a = call->arguments;
    struct completion completion = {mpi_variant(call) & MPI_DETAIL_MASK, mpi_variant(call) & MPI_IS_POLL, count, room,
                                    a + call->function->words - 1};
    for (size_t i = 0; i < count; i++)
        room[i] = mpi_handle_at(a[1], i);
    *completion.statuses = mpi_status_or(*completion.statuses, room + count);
    mpi_begin_wait_or_poll(call, completion.is_poll);
    mpi_word result = mpi_forward(call);
    if (!(int)result && found_nothing(a, &completion)) {
        mpi_fold_poll(call);
        return result;
    }
    if (completion.is_poll)
        mpi_resume_poll(call);

    /* After a failure, only a handle that was erased shows that the call got as far as filling in its results. */
    struct listing listing;
    listing.words = 0;
    if (!(int)result || any_was_freed(a, &completion))
        list_completed(call, &completion, (int)result, &listing);
    return mpi_end(call, result, NULL, 0, listing.data, listing.words);
}

__attribute__((noinline)) static mpi_word complete_many(struct mpi_call *call, size_t count)
{
    int saved_errno = errno;
    uint64_t *room = malloc(count * (1 + MPI_STATUS_WORDS) * sizeof *room);
    errno = saved_errno;
    if (!room) {
        recorder_count_loss(SPOOL_LOSS_NO_MEMORY, 1);
        return mpi_forward(call);
    }
    mpi_word result = complete_in(call, count, room);
    free(room);
    return result;
}

ALWAYS_INLINE mpi_word complete(struct mpi_call *call)
{
    uint64_t room[FEW * (1 + MPI_STATUS_WORDS)];
    int count = (int)call->arguments[0] > 0 && call->arguments[1] ? (int)call->arguments[0] : 0;
    return LIKELY(count <= FEW) ? complete_in(call, (size_t)count, room) : complete_many(call, (size_t)count);
}

/* MPI_Start, MPI_Cancel and MPI_Request_free take one request; MPI_Startall takes a count first. */
static mpi_word use_requests(struct mpi_call *call)
{
    const mpi_word *a = call->arguments;
    bool takes_many = call->function->words == 2;
    mpi_word only = !takes_many && a[0] ? mpi_handle_at(a[0], 0) : 0;
    mpi_begin(call, NULL, 0);
    mpi_word result = mpi_forward(call);
    if ((int)result)
        return mpi_end_plain(result);
    struct listing listing;
    listing.words = 0;
    for (int i = 0; i < (takes_many ? (int)a[0] : 1); i++)
        *list_more(call, &listing, 1) = takes_many ? mpi_handle_at(a[1], (size_t)i) : only;
    return mpi_end(call, 0, NULL, 0, listing.data, listing.words);
}

MPI_WRAPPER(wait, 6, wait)
MPI_WRAPPER(test, 6, test)
MPI_WRAPPER(complete, 6, complete)
MPI_WRAPPER(use_requests, 6, use_requests)
