/*
 * Makes one call of the real HIP or HSA runtime over and over, with arguments for which it returns at once.
 *
 * usage: calls COUNT query|copy|launch|signal [fresh]
 * With "fresh", no two calls have the same arguments.
 */
#include "clock.h"

#include <hip/hip_runtime_api.h>
#include <hsa/hsa.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static hipStream_t stream;
static hsa_signal_t signal;
static uint32_t offset;

static void query(void)
{
    int device;
    (void)hipGetDevice(&device);
}

static void copy(void)
{
    (void)hipMemcpyAsync((char *)&signal + offset, (char *)&stream + offset, 0, hipMemcpyHostToHost, stream);
}

static void launch(void)
{
    (void)hipLaunchKernel(NULL, (dim3){8 + offset, 1, 1}, (dim3){64, 1, 1}, (void **)&stream + offset, offset, stream);
}

static void set_signal(void)
{
    hsa_signal_store_relaxed(signal, offset);
}

int main(int argc, char **argv)
{
    if (argc < 3 || hipInit(0) != hipSuccess || hsa_signal_create(0, 0, NULL, &signal) != HSA_STATUS_SUCCESS)
        return 2;
    void (*call)(void) = strcmp(argv[2], "query") == 0    ? query
                         : strcmp(argv[2], "copy") == 0   ? copy
                         : strcmp(argv[2], "launch") == 0 ? launch
                                                          : set_signal;
    uint64_t count = strtoull(argv[1], NULL, 10);
    uint32_t step = argc > 3;
    call();
    uint64_t start_ns = now_ns();
    for (uint64_t i = 0; i < count; i++, offset += step)
        call();
    printf("ns=%f\n", (double)(now_ns() - start_ns) / (double)count);
    return 0;
}
