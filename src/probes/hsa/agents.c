#include "probes/common/device_work.h"
#include "probes/hsa/hooks.h"

#include <stdio.h>

enum { MAX_POOLS = 1024, NAME_SIZE = 64 };

static struct {
    hsa_handle pool, agent;
} owners[MAX_POOLS];
static size_t pool_count;

static int add_pool(hsa_handle pool, void *agent)
{
    if (pool_count < MAX_POOLS) {
        owners[pool_count].pool = pool;
        owners[pool_count++].agent = *(hsa_handle *)agent;
    }
    return HSA_STATUS_SUCCESS;
}

hsa_handle agents_find_owner(hsa_handle pool)
{
    for (size_t i = 0; i < pool_count; i++)
        if (owners[i].pool == pool)
            return owners[i].agent;
    return 0;
}

static int16_t hip_ordinal(hsa_handle agent, long gpu_number)
{
    const char *list = getenv("HIP_VISIBLE_DEVICES");
    if (!list || !*list)
        list = getenv("CUDA_VISIBLE_DEVICES");
    char uuid[NAME_SIZE] = "";
    hsa.agent_get_info(agent, HSA_AMD_AGENT_INFO_UUID, uuid);
    return (int16_t)device_place_in_list(list && *list ? list : NULL, gpu_number,
                                         strtoull(uuid + strlen("GPU-"), NULL, 16));
}

static int define_agent(hsa_handle agent, void *gpu_count)
{
    struct device_agent definition = {.key = agent, .node = DEVICE_NO_NODE, .hip_ordinal = DEVICE_NO_ORDINAL};
    int type = 0;
    hsa.agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type);
    hsa.agent_get_info(agent, HSA_AMD_AGENT_INFO_DRIVER_NODE_ID, &definition.node);
    definition.is_gpu = type == HSA_DEVICE_TYPE_GPU;
    if (definition.is_gpu)
        definition.hip_ordinal = hip_ordinal(agent, (*(long *)gpu_count)++);

    char name[NAME_SIZE] = "", vendor[NAME_SIZE] = "", product[NAME_SIZE] = "", text[4 * NAME_SIZE];
    hsa.agent_get_info(agent, HSA_AGENT_INFO_NAME, name);
    hsa.agent_get_info(agent, HSA_AGENT_INFO_VENDOR_NAME, vendor);
    hsa.agent_get_info(agent, HSA_AMD_AGENT_INFO_PRODUCT_NAME, product);
    snprintf(text, sizeof text, "%.*s\n%.*s\n%.*s", NAME_SIZE, name, NAME_SIZE, vendor, NAME_SIZE, product);
    recorder_define(SPOOL_KERNEL, DEVICE_AGENT, DEVICE_PAYLOAD(definition), text);

    hsa.amd_agent_iterate_memory_pools(agent, add_pool, &agent);
    return HSA_STATUS_SUCCESS;
}

void agents_attach(void)
{
    long gpu_count = 0;
    pool_count = 0;
    hsa.iterate_agents(define_agent, &gpu_count);
    if (!gpu_count)
        recorder_notice("no AMD kernels or copies: the HSA runtime finds no GPU that this process may use");
}
