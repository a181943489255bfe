/* What else may bear MPI's names: a profiling tool, a serial stand-in with its user, and a program that seeks MPI. */
#include <dlfcn.h>
#include <stdio.h>

#if defined(TOOL)
#include <mpi.h>
int MPI_Barrier(MPI_Comm communicator)
{
    puts("the tool saw a barrier");
    return PMPI_Barrier(communicator);
}
#elif defined(STAND_IN)
int MPI_Sendrecv(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j, int k, int l)
{
    return printf("%d %d %d %d %d %d %d %d %d %d %d %d\n", a, b, c, d, e, f, g, h, i, j, k, l) < 0 ? 1 : 42;
}
#elif defined(USER)
int MPI_Sendrecv(int, int, int, int, int, int, int, int, int, int, int, int);
int main(void)
{
    return MPI_Sendrecv(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12);
}
#else
int MPI_Initialized(int *) __attribute__((weak));
int PMPI_Initialized(int *) __attribute__((weak));
int main(void)
{
    return MPI_Initialized || PMPI_Initialized || dlsym(RTLD_DEFAULT, "MPI_Init") || dlsym(RTLD_DEFAULT, "PMPI_Init");
}
#endif
