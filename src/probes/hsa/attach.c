/* The HSA runtime calls OnLoad() when it has found its devices, and OnUnload() if the program shuts it down. */
#include "probes/calls/linker.h"
#include "probes/common/device_work.h"
#include "probes/common/modules.h"
#include "probes/hsa/collector.h"
#include "probes/hsa/hooks.h"
#include "probes/hsa/kernels.h"
#include "probes/hsa/neighbours.h"
#include "probes/hsa/queues.h"
#include "probes/hsa/watches.h"
#include "spool/call.h"
#include "spool/counters.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

/* Newer runtimes load any library that has this, so weft is found even if the program changes HSA_TOOLS_LIB. */
ENTRY_POINT const uint32_t HSA_AMD_TOOL_PRIORITY = 50;

static const void *_Atomic attached_root;
static atomic_bool was_loaded;

/* A forked child has neither the queues nor the signals, and a runtime that starts again has new ones. */
static void forget_runtime(void)
{
    collector_forget_lock();
    queues_forget_all();
    watches_forget_all();
}

static void attach_devices(const struct hsa_tables *tables)
{
    struct hsa_functions hooks = {0};
    hsa_copy_functions(tables);
    bool is_beneath = neighbours_attach();
    forget_runtime();
    pthread_atfork(NULL, NULL, forget_runtime);
    agents_attach();
    kernels_attach(tables->amd->version.step);
    if (recorder_traces(SPOOL_KERNEL))
        symbols_attach(&hooks);
    if (kernels_counting != COUNTING_ON && (recorder_traces(SPOOL_KERNEL) || recorder_traces(SPOOL_HIP_GRAPH)))
        queues_attach(&hooks);
    if (recorder_traces(SPOOL_COPY) && !is_beneath)
        copies_attach(&hooks);
    if (hooks.queue_create || recorder_traces(SPOOL_COPY))
        signals_attach(&hooks);
    if (recorder_traces(SPOOL_ALLOCATION))
        allocations_attach(&hooks);
    if (recorder_traces(SPOOL_SCRATCH))
        scratch_attach(&hooks, tables->tools != NULL);
    hsa_install_hooks(tables, &hooks);
}

/* Always true: the runtime would answer false with a warning of its own. */
ENTRY_POINT bool OnLoad(const void *root, uint64_t version, uint64_t failed_count, const char *const *failed_names)
{
    (void)version, (void)failed_count, (void)failed_names;
    was_loaded = true;
    struct hsa_tables tables;
    if (!recorder_traces_any(DEVICE_DOMAINS | HSA_CALL_DOMAINS) || root == attached_root ||
        !hsa_find_tables(root, &tables))
        return true;
    const void *none = NULL;
    if (!atomic_compare_exchange_strong(&attached_root, &none, root)) {
        recorder_notice("the program started two copies of the HSA runtime, and only the first was traced");
        return true;
    }
    int saved_errno = errno;
    if (recorder_traces_any(DEVICE_DOMAINS))
        attach_devices(&tables);
    hsa_calls_install(&tables);
    errno = saved_errno;
    return true;
}

ENTRY_POINT void OnUnload(void)
{
    collector_stop();
    attached_root = NULL;
}

typedef int table_registration(const char *library, void *own_function, uint32_t version, void **tables, uint64_t count,
                               void *id);
ENTRY_POINT table_registration rocprofiler_register_library_api_table;

/* AMD's builds of each ROCm library offer their tables to rocprofiler-sdk here, HSA just before it calls OnLoad(). */
int rocprofiler_register_library_api_table(const char *library, void *own_function, uint32_t version, void **tables,
                                           uint64_t count, void *id)
{
    enum { NO_TOOLS = 1 };
    struct hsa_tables found;
    /* Without that variable the runtime would not call OnUnload(). */
    bool goes_around = getenv("HSA_TOOLS_ROCPROFILER_V1_TOOLS") && library && strcmp(library, "hsa") == 0 &&
                       count == 1 && !attached_root &&
                       recorder_traces_any(SPOOL_DOMAIN_BIT(SPOOL_KERNEL) | SPOOL_DOMAIN_BIT(SPOOL_COPY)) &&
                       !getenv(COUNTERS_VARIABLE) && hsa_find_tables(*tables, &found);
    if (goes_around) {
        forget_runtime();
        neighbours_attach_beneath(&found);
    }
    table_registration *next = (table_registration *)linker_resolve(__func__, __builtin_return_address(0)).code;
    int status = next ? next(library, own_function, version, tables, count, id) : NO_TOOLS;
    if (goes_around)
        OnLoad(*tables, 0, 0, NULL);
    return status;
}

static bool is_running(const char *path)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    __typeof__(hsa.system_get_info) get_info = library ? dlsym(library, "hsa_system_get_info") : NULL;
    uint64_t hertz;
    return get_info && get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &hertz) == HSA_STATUS_SUCCESS;
}

/* A runtime that finds no GPU tells no tool, so this can be seen only in hindsight. */
__attribute__((destructor)) static void explain_absence(void)
{
    bool is_missed = !was_loaded && recorder_traces_any(SPOOL_DOMAIN_BIT(SPOOL_KERNEL) | SPOOL_DOMAIN_BIT(SPOOL_COPY));
    const char *path = is_missed ? modules_path_of("libhsa-runtime64") : NULL;
    if (!path)
        return;
    int saved_errno = errno, driver = open("/dev/kfd", O_PATH | O_CLOEXEC);
    if (driver < 0)
        recorder_notice("no AMD kernels or copies: the GPU driver is not there (/dev/kfd: %m)");
    else if (access("/dev/kfd", R_OK | W_OK) != 0 && errno == EACCES)
        recorder_notice("no AMD kernels or copies: this user may not open /dev/kfd; see the groups render and video");
    else if (is_running(path))
        recorder_notice("no AMD kernels or copies: %s did not load weft; did the program change HSA_TOOLS_LIB?", path);
    if (driver >= 0)
        close(driver);
    errno = saved_errno;
}
