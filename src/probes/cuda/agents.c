#include "probes/cuda/agents.h"

#include "probes/common/redirect.h"
#include "probes/cuda/abi.h"
#include "probes/cuda/names.h"
#include "recorder/recorder.h"
#include "spool/cuda.h"
#include "spool/marker.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>

enum { NVIDIA_PCI_ID = 0x10de };

struct driver {
    CU_FUNCTIONS(CUDA_FUNCTION_MEMBER)
};

static bool find_driver(struct driver *driver)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    bool found = library;
#define FIND(name, parameters) found = found && (*(void **)&driver->name = redirect_plain_dlsym(library, "cu" #name));
    CU_FUNCTIONS(FIND)
    return found;
}

static int attribute(const struct driver *driver, int device, enum cu_attribute which)
{
    int value = 0;
    return driver->DeviceGetAttribute(&value, which, device) == CU_OK ? value : 0;
}

static void define_agent(const struct driver *driver, int ordinal)
{
    char product[256] = "", text[1024];
    size_t memory_bytes = 0;
    uint64_t uuid[2] = {0};
    int device = ordinal;
    driver->DeviceGet(&device, ordinal);
    driver->DeviceGetName(product, sizeof product - 1, device);
    driver->DeviceTotalMem_v2(&memory_bytes, device);
    driver->DeviceGetUuid_v2(uuid, device);
#define OF(which) attribute(driver, device, which)
    int warp = OF(CU_WARP_SIZE);
    snprintf(text, sizeof text,
             "sm_%d%d\nNVIDIA\n%s\nvendor_id %d\ncu_count %d\nwave_front_size %d\nmax_waves_per_cu %d\n"
             "workgroup_max_size %d\ngrid_max_size %d\nlds_size_in_kb %d\nmax_engine_clk_fcompute %d\n"
             "num_sdma_engines %d\ndomain %d\nlocation_id %d\nlocal_mem_size %zu\nunique_id %" PRIu64,
             OF(CU_CAPABILITY_MAJOR), OF(CU_CAPABILITY_MINOR), product, NVIDIA_PCI_ID, OF(CU_MULTIPROCESSORS), warp,
             warp ? OF(CU_THREADS_PER_MULTIPROCESSOR) / warp : 0, OF(CU_MAX_THREADS_PER_BLOCK), OF(CU_MAX_GRID_X),
             OF(CU_SHARED_BYTES_PER_MULTIPROCESSOR) >> 10, OF(CU_CLOCK_KHZ) / 1000, OF(CU_COPY_ENGINES),
             OF(CU_PCI_DOMAIN), OF(CU_PCI_BUS) << 8 | OF(CU_PCI_DEVICE) << 3, memory_bytes, uuid[0]);
    struct device_agent agent = {cuda_agent_key(ordinal), DEVICE_NO_NODE, DEVICE_NO_ORDINAL, true};
    recorder_define(SPOOL_KERNEL, DEVICE_AGENT, DEVICE_PAYLOAD(agent), text);
}

void cuda_await_driver(void)
{
    struct driver driver;
    if (find_driver(&driver))
        driver.Init(0);
}

void cuda_agents_define(void)
{
    struct driver driver;
    int count = 0;
    if (find_driver(&driver) && driver.DeviceGetCount(&count) == CU_OK)
        for (int ordinal = 0; ordinal < count; ordinal++)
            define_agent(&driver, ordinal);
}

void cuda_name_device(int device, const char *name)
{
    recorder_define(SPOOL_MARKER_CALL, SPOOL_MARKER_NAME_AGENT, &(uint64_t){cuda_agent_key(device)}, 1, name);
}
