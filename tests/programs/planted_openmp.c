/* planted_openmp even|uneven|tasks: four threads sleep through 1.2 s of work, so that their times need no processor. */
#include <string.h>
#include <unistd.h>

enum { THREADS = 4, STEPS = 3, SHARE_US = 100000 };

static void relax(int is_even)
{
#pragma omp parallel for num_threads(THREADS) /* relax */
    for (int i = 0; i < THREADS; i++)
        usleep(is_even ? SHARE_US : i ? SHARE_US / 3 : 3 * SHARE_US);
}

/* All of it is done inside a barrier. */
static void run_tasks(void)
{
#pragma omp parallel num_threads(THREADS)
#pragma omp single
    for (int i = 0; i < THREADS; i++) {
#pragma omp task
        usleep(SHARE_US);
    }
}

int main(int argc, char **argv)
{
    for (int step = 0; step < STEPS; step++) {
        if (strcmp(argv[1], "tasks") == 0)
            run_tasks();
        else
            relax(strcmp(argv[1], "even") == 0);
    }
    return 0;
}
