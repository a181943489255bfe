/* Jobs that are too large, too long or too odd to run: their traffic is simulated, and the true time is known. */
#include "base/array.h"
#include "clocks/alignment.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define SECOND 1e9

struct host_clock {
    double offset, drift, wall_error;
    double wander, period; /* the amplitude and period of a sine on top */
};

struct job {
    struct host_clock *clocks;
    double length;
    struct alignment alignment;
    struct meetings meetings;
};

static double uniform(double low, double high)
{
    return low + (high - low) * drand48();
}

static uint64_t read_clock(const struct job *job, uint32_t index, double time)
{
    const struct host_clock *clock = &job->clocks[index];
    return (uint64_t)(clock->offset + time * (1 + clock->drift) + clock->wander * sin(2 * M_PI * time / clock->period));
}

/* As on Linux, each wall clock runs at the rate of its boot clock. */
static struct job begin_job(uint32_t count, double length, struct host_clock most)
{
    struct job job = {.length = length};
    srand48(count);
    for (uint32_t i = 0; i < count; i++) {
        struct host_clock clock = {uniform(100, 1e6) * SECOND, uniform(-1, 1) * most.drift,
                                   uniform(-1, 1) * most.wall_error, uniform(0.5, 1) * most.wander,
                                   uniform(0.5, 1) * most.period + 1};
        arrput(job.clocks, clock);
        alignment_add_clock(&job.alignment, i + 1);
        struct aligned_clock *aligned = &job.alignment.clocks[i];
        aligned->rank = i;
        aligned->first_ns = read_clock(&job, i, 0);
        aligned->last_ns = read_clock(&job, i, length);
        uint64_t to_wall = 1800000000000000000 + (uint64_t)(int64_t)(clock.wall_error - clock.offset);
        struct clock_sample samples[] = {{aligned->first_ns, aligned->first_ns + to_wall},
                                         {aligned->last_ns, aligned->last_ns + to_wall}};
        alignment_add_samples(aligned, samples, COUNT_OF(samples));
    }
    return job;
}

/* Two microseconds at best, and now and then a thousand times that. */
static double delay(void)
{
    return 2000 + 1000 * pow(2000, pow(drand48(), 3));
}

static void send_message(struct job *job, uint32_t from, uint32_t to, double time, double delay)
{
    struct attendance ends[] = {{read_clock(job, from, time), NEVER_LEFT, from, true, false},
                                {NEVER_ENTERED, read_clock(job, to, time + delay), to, true, false}};
    meetings_add(&job->meetings, ends, 2);
}

static void send_round_ring(struct job *job, unsigned rounds, bool both_ways)
{
    uint32_t count = (uint32_t)arrlenu(job->clocks);
    for (unsigned round = 0; round < rounds; round++) {
        for (uint32_t i = 0; i < count; i++) {
            send_message(job, i, (i + 1) % count, job->length * (round + drand48()) / rounds, delay());
            if (both_ways)
                send_message(job, (i + 1) % count, i, job->length * (round + drand48()) / rounds, delay());
        }
    }
}

/* Members come up to `spread` early. */
static void meet_all(struct job *job, unsigned rounds, double spread)
{
    uint32_t count = (uint32_t)arrlenu(job->clocks);
    struct attendance *members = xcalloc(count, sizeof *members);
    for (unsigned round = 0; round < rounds; round++) {
        double time = job->length * (round + 0.5) / rounds;
        for (uint32_t i = 0; i < count; i++)
            members[i] = (struct attendance){read_clock(job, i, time - delay() - uniform(0, spread)),
                                             read_clock(job, i, time + (spread ? uniform(3000, 5000) : delay())), i,
                                             false, false};
        meetings_add(&job->meetings, members, count);
    }
    free(members);
}

/* Fits the clocks, checks how many messages run backwards, and returns the largest error at any time. */
static double end_job(struct job *job, uint64_t backward_messages)
{
    struct error err;
    assert_true(alignment_fit(&job->alignment, &job->meetings, &err));
    double worst = 0;
    for (uint32_t i = 1; i < arrlenu(job->clocks); i++) {
        const struct clock_offset *offsets = job->alignment.clocks[i].offsets;
        for (int step = 0; step <= 100; step++) {
            double time = job->length * step / 100;
            uint64_t shown_ns = clock_offsets_apply(offsets, read_clock(job, i, time));
            assert_int_equal(clock_offsets_apply(offsets, clock_offsets_undo(offsets, shown_ns)), shown_ns);
            double error = fabs((double)(int64_t)(shown_ns - read_clock(job, 0, time)));
            assert_true(error <= job->alignment.clocks[i].error_ns);
            worst = fmax(worst, error);
        }
    }
    print_message("largest error %.0f ns; the last clock's bound %.0f ns\n", worst,
                  arrlast(job->alignment.clocks).error_ns);
    assert_int_equal(job->alignment.backward_messages, backward_messages);
    assert_int_equal(job->alignment.backward_collectives, 0);
    alignment_free(&job->alignment);
    meetings_free(&job->meetings);
    arrfree(job->clocks);
    return worst;
}

static const struct host_clock unruly = {.drift = 400e-6, .wall_error = 5 * SECOND};

static void a_thousand_neighbours_in_a_ring(void **state)
{
    (void)state;
    struct job job = begin_job(1024, 10 * SECOND, unruly);
    send_round_ring(&job, 100, true);
    assert_true(end_job(&job, 0) < 10000);
}

static void a_ring_that_runs_one_way(void **state)
{
    (void)state;
    struct job job = begin_job(4, 10 * SECOND, unruly);
    send_round_ring(&job, 500, false);
    assert_true(end_job(&job, 0) < 10000);
}

static void a_thousand_in_collectives_alone(void **state)
{
    (void)state;
    struct job job = begin_job(1024, 10 * SECOND, unruly);
    meet_all(&job, 200, 0);
    assert_true(end_job(&job, 0) < 10000);
}

static void few_collectives_that_most_enter_early(void **state)
{
    (void)state;
    struct job job = begin_job(400, SECOND, unruly);
    meet_all(&job, 20, 3e6);
    assert_true(end_job(&job, 0) < 1e6);
}

static void rates_that_wander_for_a_day(void **state)
{
    (void)state;
    struct job job = begin_job(4, 86400 * SECOND, (struct host_clock){0, 50e-6, SECOND, 2e6, 10000 * SECOND});
    send_round_ring(&job, 20000, true);
    assert_true(end_job(&job, 0) < 10000);
}

static void false_pairs_are_reported_and_move_nothing(void **state)
{
    (void)state;
    struct job job = begin_job(4, 10 * SECOND, unruly);
    send_round_ring(&job, 500, true);
    for (int i = 1; i <= 5; i++)
        send_message(&job, 1, 2, i * SECOND, -0.3 * SECOND);
    assert_true(end_job(&job, 5) < 10000);
}

static void slow_traffic_does_not_spoil_good_wall_clocks(void **state)
{
    (void)state;
    struct job job = begin_job(3, 10 * SECOND, (struct host_clock){.wall_error = 10000});
    for (int i = 0; i < 10; i++) {
        send_message(&job, 0, 1, i * SECOND, 1e6);
        send_message(&job, 1, 0, i * SECOND, 50e6);
        send_message(&job, 1, 2, i * SECOND, 80e6);
    }
    assert_true(end_job(&job, 0) <= 20000);
}

static void a_burst_at_the_start_implies_no_drift(void **state)
{
    (void)state;
    struct job job = begin_job(2, 100 * SECOND, (struct host_clock){.wall_error = SECOND});
    for (uint32_t i = 0; i < 6; i++)
        send_message(&job, i % 2, !(i % 2), 1e4 * i, uniform(2000, 3000));
    assert_true(end_job(&job, 0) < 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thousand_neighbours_in_a_ring),
        cmocka_unit_test(a_ring_that_runs_one_way),
        cmocka_unit_test(a_thousand_in_collectives_alone),
        cmocka_unit_test(few_collectives_that_most_enter_early),
        cmocka_unit_test(rates_that_wander_for_a_day),
        cmocka_unit_test(false_pairs_are_reported_and_move_nothing),
        cmocka_unit_test(slow_traffic_does_not_spoil_good_wall_clocks),
        cmocka_unit_test(a_burst_at_the_start_implies_no_drift),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
