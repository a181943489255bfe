/* The callbacks for target regions and devices. */
#include "probes/ompt/libomptarget.h"
#include "probes/ompt/scopes.h"

static bool is_subscribed;

static uint64_t offload_operations(void)
{
    return tool_asked_operations() & (openmp_category_operations("target") | openmp_category_operations("device"));
}

bool target_is_asked(void)
{
    return offload_operations() || host_device_is_asked();
}

static void report_device(enum openmp_operation operation)
{
    if (tool_wants(operation))
        scope_instant(operation, 0);
}

static void on_device_initialize(int device, const char *type, void *handle, tool_lookup lookup, const char *manual)
{
    host_device_add(device, type);
    report_device(OPENMP_DEVICE_INITIALIZE);
}

static void on_device_finalize(int device)
{
    report_device(OPENMP_DEVICE_FINALIZE);
}

static void on_device_load(int device, const char *path, int64_t offset, void *address_in_file, size_t bytes,
                           void *host_address, void *device_address, uint64_t module)
{
    report_device(OPENMP_DEVICE_LOAD);
}

/* A target region's word is its device. */
static void on_target(int kind, int endpoint, int device, tool_word *task, tool_word *target_task, tool_word *target,
                      const void *return_address)
{
    if (target)
        *target = (tool_word)device;
    scope_report(endpoint, scope_key(OPENMP_TARGET, 0), return_address);
}

/* The operation's word is a copy's id, or when an allocation began. */
static void begin_data_operation(int kind, const struct transfer *transfer, tool_word *operation, uint64_t site)
{
    if (kind == OMPT_DATA_TO_DEVICE || kind == OMPT_DATA_FROM_DEVICE)
        *operation = host_device_copy(transfer, site);
    else
        *operation = recorder_is_on(SPOOL_ALLOCATION) ? spool_clock_ns(CLOCK_BOOTTIME) : 0;
}

static void end_data_operation(int kind, const struct transfer *transfer, tool_word operation, uint64_t site)
{
    if (kind == OMPT_DATA_TO_DEVICE || kind == OMPT_DATA_FROM_DEVICE)
        host_device_finish(operation);
    else if (kind == OMPT_DATA_ALLOC)
        host_device_allocate(transfer->destination_device, transfer->destination, transfer->bytes, operation, site);
    else if (kind == OMPT_DATA_DELETE)
        host_device_free(transfer->source_device, transfer->source, operation, site);
}

static void on_data_operation(int endpoint, tool_word *target_task, tool_word *target, tool_word *operation, int kind,
                              void *source, int source_device, void *destination, int destination_device, size_t bytes,
                              const void *return_address)
{
    struct transfer transfer = {source_device, destination_device, source, destination, bytes};
    uint64_t key = scope_key(OPENMP_TARGET_DATA_OP, 0), site = scope_site(return_address);
    kind &= ~OMPT_DATA_ASYNC;
    if (endpoint & OMPT_BEGIN) {
        scope_begin(key, site, false);
        if (operation)
            begin_data_operation(kind, &transfer, operation, site);
    }
    if (endpoint & OMPT_END) {
        if (operation)
            end_data_operation(kind, &transfer, *operation, site);
        scope_end(key);
    }
}

/* The kernel is noted inside this range, here or by a GPU's probe, and so gets its correlation id. */
static void on_submit(int endpoint, tool_word *target, tool_word *operation, unsigned teams)
{
    uint64_t key = scope_key(OPENMP_TARGET_SUBMIT, 0), site = scope_site(NULL);
    if (endpoint & OMPT_BEGIN) {
        scope_begin(key, site, false);
        if (operation)
            *operation = target ? host_device_launch((int)*target, libomptarget_take_launch(), teams, site) : 0;
    }
    if (endpoint & OMPT_END) {
        if (operation)
            host_device_finish(*operation);
        scope_end(key);
    }
}

void target_subscribe(tool_set_callback set)
{
    set(OMPT_ON_DEVICE_INITIALIZE, (tool_function)on_device_initialize);
    set(OMPT_ON_DEVICE_FINALIZE, (tool_function)on_device_finalize);
    set(OMPT_ON_DEVICE_LOAD, (tool_function)on_device_load);
    set(OMPT_ON_TARGET_DATA_OP, (tool_function)on_data_operation);
    set(OMPT_ON_TARGET_SUBMIT, (tool_function)on_submit);
    is_subscribed = set(OMPT_ON_TARGET, (tool_function)on_target) >= OMPT_SET_SOMETIMES;
}

bool target_is_reported(void)
{
    return is_subscribed;
}

void target_check_subscription(void)
{
    if (!is_subscribed && offload_operations())
        recorder_notice("OpenMP target regions are not traced: this runtime does not report them (LLVM 19 does)");
}
