/* usage: cuda_work SCENE [COUNT]. Both C for the stand-in and CUDA C++ for a real GPU. */
#include "cuda_kernel.h"

#include <nvtx3/nvToolsExtCudaRt.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif
/* Their header is a package of its own. */
cudaError_t cudaProfilerStart(void);
cudaError_t cudaProfilerStop(void);
__attribute__((weak)) int stand_in_is_resting(void);
__attribute__((weak)) void stand_in_launch_unseen(const char *name);
#ifdef __cplusplus
}
#endif

enum { THREADS = 4, MINUTE_US = 60000000 };

static unsigned count;
static int device_count;
static sem_t has_resumed;

static void *launch_many(void *argument)
{
    unsigned number = (unsigned)(size_t)argument;
    char name[32];
    snprintf(name, sizeof name, "thread %u", number);
    CHECK(cudaSetDevice(number % device_count));
    cudaStream_t stream = new_stream();
    nvtxRangePushA(name);
    for (unsigned i = 1; i <= count; i++)
        CHECK(try_launch(extent(1 + i % 100, number, 1 + i / 100), extent(2, 1, 1), 256, stream, 0));
    nvtxRangePop();
    CHECK(cudaDeviceSynchronize());
    printf("%u %d %u\n", number, gettid(), number % device_count);
    return NULL;
}

static void launches(void)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, launch_many, (void *)(i + 1));
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void memory(void)
{
    void *host, *first, *second, *too_much;
    CUdeviceptr by_driver;
    cudaStream_t stream = new_stream();
    nvtxNameCudaStreamA(stream, "transfers");
    nvtxNameCudaDeviceA(0, "the first");
    CHECK(cudaMallocHost(&host, 1000001));
    CHECK(cudaMalloc(&first, 1000002));
    CHECK(cudaMalloc(&second, 1000003));
    CHECK(cuMemAlloc(&by_driver, 1000004));
    CHECK(cudaMalloc(&too_much, (size_t)1 << 60) != cudaErrorMemoryAllocation);
    CHECK(cudaMemcpyAsync(first, host, 100000, cudaMemcpyHostToDevice, stream));
    CHECK(cudaMemcpyAsync(second, first, 200000, cudaMemcpyDeviceToDevice, stream));
    CHECK(cudaMemcpyAsync(host, second, 300000, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaMemcpyAsync(host, second, 0, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaMemsetAsync(first, 1, 400000, NULL));
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaFree(first));
}

static void peer(void)
{
    CHECK(cudaMemcpyPeerAsync(NULL, 0, NULL, 1, 5000, NULL));
    CHECK(cudaDeviceSynchronize());
}

static void graphs(void)
{
    void *memory;
    cudaGraphExec_t executables[2];
    cudaStream_t stream = new_stream();
    CHECK(cudaMalloc(&memory, 4096));
    for (unsigned i = 0; i < 2; i++) {
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        CHECK(cudaMemsetAsync(memory, 0, 4096, stream));
        for (unsigned kernel = 1; kernel <= 3 + i; kernel++)
            launch(kernel, stream, 10);
        executables[i] = end_capture(stream);
    }
    nvtxRangePushA("replay");
    for (unsigned i = 0; i < count; i++)
        CHECK(cudaGraphLaunch(executables[i % 2], stream));
    nvtxRangePop();
    CHECK(cudaDeviceSynchronize());
}

/* Prints the host's time before, the events' milliseconds, and the host's time after. */
static void timed(void)
{
    cudaStream_t streams[] = {new_stream(), new_stream()};
    cudaEvent_t start, end;
    struct timespec before, after;
    float ms;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&end));
    launch(9, NULL, 0);
    CHECK(cudaDeviceSynchronize());
    clock_gettime(CLOCK_BOOTTIME, &before);
    launch(1, streams[0], 300000); /* so that what follows is queued before its turn comes */
    launch(2, streams[1], 300000);
    CHECK(cudaEventRecord(start, streams[0]));
    launch(3, streams[0], 20000);
    CHECK(cudaEventRecord(end, streams[0]));
    CHECK(cudaDeviceSynchronize());
    clock_gettime(CLOCK_BOOTTIME, &after);
    CHECK(cudaEventElapsedTime(&ms, start, end));
    printf("%ld%09ld %f %ld%09ld\n", before.tv_sec, before.tv_nsec, ms, after.tv_sec, after.tv_nsec);
}

static void launch_all(void)
{
    for (unsigned i = 1; i <= count; i++)
        launch(i, NULL, 0);
    CHECK(cudaDeviceSynchronize());
}

static void refused(void)
{
    CHECK(try_launch(extent(1, 1, 1), extent(5000, 1, 1), 0, NULL, 0) == cudaSuccess);
    launch_all();
}

static void *kill_soon(void *unused)
{
    usleep(600000);
    raise(SIGKILL);
    return unused;
}

static void hang(void)
{
    pthread_t killer;
    launch_all();
    launch(count + 1, NULL, MINUTE_US);
    pthread_create(&killer, NULL, kill_soon, NULL);
    cudaDeviceSynchronize();
}

static void abandon(void)
{
    launch_all();
    launch(count + 1, NULL, 3000000);
}

static void quit(void)
{
    launch_all();
    _exit(0);
}

/* Kernel 1 is still waiting when recording resumes, and kernel 3 when it stops. */
static void regions(void)
{
    launch(1, NULL, 100000);
    launch(2, NULL, 0);
    CHECK(cudaProfilerStart());
    launch(3, NULL, 0);
    CHECK(cudaProfilerStop());
    launch(4, NULL, 0);
    CHECK(cudaProfilerStart());
    launch(5, NULL, 0);
    CHECK(cudaProfilerStop());
    launch(6, NULL, 0);
    CHECK(cudaDeviceSynchronize());
}

static void *wait_for_device(void *unused)
{
    CHECK(cudaDeviceSynchronize());
    sem_wait(&has_resumed);
    launch(4, NULL, 0);
    return unused;
}

/* A pause so long that CUPTI rests, while kernel 1 is running and a thread is waiting for it. */
static void nap(void)
{
    pthread_t waiter;
    sem_init(&has_resumed, 0, 0);
    CHECK(cudaProfilerStart());
    launch(1, NULL, 2000000);
    CHECK(cudaProfilerStop());
    pthread_create(&waiter, NULL, wait_for_device, NULL);
    usleep(1300000);
    while (stand_in_is_resting && !stand_in_is_resting())
        usleep(10000);
    launch(2, NULL, 0);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaProfilerStart());
    launch(3, NULL, 0);
    sem_post(&has_resumed);
    pthread_join(waiter, NULL);
    CHECK(cudaDeviceSynchronize());
}

static void queries(void)
{
    int device;
    launch_all();
    CHECK(cudaGetDevice(&device));
}

static void steady(void)
{
    for (unsigned i = 1; i <= count; i++) {
        launch(i, NULL, 0);
        if (i == 1)
            dprintf(STDOUT_FILENO, "launching\n");
        usleep(1000);
    }
    CHECK(cudaDeviceSynchronize());
}

static void forks(void)
{
    launch_all();
    pid_t child = fork();
    if (!child) {
        nvtxMarkA("child");
        exit(0);
    }
    waitpid(child, NULL, 0);
    launch_all();
}

static void straggler(void)
{
    nvtxRangePushA("long ago");
    launch(count + 1, new_stream(), 700000);
    nvtxRangePop();
    launch_all();
}

static void unseen(void)
{
    launch_all();
    stand_in_launch_unseen("library_kernel");
    launch_all();
}

int main(int argc, char **argv)
{
#define SCENE(name) \
    {               \
#name, name \
    }
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {SCENE(launches), SCENE(memory),    SCENE(peer), SCENE(graphs),  SCENE(timed),     SCENE(refused),
                  SCENE(hang),     SCENE(abandon),   SCENE(quit), SCENE(regions), SCENE(steady),    SCENE(forks),
                  SCENE(unseen),   SCENE(straggler), SCENE(nap),  SCENE(queries), SCENE(launch_all)};
    count = argc > 2 ? atoi(argv[2]) : 0;
    CHECK(cudaGetDeviceCount(&device_count));
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
