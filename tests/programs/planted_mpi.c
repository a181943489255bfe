/* planted_mpi healthy|straggler|late_sender|hang: four steps of an MPI job in which rank 1 has that fault. */
#include <mpi.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { STEPS = 4, STEP_US = 50000, DELAY_US = 150000, CULPRIT = 1 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const char *fault = argv[1];
    int rank, size, value = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int step = 0; step < STEPS; step++) {
        usleep(STEP_US + (rank == CULPRIT && strcmp(fault, "healthy") != 0 ? DELAY_US : 0));
        if (strcmp(fault, "hang") == 0 && rank == CULPRIT) {
            usleep(2 * DELAY_US);
            raise(SIGKILL);
        }
        if (strcmp(fault, "late_sender") == 0)
            MPI_Sendrecv_replace(&value, 1, MPI_INT, (rank + 1) % size, 0, (rank + size - 1) % size, 0, MPI_COMM_WORLD,
                                 MPI_STATUS_IGNORE);
        else
            MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
