/* planted_gpu healthy|host_late|sync|hang: five steps of a GPU program, with that fault. */
#include "kernels.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>
#include <weft/roctx.h>

__global__ void train(rig_order order)
{
    obey(order);
}

__global__ void endless(rig_order order)
{
    obey(order);
}

static void hang()
{
    roctxRangePushA("evaluate");
    endless<<<1, 1>>>(lasting(20000000000));
    train<<<1, 1>>>(lasting(1000));
    ualarm(500000, 0);
    CHECK(hipDeviceSynchronize());
}

int main(int, char **argv)
{
    const char *fault = argv[1];
    for (int step = 0; step < 5; step++) {
        roctxRangePushA("load_batch");
        usleep(strcmp(fault, "host_late") == 0 ? 200000 : 50000);
        roctxRangePop();
        roctxRangePushA("forward");
        train<<<1, 1>>>(lasting(100000000));
        roctxRangePop();
        if (strcmp(fault, "sync") == 0)
            CHECK(hipDeviceSynchronize());
    }
    CHECK(hipDeviceSynchronize());
    if (strcmp(fault, "hang") == 0)
        hang();
    return 0;
}
