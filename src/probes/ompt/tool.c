/* Introduces weft to an OpenMP runtime as its tool. A runtime takes only one. */
#include "probes/ompt/tool.h"

#include "recorder/recorder.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct tool tool;

uint64_t tool_asked_operations(void)
{
    return recorder_traces(SPOOL_OPENMP) ? recorder_control()->openmp_operations : 0;
}

static void locate_runtime(tool_lookup lookup)
{
    struct code_range code;
    const char *path = NULL;
    if (modules_locate(lookup, &code, &path) && (strstr(basename(path), "libomp") || strstr(basename(path), "libiomp")))
        tool.runtime = code;
}

static int initialize(tool_lookup lookup, int initial_device, tool_word *data)
{
    tool_set_callback set = (tool_set_callback)lookup("ompt_set_callback");
    tool.get_task_info = (tool_get_task_info)lookup("ompt_get_task_info");
    if (!set || !tool.get_task_info)
        return 0;
    tool.operations = tool_asked_operations();
    locate_runtime(lookup);
    host_subscribe(set);
    if (target_is_asked())
        target_subscribe(set);
    return 1;
}

static void finalize(tool_word *data)
{
}

static bool has_tool_libraries(void)
{
    const char *libraries = getenv("OMP_TOOL_LIBRARIES");
    return libraries && *libraries;
}

/* Archer tells ThreadSanitizer how OpenMP orders threads; without it a sound program fails with reports of races.
 * LLVM's runtime loads it if there is no other tool. */
static bool needs_archer(const void *runtime_code)
{
    struct code_range code;
    const char *runtime = "";
    char beside[PATH_MAX];
    modules_locate(runtime_code, &code, &runtime);
    snprintf(beside, sizeof beside, "%.*slibarcher.so", (int)(basename(runtime) - runtime), runtime);
    bool needs = dlsym(RTLD_DEFAULT, "__tsan_init") &&
                 (has_tool_libraries() || dlopen(beside, RTLD_LAZY) || dlopen("libarcher.so", RTLD_LAZY));
    dlerror();
    return needs;
}

typedef struct tool_start *start_function(unsigned version, const char *runtime);

/* The runtime takes the first definition in the process, and if that declines, tries OMP_TOOL_LIBRARIES. */
ENTRY_POINT struct tool_start *ompt_start_tool(unsigned version, const char *runtime)
{
    static struct tool_start start = {initialize, finalize, 0};
    if ((tool_asked_operations() || target_is_asked()) && needs_archer(__builtin_return_address(0))) {
        recorder_notice("OpenMP is not traced: it takes one tool, and ThreadSanitizer needs Archer");
        return NULL;
    }
    if (tool_asked_operations()) {
        if (has_tool_libraries())
            recorder_notice("OMP_TOOL_LIBRARIES was not loaded: OpenMP takes one tool (--ompt-trace=no makes way)");
        return &start;
    }
    start_function *next = (start_function *)dlsym(RTLD_NEXT, "ompt_start_tool");
    if (!next)
        dlerror();
    struct tool_start *users = next ? next(version, runtime) : NULL;
    return users || has_tool_libraries() || !target_is_asked() ? users : &start;
}

/* In these cases the runtime never asks. */
__attribute__((constructor)) static void report_obstacles(void)
{
    if (!tool_asked_operations())
        return;
    struct code_range own, first;
    const char *name = NULL;
    const char *setting = getenv("OMP_TOOL");
    if (setting && strcasecmp(setting, "disabled") == 0)
        recorder_notice("OpenMP is not traced, because OMP_TOOL is set to disabled");
    else if (modules_locate(initialize, &own, &name) &&
             modules_locate(dlsym(RTLD_DEFAULT, "ompt_start_tool"), &first, &name) && first.start != own.start)
        recorder_notice("OpenMP may not be traced: %s has an ompt_start_tool of its own",
                        *name ? name : program_invocation_name);
}
