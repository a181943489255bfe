/* launches plain|graph ROUNDS: prints the launching thread's CPU time per kernel, in the median round of 500. */
#include "kernels.h"
#include "rounds.h"

#include <string.h>

enum { KERNELS = 500 };

__global__ void empty(rig_order)
{
}

static void launch_all(hipStream_t stream)
{
    for (int i = 0; i < KERNELS; i++)
        empty<<<1, 1, 0, stream>>>(lasting(100));
}

static hipGraphExec_t capture(hipStream_t stream)
{
    hipGraph_t graph;
    hipGraphExec_t executable;
    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    launch_all(stream);
    CHECK(hipStreamEndCapture(stream, &graph));
    CHECK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    return executable;
}

int main(int count, char **words)
{
    if (count != 3)
        return 2;
    hipStream_t stream;
    CHECK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    hipGraphExec_t graph = strcmp(words[1], "graph") == 0 ? capture(stream) : nullptr;
    int rounds = atoi(words[2]);
    double *times = (double *)calloc(rounds, sizeof *times);
    for (int round = 0; round < rounds; round++) {
        double start = thread_ns();
        if (graph)
            CHECK(hipGraphLaunch(graph, stream));
        else
            launch_all(stream);
        times[round] = (thread_ns() - start) / KERNELS;
        CHECK(hipStreamSynchronize(stream));
    }
    printf("ns=%.1f\n", median(times, rounds));
}
