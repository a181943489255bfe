/* What MPI 4.0 added, for two ranks: large counts, persistent collectives and, with an argument, sessions. */
#include <mpi.h>

#define WORLD MPI_COMM_WORLD

static char out[256], in[256];

static void large_counts(int rank)
{
    MPI_Request request;
    const MPI_Count counts[] = {1, 2};
    const MPI_Aint places[] = {0, 1};
    if (rank == 0) {
        MPI_Send_c(out, 3, MPI_INT, 1, 0, WORLD);
        MPI_Isend_c(out, 4, MPI_INT, 1, 0, WORLD, &request);
    } else {
        MPI_Recv_c(in, 9, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Irecv_c(in, 9, MPI_INT, 0, 0, WORLD, &request);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Sendrecv_c(out, 5, MPI_INT, 1 - rank, 0, in, 9, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Isendrecv(out, 6, MPI_INT, 1 - rank, 0, in, 6, MPI_INT, 1 - rank, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Allgatherv_c(out, rank + 1, MPI_INT, in, counts, places, MPI_INT, WORLD);
}

static void persistent_collectives(void)
{
    MPI_Request requests[2];
    MPI_Allreduce_init(out, in, 2, MPI_INT, MPI_MAX, WORLD, MPI_INFO_NULL, requests);
    MPI_Bcast_init_c(in + 64, 7, MPI_INT, 1, WORLD, MPI_INFO_NULL, requests + 1);
    for (int i = 0; i < 3; i++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Request_free(requests);
    MPI_Request_free(requests + 1);
}

static int without_a_world(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm all;
    MPI_Request request;
    int rank;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &all);
    MPI_Comm_rank(all, &rank);
    MPI_Isend(out, 1, MPI_INT, 1 - rank, 0, all, &request);
    MPI_Recv(in, 1, MPI_INT, 1 - rank, 0, all, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Ibarrier(all, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&all);
    MPI_Group_free(&group);
    return MPI_Session_finalize(&session);
}

int main(int count, char **arguments)
{
    if (count > 1)
        return without_a_world();
    int rank;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(WORLD, &rank);
    large_counts(rank);
    persistent_collectives();
    return MPI_Finalize();
}
