/* mpi_calls SHAPE COUNT: the time of one repetition, in one process, so that no rank waits for another. */
#include "clock.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double in, out;
static int tag;

static void ask(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
}

static void exchange(void)
{
    MPI_Request request;
    MPI_Irecv(&in, 1, MPI_DOUBLE, 0, tag, MPI_COMM_WORLD, &request);
    MPI_Send(&out, 1, MPI_DOUBLE, 0, tag, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void fresh_exchange(void)
{
    tag++;
    exchange();
}

static void reduce(void)
{
    MPI_Allreduce(&out, &in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void poll(void)
{
    int flag;
    MPI_Iprobe(0, 1, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
}

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    void (*repeat)(void) = strcmp(arguments[1], "ask") == 0              ? ask
                           : strcmp(arguments[1], "exchange") == 0       ? exchange
                           : strcmp(arguments[1], "fresh-exchange") == 0 ? fresh_exchange
                           : strcmp(arguments[1], "reduce") == 0         ? reduce
                                                                         : poll;
    long repetitions = strtol(arguments[2], NULL, 10);
    repeat();
    uint64_t start_ns = now_ns();
    for (long i = 1; i < repetitions; i++)
        repeat();
    printf("ns=%.2f\n", (double)(now_ns() - start_ns) / (double)(repetitions - 1));
    return MPI_Finalize();
}
