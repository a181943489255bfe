/* GCC's libgomp has no tool interface, so the probe only watches for it to be loaded. */
#include "probes/common/arrival.h"
#include "probes/ompt/tool.h"
#include "recorder/recorder.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* Python wheels carry copies with names like libgomp-a34b3233.so.1. */
static bool has_gnu_name(const char *path)
{
    return strncmp(basename(path), "libgomp", strlen("libgomp")) == 0;
}

/* The name may be a link to libomp. */
static bool is_gnu_runtime(const char *path)
{
    if (!has_gnu_name(path))
        return false;
    int saved_errno = errno;
    char *real_path = realpath(path, NULL);
    errno = saved_errno;
    bool is_gnu = !real_path || has_gnu_name(real_path);
    free(real_path);
    return is_gnu;
}

static bool llvm_runtime_takes_its_calls(void)
{
    struct code_range code;
    const char *name = NULL;
    void *llvm_entry = dlsym(RTLD_DEFAULT, "__kmpc_fork_call"), *gnu_entry = dlsym(RTLD_DEFAULT, "GOMP_parallel");
    dlerror();
    return llvm_entry && modules_locate(llvm_entry, &code, &name) && (uintptr_t)gnu_entry - code.start < code.size;
}

/* With OMP_PROC_BIND, libgomp's constructor binds the thread to one processor even if it is never called, and libomp
 * would take that for the whole machine. The loader's lock guards these. */
static struct {
    bool is_saved;
    pthread_t thread;
    cpu_set_t processors[8];
} affinity;

static void advise(void)
{
    if (tool_asked_operations())
        recorder_notice("GCC's OpenMP runtime (libgomp) cannot be traced; --openmp-runtime llvm runs the program on "
                        "LLVM's, which can");
}

/* A program built with -pg has a __gmon_start__ of its own. */
__attribute__((constructor)) static void look_for_gnu_runtime(void)
{
    struct code_range code;
    const char *path = NULL;
    void *gnu_entry = tool_asked_operations() ? dlsym(RTLD_DEFAULT, "GOMP_parallel") : NULL;
    dlerror();
    if (gnu_entry && modules_locate(gnu_entry, &code, &path) && is_gnu_runtime(path))
        advise();
}

static void meet_gnu_runtime(void)
{
    if (llvm_runtime_takes_its_calls()) {
        affinity.thread = pthread_self();
        affinity.is_saved = sched_getaffinity(0, sizeof affinity.processors, affinity.processors) == 0;
    } else {
        advise();
    }
}

static void meet_object(const void *address)
{
    if (affinity.is_saved && pthread_equal(affinity.thread, pthread_self()))
        sched_setaffinity(0, sizeof affinity.processors, affinity.processors);
    affinity.is_saved = false;

    struct code_range code;
    const char *path = NULL;
    if (modules_locate(address, &code, &path) && is_gnu_runtime(path) && recorder_control())
        meet_gnu_runtime();
}

REGISTER_ARRIVAL_WATCHER(meet_object);
