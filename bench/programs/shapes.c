/*
 * Gives a tracer a chosen number of records in a chosen shape, through ROCTx and CUDA.
 *
 * usage: shapes usual|distinct|deep|threads|processes|overlap|streams|long RECORDS
 * A step is four records: two ranges, a call, and its kernel or copy. Prints the time at which all were made.
 */
#include "clock.h"

#include <cuda_runtime_api.h>
#include <cupti_activity.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <weft/roctx.h>

enum {
    RECORDS_PER_STEP = 4,
    STEPS_PER_COPY = 16,
    NAMES = 64,
    NAME_SIZE = 48,
    LONG_NAME_SIZE = 2048,
    DEPTH = 4000,
    WORKERS = 1000,
    LEAST_STEPS = 25, /* of a process */
    IN_FLIGHT = 4096,
    LONG_KERNEL_US = 1000,
    STACK_SIZE = 256 * 1024,
};

static char *range_names[NAMES], *kernel_names[NAMES];
static cudaStream_t streams[IN_FLIGHT];
static unsigned stream_count = 2, kernel_us;
static size_t name_bytes; /* of the names that are used only once */

/* Mangled, as a template's are, with as many arguments as fit. */
static char *new_kernel_name(uint64_t number, size_t size)
{
    char *name = malloc(size);
    size_t length = (size_t)sprintf(name, "_Z11elementwiseILi%luE", number);
    for (unsigned i = 0; length + 32 < size; i++)
        length += (size_t)sprintf(name + length, "N2at6Add%03uE", i);
    strcpy(name + length, "EvPf");
    return name;
}

static void make_names(size_t size)
{
    for (unsigned i = 0; i < NAMES; i++) {
        char *name = range_names[i] = malloc(size);
        size_t length = (size_t)sprintf(name, "encoder.layer.%u.attention", i);
        while (length + 32 < size)
            length += (size_t)sprintf(name + length, ", \"input %zu\": [64, 1024]", length);
        kernel_names[i] = new_kernel_name(i, size);
    }
}

static void launch(uint64_t step, const char *kernel)
{
    static char from, to;
    cudaStream_t stream = streams[step % stream_count];
    if (step % STEPS_PER_COPY == STEPS_PER_COPY - 1)
        cudaMemcpyAsync(&to, &from, 4096 << step % 5, cudaMemcpyHostToDevice, stream);
    else
        cudaLaunchKernel(kernel, (dim3){1 + step % 100, 1, 1}, (dim3){256, 1, 1}, (void *[]){&kernel_us}, 0, stream);
}

static void nested_step(uint64_t step, const char *outer, const char *inner, const char *kernel)
{
    roctxRangePush(outer);
    roctxRangePush(inner);
    launch(step, kernel);
    roctxRangePop();
    roctxRangePop();
}

static void usual(uint64_t steps)
{
    for (uint64_t i = 0; i < steps; i++)
        nested_step(i, range_names[i % 8], range_names[8 + i % (NAMES - 8)], kernel_names[i % NAMES]);
}

static void distinct(uint64_t steps)
{
    char outer[NAME_SIZE], inner[NAME_SIZE];
    for (uint64_t i = 0; i < steps; i++) {
        name_bytes += (size_t)sprintf(outer, "request %lu: decode", i);
        name_bytes += (size_t)sprintf(inner, "request %lu: attention", i);
        /* CUPTI's records point to a kernel's name, so it is never freed. */
        const char *kernel = new_kernel_name(i, NAME_SIZE);
        /* A trace holds it demangled too. */
        name_bytes += 2 * strlen(kernel);
        nested_step(i, outer, inner, kernel);
    }
}

static void deep(uint64_t steps)
{
    unsigned depth = 0;
    for (uint64_t i = 0; i < steps; i++) {
        roctxRangePush(range_names[depth++ % NAMES]);
        roctxRangePush(range_names[depth++ % NAMES]);
        launch(i, kernel_names[i % NAMES]);
        if (depth >= DEPTH || i == steps - 1)
            for (; depth; depth--)
                roctxRangePop();
    }
}

/* The oldest range ends first, so none is inside another. */
static void overlap(uint64_t steps)
{
    static roctx_range_id_t open[IN_FLIGHT];
    for (uint64_t i = 0; i < 2 * steps + IN_FLIGHT; i++) {
        if (i >= IN_FLIGHT)
            roctxRangeStop(open[i % IN_FLIGHT]);
        if (i < 2 * steps)
            open[i % IN_FLIGHT] = roctxRangeStart(range_names[i % NAMES]);
        if (i < 2 * steps && i % 2)
            launch(i / 2, kernel_names[i / 2 % NAMES]);
    }
}

static pthread_barrier_t all_alive;

/* In turns, so that all the threads' records are interleaved however few the cores are. */
static void *run_thread(void *steps)
{
    enum { TURNS = 8 };
    for (unsigned turn = 0; turn < TURNS; turn++) {
        pthread_barrier_wait(&all_alive);
        usual(((uintptr_t)steps + turn) / TURNS);
    }
    return NULL;
}

static void threads(uint64_t steps)
{
    static pthread_t workers[WORKERS];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_barrier_init(&all_alive, NULL, WORKERS);
    for (unsigned i = 0; i < WORKERS; i++)
        if (pthread_create(&workers[i], &attributes, run_thread, (void *)(uintptr_t)((steps + i) / WORKERS)) != 0)
            exit(1);
    for (unsigned i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
}

/* Beside the steps' records, this gives one for each stream and one for the wait. */
static void use_device(void (*work)(uint64_t), uint64_t steps)
{
    for (unsigned i = 0; i < stream_count; i++)
        cudaStreamCreate(&streams[i]);
    work(steps);
    cudaDeviceSynchronize();
}

static uint64_t processes(uint64_t steps)
{
    /* Loads CUPTI once for all. */
    uint64_t records = 0, count = steps / LEAST_STEPS < WORKERS ? steps / LEAST_STEPS + 1 : WORKERS, time_ns;
    cuptiGetTimestamp(&time_ns);
    for (unsigned i = 0; i < count; i++) {
        int status;
        if (fork() == 0) {
            use_device(usual, (steps + i) / count);
            exit(0);
        }
        if (wait(&status) < 0 || status != 0)
            exit(1);
        records += (steps + i) / count * RECORDS_PER_STEP + stream_count + 1;
    }
    return records;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    const char *shape = argv[1];
    uint64_t steps = strtoull(argv[2], NULL, 10) / RECORDS_PER_STEP, records;
    make_names(strcmp(shape, "long") == 0 ? LONG_NAME_SIZE : NAME_SIZE);
    if (strcmp(shape, "streams") == 0) {
        stream_count = steps < IN_FLIGHT ? (unsigned)steps + 1 : IN_FLIGHT;
        kernel_us = LONG_KERNEL_US;
    }
    if (strcmp(shape, "processes") == 0) {
        records = processes(steps);
    } else {
        use_device(strcmp(shape, "distinct") == 0  ? distinct
                   : strcmp(shape, "deep") == 0    ? deep
                   : strcmp(shape, "threads") == 0 ? threads
                   : strcmp(shape, "overlap") == 0 ? overlap
                                                   : usual,
                   steps);
        records = steps * RECORDS_PER_STEP + stream_count + 1;
    }
    printf("records=%lu name_bytes=%zu ended_ns=%lu\n", records, name_bytes, now_ns());
    return 0;
}
