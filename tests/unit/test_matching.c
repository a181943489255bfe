/* Each side numbers its messages alone, and the matcher must then pair them as MPI did. */
#include "base/array.h"
#include "messages/matcher.h"
#include "messages/numbering.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { MESSAGES = 200, TAGS = 3 };

struct job {
    struct trace trace;
    struct feed feed;
    struct sink *matcher;
    struct match_counts counts;
    struct numbering *numbering; /* of the rank that is being read */
};

/* Every message has a size of its own. */
static void check_pair(void *context, const struct party *sender, const struct party *receiver)
{
    (void)context;
    assert_int_equal(sender->bytes, receiver->bytes);
    assert_int_equal(sender->step, MESSAGE_SEND);
}

static void begin_job(struct job *job)
{
    *job = (struct job){0};
    trace_init(&job->trace);
    job->matcher = matcher_open((struct match_listener){.message = check_pair, .counts = &job->counts}, ".");
    feed_init(&job->feed, &job->trace, job->matcher);
}

static void end_rank(struct job *job)
{
    if (!job->numbering)
        return;
    numbering_close(job->numbering);
    assert_true(feed_end_process(&job->feed, &(struct error){0}));
}

static void begin_rank(struct job *job, int64_t rank)
{
    end_rank(job);
    struct process *process = trace_add_process(&job->trace);
    process->rank = rank;
    process_add_communicator(process, &(struct communicator){.identity = 1});
    assert_true(feed_begin_process(&job->feed, process, &(struct error){0}));
    job->numbering = numbering_open(&job->feed);
}

static void end_job(struct job *job, struct match_counts expected)
{
    end_rank(job);
    assert_true(sink_finish(job->matcher, &(struct error){0}));
    assert_memory_equal(&job->counts, &expected, sizeof expected);
    sink_close(job->matcher);
    feed_free(&job->feed);
    trace_free(&job->trace);
}

static struct message *step(struct message *room, enum message_step kind, int32_t peer, int32_t tag, uint64_t bytes)
{
    *room = (struct message){.request = kind == MESSAGE_IRECV ? bytes : 0,
                             .bytes = bytes,
                             .peer = peer,
                             .world_peer = peer,
                             .tag = tag,
                             .step = kind};
    return room;
}

/* A non-blocking receive's request is its size. */
static void add(struct job *job, enum message_step kind, int32_t peer, int32_t tag, uint64_t bytes)
{
    struct message message;
    numbering_add(job->numbering, step(&message, kind, peer, tag, bytes), true);
}

/* Receives are posted in the order of the sends, some as wildcards, and complete in any order. */
static void shuffle_completions(long seed)
{
    struct job job;
    int32_t tags[MESSAGES + 1];
    uint64_t *pending = NULL;
    srand48(seed);
    begin_job(&job);
    begin_rank(&job, 0);
    for (uint64_t size = 1; size <= MESSAGES; size++)
        add(&job, MESSAGE_SEND, 1, tags[size] = (int32_t)(lrand48() % TAGS), size);

    begin_rank(&job, 1);
    for (uint64_t size = 1; size <= MESSAGES || arrlenu(pending);) {
        long choice = lrand48() % 8;
        if (size > MESSAGES || (choice < 3 && arrlenu(pending))) {
            size_t place = (size_t)lrand48() % arrlenu(pending);
            add(&job, MESSAGE_IRECV, 0, tags[pending[place]], pending[place]);
            arrdelswap(pending, place);
            continue;
        }
        if (choice == 3) {
            add(&job, MESSAGE_RECV, 0, tags[size], size);
        } else {
            struct receive_pattern pattern = {0, choice & 1 ? ANY_PEER : 0, choice & 2 ? ANY_TAG : tags[size]};
            numbering_post_receive(job.numbering, size, pattern);
            arrput(pending, size);
        }
        size++;
    }
    arrfree(pending);
    end_job(&job, (struct match_counts){.matched = MESSAGES});
}

static void receives_pair_in_the_order_of_their_posting(void **state)
{
    (void)state;
    for (long seed = 0; seed < 50; seed++)
        shuffle_completions(seed);
}

static void a_receive_that_never_completes_holds_nobody_back(void **state)
{
    (void)state;
    struct job job;
    begin_job(&job);
    begin_rank(&job, 1);
    numbering_post_receive(job.numbering, 99, (struct receive_pattern){0, ANY_PEER, ANY_TAG});
    add(&job, MESSAGE_RECV, 0, 0, 1);
    begin_rank(&job, 0);
    add(&job, MESSAGE_SEND, 1, 0, 1);
    end_job(&job, (struct match_counts){.matched = 1});
}

static void lone_sides_are_counted_by_cause(void **state)
{
    (void)state;
    struct job job;
    struct message unseen;
    begin_job(&job);
    begin_rank(&job, 0);
    numbering_add(job.numbering, step(&unseen, MESSAGE_SEND, 1, 0, 1), false);
    for (uint64_t size = 2; size <= 4; size++)
        add(&job, MESSAGE_SEND, 1, 0, size);
    for (uint64_t size = 5; size <= 7; size++)
        add(&job, MESSAGE_SEND, 2, 0, size);
    begin_rank(&job, 1);
    add(&job, MESSAGE_RECV, 0, 0, 1);
    add(&job, MESSAGE_RECV, 0, 0, 2);
    numbering_give_up(job.numbering);
    add(&job, MESSAGE_RECV, 0, 0, 4);
    end_job(&job,
            (struct match_counts){.matched = 1, .never_received = 2, .never_sent = 1, .peer_absent = 3, .unknown = 1});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(receives_pair_in_the_order_of_their_posting),
        cmocka_unit_test(a_receive_that_never_completes_holds_nobody_back),
        cmocka_unit_test(lone_sides_are_counted_by_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
