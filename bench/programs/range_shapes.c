/*
 * Makes ranges in one of the shapes that strain a recorder.
 *
 * usage: range_shapes SHAPE COUNT SIZE
 *   names      SIZE names of 16 bytes in rotation, in one buffer
 *   shuffled   the same, in no order
 *   long       8 names of SIZE bytes that differ at their ends
 *   deep       each range within SIZE others
 *   started    SIZE started ranges open at a time
 *   marks      instants in place of ranges
 *   threads    SIZE threads that all live at once
 *   brief      SIZE threads, one after another
 *   processes  SIZE forked children, one after another
 * Prints the processor time of all its threads and children for a range, its peak memory and the size of its spool.
 */
#include "footprint.h"

#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <weft/roctx.h>

enum { USUAL_NAMES = 8, DIGITS = 7, STACK_SIZE = 128 << 10 };

static _Thread_local char name[] = "layer.of.0000000";
static uint64_t count, size;

static const char *numbered(uint64_t number)
{
    uint64_t tail = 0;
    for (int i = 0; i < DIGITS; i++, number >>= 4)
        tail = tail << 8 | ('a' + (number & 15));
    memcpy(name + sizeof name - sizeof tail, &tail, sizeof tail);
    return name;
}

static void rotate(uint64_t ranges, uint64_t names)
{
    for (uint64_t i = 0, number = 0; i < ranges; i++, number = number + 1 < names ? number + 1 : 0) {
        roctxRangePush(numbered(number));
        roctxRangePop();
    }
}

static void names(void)
{
    rotate(count, size);
}

static void shuffled(void)
{
    for (uint64_t i = 0, state = 1; i < count; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        roctxRangePush(numbered((state >> 32) * size >> 32));
        roctxRangePop();
    }
}

static void long_names(void)
{
    char *text = memset(calloc(size + 1, 1), 'n', size);
    for (uint64_t i = 0; i < count; i++) {
        text[size - 1] = (char)('a' + i % USUAL_NAMES);
        roctxRangePush(text);
        roctxRangePop();
    }
    free(text);
}

static void deep(void)
{
    for (uint64_t i = 0; i < size; i++)
        roctxRangePush(numbered(i));
    rotate(count - size, USUAL_NAMES);
    for (uint64_t i = 0; i < size; i++)
        roctxRangePop();
}

static void started(void)
{
    roctx_range_id_t *open = calloc(size, sizeof *open);
    for (uint64_t i = 0, place = 0; i < count + size; i++, place = place + 1 < size ? place + 1 : 0) {
        if (i >= size)
            roctxRangeStop(open[place]);
        if (i < count)
            open[place] = roctxRangeStart(numbered(i % USUAL_NAMES));
    }
    free(open);
}

static void marks(void)
{
    for (uint64_t i = 0; i < count; i++)
        roctxMark(numbered(i % USUAL_NAMES));
}

static void *do_share(void *all_done)
{
    rotate(count / size, USUAL_NAMES);
    if (all_done)
        pthread_barrier_wait(all_done);
    return NULL;
}

static void run_threads(uint64_t number, pthread_barrier_t *all_done)
{
    pthread_t threads[number];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_SIZE);
    for (uint64_t i = 0; i < number; i++)
        if (pthread_create(&threads[i], &small, do_share, all_done) != 0)
            exit(1);
    for (uint64_t i = 0; i < number; i++)
        pthread_join(threads[i], NULL);
}

static void threads(void)
{
    pthread_barrier_t all_done;
    pthread_barrier_init(&all_done, NULL, (unsigned)size);
    run_threads(size, &all_done);
}

static void brief(void)
{
    for (uint64_t i = 0; i < size; i++)
        run_threads(1, NULL);
}

static void processes(void)
{
    for (uint64_t i = 0; i < size; i++) {
        pid_t child = fork();
        if (!child)
            _exit(do_share(NULL) != NULL);
        if (waitpid(child, NULL, 0) != child)
            exit(1);
    }
}

static double processor_ns(void)
{
    struct timespec own;
    struct rusage children;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &own);
    getrusage(RUSAGE_CHILDREN, &children);
    return (double)(own.tv_sec + children.ru_utime.tv_sec + children.ru_stime.tv_sec) * 1e9 + (double)own.tv_nsec +
           (double)(children.ru_utime.tv_usec + children.ru_stime.tv_usec) * 1e3;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*make)(void);
    } shapes[] = {{"names", names},     {"shuffled", shuffled}, {"long", long_names},
                  {"deep", deep},       {"started", started},   {"marks", marks},
                  {"threads", threads}, {"brief", brief},       {"processes", processes}};
    for (size_t i = 0; argc == 4 && i < sizeof shapes / sizeof *shapes; i++) {
        if (strcmp(shapes[i].name, argv[1]) != 0)
            continue;
        count = strtoull(argv[2], NULL, 10);
        size = strtoull(argv[3], NULL, 10);
        double start_ns = processor_ns();
        shapes[i].make();
        print_with_footprint((processor_ns() - start_ns) / (double)count);
        return 0;
    }
    return 2;
}
