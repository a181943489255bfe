/* sanitized [leak|race]: a sound program with threads, or with that fault. With -fopenmp it has a loop as well. */
#include <weft/roctx.h>

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 4, ROUNDS = 3, STEPS = 1500, ITEMS = 1000 };

static const char *fault = "";
static volatile int shared;
static int items[ITEMS];

static int tids[THREADS], begun;

static bool is_running(int thread)
{
    pid_t tid = __atomic_load_n(&tids[thread], __ATOMIC_RELAXED);
    return !tid || tgkill(getpid(), tid, 0) == 0;
}

static void *work(void *started)
{
    (void)shared;
    int number = __atomic_fetch_add(&begun, 1, __ATOMIC_RELAXED);
    __atomic_store_n(&tids[number % THREADS], gettid(), __ATOMIC_RELAXED);
    roctxRangeStop(*(roctx_range_id_t *)started);
    roctxNameOsThread("worker");
    for (int i = 0; i < STEPS; i++) {
        char name[32];
        snprintf(name, sizeof name, "step %d", i);
        roctxRangeStop(roctxRangeStart(name));
    }
    return strcmp(fault, "leak") == 0 ? malloc(77) : NULL;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        fault = argv[1];
    for (int round = 0; round < ROUNDS; round++) {
        pthread_t threads[THREADS];
        roctx_range_id_t started[THREADS];
        for (int i = 0; i < THREADS; i++) {
            started[i] = roctxRangeStart("handed over");
            pthread_create(&threads[i], NULL, work, &started[i]);
            if (strcmp(fault, "race") == 0)
                shared = i;
            /* In one round each thread has ended before the next begins, in an order that a sanitizer cannot see. */
            while (round == 0 && is_running(i))
                usleep(1000);
        }
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
#ifdef _OPENMP
#pragma omp parallel for num_threads(THREADS)
#endif
        for (int i = 0; i < ITEMS; i++)
            items[round % 2 ? i : ITEMS - 1 - i]++;
    }
    return items[0] != ROUNDS;
}
