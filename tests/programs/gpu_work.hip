/* gpu_work SCENE [ARGUMENT...]: gives GPUs work that a test can recognise in a trace. */
#include "kernels.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <weft/roctx.h>

__global__ void plain(rig_order order)
{
    obey(order);
}

namespace demo
{
template <int Words> __global__ void tiled(rig_order order, int *out)
{
    __shared__ volatile int tile[Words];
    tile[order.duration_ns % Words] = 1;
    obey(order);
    if (out)
        *out = tile[*out];
}
} // namespace demo

__global__ void spilling(rig_order order, int *out)
{
    volatile int stack[256];
    stack[order.duration_ns % 256] = 1;
    if (out)
        *out = stack[*out];
}

static char **arguments;

static int argument(int index)
{
    return atoi(arguments[index]);
}

static hipStream_t new_stream()
{
    hipStream_t stream;
    CHECK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    return stream;
}

/* The grid tells a launch: x counts the thread's launches, and y is the thread's number, both from 1. */
static void *launch_many(void *argument_number)
{
    unsigned number = (unsigned)(uintptr_t)argument_number;
    int gpus;
    CHECK(hipGetDeviceCount(&gpus));
    CHECK(hipSetDevice(number % gpus));
    hipStream_t stream = new_stream();
    char name[32];
    snprintf(name, sizeof name, "thread %u", number);
    printf("%u %d %u\n", number, gettid(), number % gpus);
    roctxRangePushA(name);
    for (int i = 1; i <= argument(1); i++) {
        rig_order order = lasting(i == 1 ? argument(2) * 1000000ULL : 500 + i % 7 * 100);
        if (i % 2)
            plain<<<dim3(i, number), 1, 0, stream>>>(order);
        else
            demo::tiled<100><<<dim3(i, number), dim3(1, 1, 2), 64, stream>>>(order, nullptr);
    }
    roctxRangePop();
    CHECK(hipStreamSynchronize(stream));
    return nullptr;
}

/* THREADS LAUNCHES FIRST_MS: each thread's first kernel is long, so that the others pile up behind it. */
static void launches()
{
    pthread_t threads[64];
    for (int i = 0; i < argument(0); i++)
        pthread_create(&threads[i], nullptr, launch_many, (void *)(uintptr_t)(i + 1));
    for (int i = 0; i < argument(0); i++)
        pthread_join(threads[i], nullptr);
}

static hipGraphExec_t capture(hipStream_t stream, int kernels, unsigned number)
{
    hipGraph_t graph;
    hipGraphExec_t executable;
    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal));
    for (int i = 1; i <= kernels; i++)
        plain<<<dim3(i, number), 1, 0, stream>>>(lasting(1000));
    CHECK(hipStreamEndCapture(stream, &graph));
    CHECK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    return executable;
}

/* KERNELS REPLAYS: two graphs in turn, the second half as long, then one kernel outside any. */
static void graphs()
{
    hipStream_t stream = new_stream();
    hipGraphExec_t first = capture(stream, argument(0), 1), second = capture(stream, argument(0) / 2, 2);
    for (int i = 0; i < argument(1); i++) {
        CHECK(hipGraphLaunch(second, stream));
        CHECK(hipGraphLaunch(first, stream));
    }
    plain<<<dim3(1, 3), 1, 0, stream>>>(lasting(1000));
    CHECK(hipStreamSynchronize(stream));
}

/* ROUNDS: pinned memory to each GPU and back, in sizes that tell the copies apart, then a rectangle and a kernel. */
static void copies()
{
    enum { BYTES = 2 << 20, PITCH = 4096 };
    int gpus;
    CHECK(hipGetDeviceCount(&gpus));
    char *there, *back, *device = nullptr;
    CHECK(hipHostMalloc((void **)&there, BYTES, 0));
    CHECK(hipHostMalloc((void **)&back, BYTES, 0));
    for (int gpu = 0; gpu < gpus; gpu++) {
        CHECK(hipSetDevice(gpu));
        CHECK(hipFree(device));
        CHECK(hipMalloc((void **)&device, BYTES + PITCH));
        hipStream_t stream = new_stream();
        memset(there, gpu + 1, BYTES);
        for (int i = 0; i < argument(0); i++) {
            CHECK(hipMemcpyAsync(device, there, BYTES - 8 * i, hipMemcpyHostToDevice, stream));
            CHECK(hipMemcpyAsync(back, device, BYTES - 8 * i - 4, hipMemcpyDeviceToHost, stream));
        }
        CHECK(hipStreamSynchronize(stream));
        printf("%s\n", memcmp(there, back, BYTES - 4) ? "damaged" : "intact");
    }
    CHECK(hipMemcpy2D(device, PITCH, there, PITCH, PITCH / 2, 300, hipMemcpyHostToDevice));
    plain<<<1, 1>>>(lasting(1000));
    CHECK(hipFree(device));
}

/* COUNT: the program times kernels itself, with signals of its own that it soon uses again. */
static void timed()
{
    hipEvent_t start, stop;
    CHECK(hipEventCreate(&start));
    CHECK(hipEventCreate(&stop));
    for (int i = 1; i <= argument(0); i++) {
        rig_order order = lasting(i * 1000);
        void *parameters[] = {&order};
        CHECK(hipExtLaunchKernel((void *)plain, dim3(i), dim3(1), parameters, 0, nullptr, start, stop, 0));
        CHECK(hipEventSynchronize(stop));
        float ms;
        CHECK(hipEventElapsedTime(&ms, start, stop));
        printf("%.0f\n", ms * 1e6);
    }
}

static void launch_and_wait(int count)
{
    for (int i = 1; i <= count; i++)
        plain<<<i, 1>>>(lasting(1000));
    CHECK(hipDeviceSynchronize());
}

/* The stack that <<<>>> needs is gone by the time that exit handlers run. */
static void launch_ten_more()
{
    rig_order order = lasting(1000);
    void *parameters[] = {&order};
    for (int i = 0; i < 10; i++)
        CHECK(hipLaunchKernel((void *)plain, dim3(1), dim3(1), parameters, 0, nullptr));
    CHECK(hipDeviceSynchronize());
}

static bool is(int index, const char *word)
{
    return strcmp(arguments[index], word) == 0;
}

/* COUNT HOW: kernels that finish, then the end of the program. With "hang", two more are still on the GPU. */
static void ending()
{
    launch_and_wait(argument(0));
    if (is(1, "hang")) {
        demo::tiled<100><<<1, 1>>>(lasting(argument(2) ? argument(2) * 1000000ULL : RIG_FOREVER), nullptr);
        plain<<<1, 1>>>(lasting(1000));
        usleep(500000);
        raise(SIGKILL);
    } else if (is(1, "kill")) {
        raise(SIGKILL);
    } else if (is(1, "_exit")) {
        _exit(0);
    } else if (is(1, "atexit")) {
        atexit(launch_ten_more);
    } else if (is(1, "fork")) {
        plain<<<1, 1>>>(lasting(20000000));
        for (int i = 0; i < 10; i++)
            if (fork() == 0)
                _exit(0);
        while (wait(nullptr) > 0) {
        }
        launch_and_wait(9);
    }
}

/* One launch in each of: no range, two nested ranges, a pause. Then one with scratch memory, on a named stream. */
static void marked()
{
    roctxNameHipDevice("first card", 0);
    plain<<<1, 1>>>(lasting(1000));
    roctxRangePushA("outer");
    plain<<<2, 1>>>(lasting(1000));
    roctxRangePushA("inner");
    plain<<<3, 1>>>(lasting(1000));
    roctxRangePop();
    roctxRangePop();
    roctxProfilerPause(0);
    plain<<<4, 1>>>(lasting(1000));
    roctxProfilerResume(0);
    hipStream_t stream = new_stream();
    roctxNameHipStream("side stream", stream);
    spilling<<<5, 1, 0, stream>>>(lasting(1000), nullptr);
    CHECK(hipDeviceSynchronize());
}

static void count_gpus()
{
    int gpus = 0;
    hipError_t error = hipGetDeviceCount(&gpus);
    printf("%d GPUs, %s\n", gpus, hipGetErrorName(error));
}

extern "C" int gpu_work(int count, char **words)
{
    static const struct {
        const char *name;
        void (*play)();
    } scenes[] = {{"launches", launches}, {"graphs", graphs}, {"copies", copies},   {"timed", timed},
                  {"ending", ending},     {"marked", marked}, {"count", count_gpus}};
    arguments = words + 2;
    for (const auto &scene : scenes) {
        if (count > 1 && strcmp(words[1], scene.name) == 0) {
            scene.play();
            return 0;
        }
    }
    return 2;
}

int main(int count, char **words)
{
    return gpu_work(count, words);
}
