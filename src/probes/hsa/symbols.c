/* Defines code objects and their kernels when an executable is frozen, which it must be before any of them runs. */
#include "probes/common/device_work.h"
#include "probes/hsa/hooks.h"

#include <pthread.h>

enum { NAME_SIZE = 64, STORED_IN_MEMORY = 2, PROPERTY_WAVE32 = 1 << 10 };

struct code {
    struct device_code_object object;
    unsigned long architecture; /* 0x90a for gfx90a */
};

static struct hsa_loader loader;

/* A symbol belongs to the latest code object of its agent. */
static pthread_mutex_t defining = PTHREAD_MUTEX_INITIALIZER;

/* The descriptor counts registers in blocks, as "AMDHSA Kernel Descriptor" in LLVM's AMDGPU guide lays down. */
static void count_registers(struct device_symbol *symbol, const struct hsa_kernel_descriptor *descriptor,
                            unsigned long architecture)
{
    uint32_t vector_blocks = (descriptor->resources1 & 0x3f) + 1, scalar_field = descriptor->resources1 >> 6 & 0xf;
    bool has_one_file = architecture == 0x90a || (architecture >= 0x940 && architecture < 0x1000);
    if (has_one_file) {
        symbol->vgpr_count = ((descriptor->resources3 & 0x3f) + 1) * 4;
        symbol->accum_vgpr_count = vector_blocks * 8 - symbol->vgpr_count;
    } else {
        uint32_t wave32_block = architecture >> 4 == 0x125 ? 16 : 8;
        symbol->vgpr_count = vector_blocks * (descriptor->properties & PROPERTY_WAVE32 ? wave32_block : 4);
        symbol->accum_vgpr_count = architecture == 0x908 ? symbol->vgpr_count : 0;
    }
    symbol->sgpr_count = architecture >= 0x1000 ? 128 : (scalar_field / 2 + 1) * 16;
}

/* The runtime's strings have a length and no NUL. The caller frees the result, which may be NULL. */
static char *get_text(int (*get_info)(hsa_handle, int, void *), hsa_handle item, int length_attribute, int attribute)
{
    uint32_t length = 0;
    get_info(item, length_attribute, &length);
    char *text = calloc((size_t)length + 1, 1);
    if (text)
        get_info(item, attribute, text);
    return text;
}

static int define_symbol(hsa_handle executable, hsa_handle agent, hsa_handle handle, void *data)
{
    (void)executable;
    const struct code *code = data;
    __typeof__(hsa.executable_symbol_get_info) get_info = hsa.executable_symbol_get_info;
    struct device_symbol symbol = {.agent = agent};
    int kind = 0;
    get_info(handle, HSA_EXECUTABLE_SYMBOL_INFO_TYPE, &kind);
    if (kind == HSA_SYMBOL_KIND_KERNEL)
        get_info(handle, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &symbol.key);
    if (symbol.key - code->object.load_base >= code->object.load_size)
        return HSA_STATUS_SUCCESS;

    get_info(handle, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE, &symbol.kernarg_bytes);
    get_info(handle, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_ALIGNMENT, &symbol.kernarg_alignment);
    get_info(handle, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE, &symbol.lds_bytes);
    get_info(handle, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE, &symbol.scratch_bytes);
    const void *descriptor = NULL;
    if (loader.query_host_address(symbol.key, &descriptor) == HSA_STATUS_SUCCESS && descriptor) {
        symbol.code_entry_offset = ((const struct hsa_kernel_descriptor *)descriptor)->code_entry_offset;
        count_registers(&symbol, descriptor, code->architecture);
    }
    char *name = get_text(get_info, handle, HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH, HSA_EXECUTABLE_SYMBOL_INFO_NAME);
    recorder_define(SPOOL_KERNEL, DEVICE_SYMBOL, DEVICE_PAYLOAD(symbol), name);
    free(name);
    return HSA_STATUS_SUCCESS;
}

#define OBJECT_INFO(attribute) HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_##attribute

static int define_code_object(hsa_handle executable, hsa_handle handle, void *unused)
{
    (void)unused;
    __typeof__(loader.code_object_get_info) get_info = loader.code_object_get_info;
    struct code code = {0};
    struct device_code_object *object = &code.object;
    if (get_info(handle, OBJECT_INFO(AGENT), &object->agent) != HSA_STATUS_SUCCESS || !object->agent)
        return HSA_STATUS_SUCCESS;
    uint32_t storage = 0;
    get_info(handle, OBJECT_INFO(CODE_OBJECT_STORAGE_TYPE), &storage);
    object->storage = storage;
    if (storage == STORED_IN_MEMORY) {
        get_info(handle, OBJECT_INFO(CODE_OBJECT_STORAGE_MEMORY_BASE), &object->memory_base);
        get_info(handle, OBJECT_INFO(CODE_OBJECT_STORAGE_MEMORY_SIZE), &object->memory_size);
    }
    get_info(handle, OBJECT_INFO(LOAD_DELTA), &object->load_delta);
    get_info(handle, OBJECT_INFO(LOAD_BASE), &object->load_base);
    get_info(handle, OBJECT_INFO(LOAD_SIZE), &object->load_size);
    char *uri = get_text(get_info, handle, OBJECT_INFO(URI_LENGTH), OBJECT_INFO(URI));
    recorder_define(SPOOL_KERNEL, DEVICE_CODE_OBJECT, DEVICE_PAYLOAD(*object), uri);
    free(uri);

    char name[NAME_SIZE] = "";
    hsa.agent_get_info(object->agent, HSA_AGENT_INFO_NAME, name);
    code.architecture = strtoul(name + strlen("gfx"), NULL, 16);
    hsa.executable_iterate_agent_symbols(executable, object->agent, define_symbol, &code);
    return HSA_STATUS_SUCCESS;
}

static int freeze(hsa_handle executable, const char *options)
{
    int status = hsa.executable_freeze(executable, options);
    if (status == HSA_STATUS_SUCCESS) {
        pthread_mutex_lock(&defining);
        loader.iterate_code_objects(executable, define_code_object, NULL);
        pthread_mutex_unlock(&defining);
    }
    return status;
}

void symbols_attach(struct hsa_functions *hooks)
{
    if (hsa.system_get_major_extension_table(HSA_EXTENSION_AMD_LOADER, 1, sizeof loader, &loader) == HSA_STATUS_SUCCESS)
        hooks->executable_freeze = freeze;
    else
        recorder_notice("kernels have no names: the HSA runtime lacks AMD's loader extension");
}
