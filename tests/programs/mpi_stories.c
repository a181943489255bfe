/* Stories for one or two ranks. Each message has a size of its own, by which the tests know it on both sides. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/roctx.h>

#define WORLD MPI_COMM_WORLD
enum { MANY = 300, THREADS = 3 };

static int rank, size;
static char out[4096], in[MANY][4096];

static void send(int bytes, int tag)
{
    MPI_Send(out, bytes, MPI_CHAR, 1, tag, WORLD);
}

static void receive(int source, int tag)
{
    MPI_Recv(in[0], sizeof out, MPI_CHAR, source, tag, WORLD, MPI_STATUS_IGNORE);
}

static void sender(void)
{
    MPI_Request requests[MANY];
    for (int bytes = 1; bytes <= 3; bytes++)
        send(bytes, 1);
    MPI_Datatype type;
    for (int blocks = 2; blocks <= 3; blocks++) { /* the second type gets the first one's handle */
        MPI_Type_vector(blocks, 1, 2, MPI_INT, &type);
        MPI_Type_commit(&type);
        MPI_Ssend(out, 1, type, 1, 2, WORLD);
        MPI_Type_free(&type);
    }
    MPI_Send_init(out, 20, MPI_CHAR, 1, 3, WORLD, requests);
    for (int i = 0; i < 2; i++) {
        MPI_Start(requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
    }
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Request_free(requests);
    for (int bytes = 30; bytes <= 32; bytes++)
        send(bytes, 4);
    for (int i = 0; i < MANY; i++)
        MPI_Isend(out, 100 + i, MPI_CHAR, 1, 5, WORLD, requests + i);
    MPI_Waitall(MANY, requests, MPI_STATUSES_IGNORE);
}

static void receiver(void)
{
    MPI_Request requests[MANY];
    MPI_Irecv(in[1], 9, MPI_CHAR, 0, 1, WORLD, requests + 2);
    MPI_Irecv(in[2], 9, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, requests + 1);
    receive(0, 1);
    MPI_Wait(requests + 1, MPI_STATUS_IGNORE);
    MPI_Wait(requests + 2, MPI_STATUS_IGNORE);
    MPI_Irecv(in[1], 9, MPI_CHAR, 0, 99, WORLD, requests);
    MPI_Cancel(requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    for (int i = 0; i < 2; i++)
        MPI_Recv(in[0], 9, MPI_INT, MPI_ANY_SOURCE, 2, WORLD, MPI_STATUS_IGNORE);

    int flag, index, indices[MANY];
    MPI_Recv_init(in[0], 99, MPI_CHAR, 0, 3, WORLD, requests);
    MPI_Startall(1, requests);
    MPI_Waitany(1, requests, &index, MPI_STATUS_IGNORE);
    MPI_Start(requests);
    do
        MPI_Testall(1, requests, &flag, MPI_STATUSES_IGNORE);
    while (!flag);
    MPI_Request_free(requests);

    MPI_Message first, second;
    MPI_Mprobe(0, 4, WORLD, &first, MPI_STATUS_IGNORE);
    do
        MPI_Improbe(MPI_ANY_SOURCE, 4, WORLD, &flag, &second, MPI_STATUS_IGNORE);
    while (!flag);
    receive(0, 4);
    MPI_Imrecv(in[1], 99, MPI_CHAR, &second, requests);
    do
        MPI_Test(requests, &flag, MPI_STATUS_IGNORE);
    while (!flag);
    MPI_Mrecv(in[0], 99, MPI_CHAR, &first, MPI_STATUS_IGNORE);

    for (int i = MANY; i-- > 0;)
        MPI_Irecv(in[i], sizeof out, MPI_CHAR, 0, 5, WORLD, requests + i);
    for (int done = 0; done < MANY; done += index)
        MPI_Waitsome(MANY, requests, &index, indices, MPI_STATUSES_IGNORE);
}

static void messages(void)
{
    MPI_Send(out, 7, MPI_CHAR, MPI_PROC_NULL, 0, WORLD);
    receive(MPI_PROC_NULL, 0);
    if (rank == 0)
        sender();
    else
        receiver();

    MPI_Comm copy, reversed, alone, inter;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Comm_set_name(copy, "it's a copy");
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Comm_split(WORLD, rank, 0, &alone);
    MPI_Intercomm_create(alone, 0, WORLD, 1 - rank, 6, &inter);
    MPI_Sendrecv(out, 40, MPI_CHAR, 1 - rank, 1, in, 99, MPI_CHAR, 1 - rank, 1, copy, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(in, 41, MPI_CHAR, rank, 1, MPI_ANY_SOURCE, 1, reversed, MPI_STATUS_IGNORE);
    MPI_Sendrecv(out, 42, MPI_CHAR, 0, 1, in, 99, MPI_CHAR, 0, 1, inter, MPI_STATUS_IGNORE);

    MPI_Request request;
    const int counts[] = {1, 2}, places[] = {0, 1};
    MPI_Barrier(WORLD);
    MPI_Bcast(in, 5, MPI_INT, 1, WORLD);
    MPI_Gatherv(rank ? (void *)out : MPI_IN_PLACE, rank + 1, rank ? MPI_INT : MPI_DATATYPE_NULL, in,
                rank ? NULL : counts, places, rank ? MPI_DATATYPE_NULL : MPI_INT, 0, WORLD);
    MPI_Alltoall(out, 2, MPI_INT, in, 2, MPI_INT, copy);
    MPI_Iallreduce(MPI_IN_PLACE, in, 3, MPI_INT, MPI_MAX, reversed, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void *converse(void *tag)
{
    for (int i = 0; i < 20; i++) {
        MPI_Request request;
        if (rank == 0)
            MPI_Isend(out, i + 100 * (int)(long)tag, MPI_CHAR, 1, (int)(long)tag, WORLD, &request);
        else
            MPI_Irecv(in[(long)tag], sizeof out, MPI_CHAR, 0, (int)(long)tag, WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    return NULL;
}

static void threads(void)
{
    pthread_t all[THREADS];
    for (long i = 0; i < THREADS; i++)
        pthread_create(all + i, NULL, converse, (void *)i);
    for (int i = 0; i < THREADS; i++)
        pthread_join(all[i], NULL);
}

static void paused(void)
{
    if (rank == 0)
        roctxProfilerPause(0);
    for (int bytes = 1; bytes <= 2; bytes++) {
        if (rank == 0)
            send(bytes, 0);
        else
            receive(0, 0);
        roctxProfilerResume(0);
    }
}

static void polls(void)
{
    for (int i = 0, flag; i < 100000; i++) {
        MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &flag, MPI_STATUS_IGNORE);
        if (i == 50000)
            roctxMarkA("halfway");
    }
}

/* Enough to fill several chunks with calls that come again, among others that differ in one argument. */
static void loop(void)
{
    for (int i = 0; i < 20000; i++) {
        MPI_Request request;
        MPI_Irecv(in[0], sizeof out, MPI_CHAR, rank, i % 7, WORLD, &request);
        MPI_Send(out, i % 2 ? 8 : i % 600, MPI_CHAR, rank, i % 7, WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

/* Rank 1 takes one message of three, and dies while rank 0 waits for an answer. */
static void death(void)
{
    for (int bytes = 1; rank == 0 && bytes <= 3; bytes++)
        send(bytes, bytes);
    receive(1 - rank, 3);
    raise(SIGKILL);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*tell)(void);
    } stories[] = {{"messages", messages}, {"threads", threads}, {"paused", paused},
                   {"polls", polls},       {"death", death},     {"loop", loop}};
    int level;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    for (size_t i = 0; i < sizeof stories / sizeof *stories; i++)
        if (strcmp(arguments[1], stories[i].name) == 0)
            stories[i].tell();
    return MPI_Finalize();
}
