/* Stands in for rocprofiler-register, which AMD's builds of HSA call as they start: it loads the SDK if a tool is
 * named. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int hsa_init(void)
{
    static int calls;
    const char *path = getenv("ROCPROFILER_REGISTER_LIBRARY");
    char *tools;
    if (!calls++ && getenv("ROCP_TOOL_LIBRARIES")) {
        void (*start)(void) = dlsym(dlopen(path, RTLD_NOW), "stand_in_start");
        start();
        if (asprintf(&tools, "%s %s", path, getenv("HSA_TOOLS_LIB")) > 0)
            setenv("HSA_TOOLS_LIB", tools, 1);
    }
    return ((int (*)(void))dlsym(RTLD_NEXT, "hsa_init"))();
}
