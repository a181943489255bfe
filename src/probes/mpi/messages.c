/* The calls that send and receive, or start to. Most take a buffer, a count, a type, a peer, a tag and a communicator.
 */
#include "probes/mpi/call.h"

enum { COUNT = 1, TYPE, PEER, TAG, COMMUNICATOR, LAST };
enum { RECEIVED_COUNT = 6 }; /* of MPI_Sendrecv */

ALWAYS_INLINE mpi_word send(struct mpi_call *call)
{
    const mpi_word *a = call->arguments;
    uint64_t begin[] = {mpi_handle(a[COMMUNICATOR]), mpi_address(a[PEER], a[TAG]),
                        mpi_known_bytes(mpi_count(call, COUNT), a[TYPE])};
    mpi_begin(call, begin, 3);
    mpi_word result = mpi_forward(call);
    if (!LIKELY(!(int)result))
        return mpi_end_plain(result);
    if (LIKELY(begin[2] != MPI_SIZE_FOLLOWS))
        return mpi_end(call, 0, begin, 3, NULL, 0);
    return mpi_end(call, 0, begin, 3, (uint64_t[]){mpi_bytes(mpi_count(call, COUNT), a[TYPE])}, 1);
}

ALWAYS_INLINE mpi_word start(struct mpi_call *call, bool sends)
{
    const mpi_word *a = call->arguments;
    mpi_begin(call, NULL, 0);
    mpi_word result = mpi_forward(call);
    if (!LIKELY(!(int)result))
        return mpi_end_plain(result);
    uint64_t end[] = {mpi_handle_at(a[LAST], 0), mpi_handle(a[COMMUNICATOR]), mpi_address(a[PEER], a[TAG]),
                      sends ? mpi_bytes(mpi_count(call, COUNT), a[TYPE]) : 0};
    return mpi_end(call, 0, NULL, 0, end, sends ? 4 : 3);
}

ALWAYS_INLINE mpi_word start_send(struct mpi_call *call)
{
    return start(call, true);
}

ALWAYS_INLINE mpi_word start_receive(struct mpi_call *call)
{
    return start(call, false);
}

ALWAYS_INLINE mpi_word receive(struct mpi_call *call)
{
    mpi_word *a = call->arguments;
    uint64_t status[MPI_STATUS_WORDS], end[2], begin[] = {mpi_handle(a[COMMUNICATOR]), mpi_address(a[PEER], a[TAG])};
    mpi_word given = a[LAST], filled = a[LAST] = mpi_status_or(given, status);
    mpi_begin(call, begin, 2);
    mpi_word result = mpi_forward(call);
    a[LAST] = given;
    if (!mpi_was_received(result))
        return mpi_end_plain(result);
    mpi_read_status(end, filled);
    return mpi_end(call, result, begin, 2, end, 2);
}

/* All forms of MPI_Sendrecv end in a source, a tag, a communicator, and a status or a request. */
ALWAYS_INLINE mpi_word exchange(struct mpi_call *call)
{
    mpi_word *a = call->arguments, *tail = a + (mpi_variant(call) & MPI_ONE_BUFFER ? 5 : 8);
    bool has_request = mpi_variant(call) & MPI_HAS_REQUEST;
    uint64_t status[MPI_STATUS_WORDS], end[3];
    uint64_t begin[] = {mpi_handle(tail[2]), mpi_address(a[PEER], a[TAG]), mpi_address(tail[0], tail[1]),
                        mpi_known_bytes(mpi_count(call, COUNT), a[TYPE])};
    if (!has_request)
        tail[3] = mpi_status_or(tail[3], status);
    mpi_begin(call, begin, 4);
    mpi_word result = mpi_forward(call);
    if (!mpi_was_received(result))
        return mpi_end_plain(result);
    end[0] = mpi_bytes(mpi_count(call, COUNT), a[TYPE]);
    if (has_request) {
        unsigned count = mpi_variant(call) & MPI_ONE_BUFFER ? COUNT : RECEIVED_COUNT;
        end[1] = mpi_handle_at(tail[3], 0);
        end[2] = mpi.is_mpich ? mpi_bytes(mpi_count(call, count), a[count + 1]) : MPI_SIZE_FOLLOWS;
    } else {
        mpi_read_status(end + 1, tail[3]);
    }
    return mpi_end(call, result, begin, 4, end, 3);
}

/* MPI_Mprobe(source, tag, communicator, message, status); MPI_Improbe has a flag before the message. */
static mpi_word match(struct mpi_call *call)
{
    bool is_poll = mpi_variant(call) & MPI_IS_POLL;
    mpi_word *a = call->arguments, *tail = a + 3 + is_poll;
    uint64_t status[MPI_STATUS_WORDS], end[4];
    tail[1] = mpi_status_or(tail[1], status);
    mpi_begin_wait_or_poll(call, is_poll);
    mpi_word result = mpi_forward(call);
    if (is_poll && !(int)result && !mpi_int_at(a[3])) {
        mpi_fold_poll(call);
        return result;
    }
    mpi_resume_poll(call);
    if ((int)result)
        return mpi_end_plain(result);
    end[0] = mpi_handle_at(tail[0], 0);
    end[1] = mpi_handle(a[2]);
    mpi_read_status(end + 2, tail[1]);
    return mpi_end(call, 0, NULL, 0, end, 3);
}

/* MPI_Mrecv(buffer, count, type, message, status), and MPI_Imrecv with a request. */
static mpi_word receive_matched(struct mpi_call *call)
{
    mpi_word *a = call->arguments;
    bool has_request = mpi_variant(call) & MPI_HAS_REQUEST;
    uint64_t status[MPI_STATUS_WORDS], end[3] = {a[3] ? mpi_handle_at(a[3], 0) : 0};
    if (!has_request)
        a[4] = mpi_status_or(a[4], status);
    mpi_begin(call, NULL, 0);
    mpi_word result = mpi_forward(call);
    if (!mpi_was_received(result))
        return mpi_end_plain(result);
    if (has_request)
        end[1] = mpi_handle_at(a[4], 0);
    else
        mpi_read_status(end + 1, a[4]);
    return mpi_end(call, result, NULL, 0, end, has_request ? 2 : 3);
}

MPI_WRAPPER(send, 6, send)
MPI_WRAPPER(start_send, 7, start_send)
MPI_WRAPPER(receive, 7, receive)
MPI_WRAPPER(start_receive, 7, start_receive)
MPI_WRAPPER(exchange, 13, exchange)
MPI_WRAPPER(match, 6, match)
MPI_WRAPPER(receive_matched, 6, receive_matched)
