#include "launch/counter_catalog.h"

#include "base/array.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_S = 60 };

static struct rocp_sdk sdk;

/* `prefix` is "" for the loader's own search. A library that is there but cannot be loaded sets `err`. */
static void *open_under(const char *prefix, struct error *err)
{
    static const char *const endings[] = {".1", ".0", ""};
    void *library = NULL;
    for (size_t i = 0; i < COUNT_OF(endings) && !library; i++) {
        char *path = xasprintf("%s%slibrocprofiler-sdk.so%s", prefix, *prefix ? "/lib/" : "", endings[i]);
        library = dlopen(path, RTLD_LAZY);
        if (!library && *prefix && access(path, F_OK) == 0)
            error_set(err, "rocprofiler-sdk cannot be loaded: %s", dlerror());
        free(path);
    }
    return library;
}

static void *open_sdk(const char *rocm_root, struct error *err)
{
    const char *named = getenv("ROCPROFILER_REGISTER_LIBRARY"), *rocm_path = getenv("ROCM_PATH");
    error_set(err, "librocprofiler-sdk.so was not found; install ROCm's package rocprofiler-sdk, or name its ROCm "
                   "with --rocm-root");
    if (rocm_root)
        return open_under(rocm_root, err);
    void *library = named && *named ? dlopen(named, RTLD_LAZY) : NULL;
    if (!library && rocm_path && *rocm_path)
        library = open_under(rocm_path, err);
    if (!library)
        library = open_under("", err);
    return library ? library : open_under("/opt/rocm", err);
}

static int compare_names(const void *first, const void *second)
{
    return strcmp(((const struct rocp_counter *)first)->name, ((const struct rocp_counter *)second)->name);
}

static int add_counters(uint64_t agent, const uint64_t *ids, size_t count, void *data)
{
    (void)agent;
    struct catalog_gpu *gpu = data;
    for (size_t i = 0; i < count; i++) {
        struct rocp_counter counter = {0};
        if (sdk.query_counter_info(ids[i], ROCP_COUNTER_INFO_VERSION_0, &counter) == ROCP_SUCCESS && counter.name)
            arrput(gpu->counters, counter);
    }
    arrsort(gpu->counters, compare_names);
    return ROCP_SUCCESS;
}

static int add_gpus(int version, const struct rocp_agent **agents, size_t count, void *data)
{
    (void)version;
    struct catalog_gpu **gpus = data;
    for (size_t i = 0; i < count; i++) {
        if (agents[i]->type != ROCP_AGENT_TYPE_GPU)
            continue;
        struct catalog_gpu gpu = {xstrdup(rocp_text(agents[i]->name)), NULL};
        sdk.iterate_agent_supported_counters(agents[i]->id, add_counters, &gpu);
        arrput(*gpus, gpu);
    }
    return ROCP_SUCCESS;
}

static bool has_counters(const struct catalog_gpu *gpus)
{
    for (size_t i = 0; i < arrlenu(gpus); i++)
        if (gpus[i].counters)
            return true;
    return false;
}

static bool load_definitions(const char *text, struct error *err)
{
    if (!sdk.load_counter_definition)
        return error_set(err, "rocprofiler-sdk %u.%u takes no extra counters", sdk.major, sdk.minor);
    int status = sdk.load_counter_definition(text, strlen(text), ROCP_COUNTER_FLAG_APPEND_DEFINITION);
    return status == ROCP_SUCCESS ||
           error_set(err, "rocprofiler-sdk refuses the extra counters: %s", rocp_text(sdk.get_status_string(status)));
}

/* Keeps `result` true at every step, since any may be the process's last. */
static void consult(const struct catalog_request *request, struct catalog_result *result)
{
    struct link_map *loaded;
    void *library = open_sdk(request->rocm_root, &result->why);
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &loaded) != 0 || !realpath(loaded->l_name, result->library))
        return;
    if (!rocp_bind(&sdk, library, result->why.text, sizeof result->why.text)) {
        error_wrap(&result->why, "%s", result->library);
        return;
    }
    /* The SDK aborts at definitions that it cannot parse, and would take the program with it. */
    result->outcome = request->definitions ? CATALOG_REFUSED : CATALOG_UNREAD;
    error_set(&result->why, "%s cannot list %s", result->library,
              request->definitions ? "its counters with the extra ones; check their file" : "its counters");
    if (request->definitions && !load_definitions(request->definitions, &result->why))
        return;
    struct catalog_gpu *gpus = NULL;
    int status = sdk.query_available_agents(ROCP_AGENT_INFO_VERSION_0, add_gpus, sizeof(struct rocp_agent), &gpus);
    if (status == ROCP_SUCCESS && !gpus) {
        result->outcome = CATALOG_UNAVAILABLE;
        error_set(&result->why, "rocprofiler-sdk finds no AMD GPU; weft doctor says why");
    } else if (has_counters(gpus)) {
        alarm(0);
        bool ok = !request->use || request->use(gpus, request->context, &result->why);
        result->outcome = ok ? CATALOG_USED : CATALOG_REFUSED;
    }
}

void counter_catalog_consult(const struct catalog_request *request, struct catalog_result *result)
{
    *result = (struct catalog_result){.outcome = CATALOG_UNAVAILABLE};
    struct catalog_result *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = shared == MAP_FAILED ? -1 : fork();
    if (child == 0) {
        alarm(PATIENCE_S);
        consult(request, shared);
        _exit(0);
    }
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    if (child > 0)
        *result = *shared;
    else
        error_from_errno(&result->why, "cannot start a process to ask rocprofiler-sdk");
    if (shared != MAP_FAILED)
        munmap(shared, sizeof *shared);
}

const char *counter_catalog_other_tool(void)
{
    int driver = open("/dev/kfd", O_PATH | O_CLOEXEC);
    if (driver >= 0) {
        close(driver);
        return NULL;
    }
    if (access("/dev/nvidiactl", F_OK) == 0)
        return "for this machine's NVIDIA GPUs use Nsight Compute (ncu)";
    if (access("/sys/module/i915", F_OK) == 0 || access("/sys/module/xe", F_OK) == 0)
        return "for this machine's Intel GPUs use VTune or unitrace";
    return NULL;
}
