/*
 * usage: opencl_calls calls|fresh-calls|launches|timed-launches|instant-launches ROUNDS
 * Prints the thread's CPU time for one, in the median round, and the peak of its memory. No two fresh calls are alike.
 */
#include "../../tests/programs/opencl_scene.h"
#include "footprint.h"
#include "rounds.h"

#include <stdbool.h>
#include <string.h>

enum { PER_ROUND = 500 };

static double time_calls(cl_kernel kernel)
{
    double start = thread_ns();
    for (int i = 0; i < 20 * PER_ROUND; i++)
        clSetKernelArg(kernel, 0, sizeof(cl_mem), &cell);
    return (thread_ns() - start) / (20 * PER_ROUND);
}

/* Asks for nothing to be filled in, so the size of the room for it may be anything. */
static double time_fresh_calls(cl_kernel kernel)
{
    static size_t room;
    size_t needed[PER_ROUND];
    double start = thread_ns();
    for (int i = 0; i < 20 * PER_ROUND; i++)
        clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, room++, NULL, &needed[i % PER_ROUND]);
    return (thread_ns() - start) / (20 * PER_ROUND);
}

static void launch_all(cl_command_queue queue, cl_kernel kernel)
{
    for (int i = 0; i < PER_ROUND; i++)
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, &(size_t){1}, 0, NULL, NULL));
}

/* The kernels are held back meanwhile: the driver's threads would cost this one far more than any tracer. */
static double time_launches(cl_command_queue queue, cl_kernel kernel)
{
    cl_event gate = clCreateUserEvent(context, NULL);
    CHECK(clEnqueueMarkerWithWaitList(queue, 1, &gate, NULL));
    double start = thread_ns();
    launch_all(queue, kernel);
    double spent = thread_ns() - start;
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(queue));
    CHECK(clReleaseEvent(gate));
    return spent / PER_ROUND;
}

/* On the device that runs each kernel within its call, which is the fastest that commands can finish. */
static double time_instant_launches(cl_command_queue queue, cl_kernel kernel)
{
    double start = thread_ns();
    launch_all(queue, kernel);
    CHECK(clFinish(queue));
    return (thread_ns() - start) / PER_ROUND;
}

int main(int count, char **arguments)
{
    size_t rounds = count > 2 ? strtoul(arguments[2], NULL, 10) : 1;
    double *times = calloc(rounds, sizeof *times);
    set_scene();
    cl_kernel kernel = make_kernel("count", cell);
    const char *mode = arguments[1];
    bool is_instant = strcmp(mode, "instant-launches") == 0;
    cl_command_queue_properties flags = strcmp(mode, "timed-launches") == 0 ? CL_QUEUE_PROFILING_ENABLE : 0;
    cl_command_queue queue = clCreateCommandQueue(context, devices[is_instant ? 0 : 1], flags, NULL);
    for (size_t i = 0; i < rounds; i++)
        times[i] = strcmp(mode, "calls") == 0         ? time_calls(kernel)
                   : strcmp(mode, "fresh-calls") == 0 ? time_fresh_calls(kernel)
                   : is_instant                       ? time_instant_launches(queue, kernel)
                                                      : time_launches(queue, kernel);
    print_with_footprint(median(times, rounds));
    free(times);
    return 0;
}
