/*
 * Pushes and pops ranges as fast as it can.
 *
 * usage: ranges COUNT THREADS literal|buffer [then-resume]
 * Prints the slowest thread's time for a pair, the peak of its own memory, and the disk space of its spool.
 */
#include "clock.h"
#include "footprint.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/roctx.h>

#ifndef PUSH
#define PUSH(name, number) roctxRangePush(name)
#define POP() roctxRangePop()
#endif

enum { NAMES = 8, NAME_SIZE = 40, MAX_THREADS = 64 };

/* From 2 to 32 bytes, and packed as a compiler packs literals. */
static const char *const literals[NAMES] = {
    "io",
    "forward_pass",
    "backward_pass",
    "optimizer.step",
    "halo_exchange",
    "load_next_minibatch",
    "encoder.layer.11.softmax",
    "decoder.layer.23.cross_attention",
};
static char padded[NAMES][NAME_SIZE];

static uint64_t count;
static bool reuse_buffer;
static pthread_barrier_t all_ready;

static void *push_and_pop(void *elapsed_ns)
{
    char buffer[NAME_SIZE];
    pthread_barrier_wait(&all_ready);
    uint64_t start_ns = now_ns();
    for (uint64_t i = 0; i < count; i++) {
        PUSH(reuse_buffer ? memcpy(buffer, padded[i % NAMES], NAME_SIZE) : literals[i % NAMES], i % NAMES);
        POP();
    }
    *(uint64_t *)elapsed_ns = now_ns() - start_ns;
    return NULL;
}

static uint64_t slowest_thread_ns(unsigned thread_count)
{
    pthread_t threads[MAX_THREADS];
    uint64_t elapsed_ns[MAX_THREADS], slowest_ns = 0;
    pthread_barrier_init(&all_ready, NULL, thread_count);
    for (unsigned i = 0; i < thread_count; i++)
        if (pthread_create(&threads[i], NULL, push_and_pop, &elapsed_ns[i]) != 0)
            exit(1);
    for (unsigned i = 0; i < thread_count; i++) {
        pthread_join(threads[i], NULL);
        slowest_ns = elapsed_ns[i] > slowest_ns ? elapsed_ns[i] : slowest_ns;
    }
    return slowest_ns;
}

int main(int argc, char **argv)
{
    unsigned thread_count = argc >= 4 ? (unsigned)atoi(argv[2]) : 0;
    if (thread_count < 1 || thread_count > MAX_THREADS)
        return 2;
    count = strtoull(argv[1], NULL, 10);
    reuse_buffer = strcmp(argv[3], "buffer") == 0;
    for (int i = 0; i < NAMES; i++)
        snprintf(padded[i], NAME_SIZE, "%s", literals[i]);

    uint64_t elapsed_ns = slowest_thread_ns(thread_count);
    if (argc > 4) {
        roctxProfilerResume(0);
        roctxRangePush("resumed");
        roctxRangePop();
    }

    print_with_footprint((double)elapsed_ns / (double)count);
    return 0;
}
