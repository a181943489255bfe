/*
 * Another profiler in the same process, which prints each kernel's length. OTHER_TOOL has words that say how it works:
 *   intercept   as rocprofiler-sdk of ROCm 6 and 7: every queue is an intercept queue, every kernel and copy gets the
 *               tool's signal, and a kernel's own moves to a barrier behind it
 *   idle        the same queues, but it records nothing
 *   doorbell    as that of 2026: it keeps its own write index, and raises a kernel's signal until it has read it
 *   registered  it gets the tables as AMD's builds hand them to the SDK, through rocprofiler-register
 */
#define AMD_INTERNAL_BUILD
#include <amd_hsa_queue.h>
#include <amd_hsa_signal.h>
#include <atomic>
#include <hsa_api_trace.h>
#include <map>
#include <mutex>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <thread>
#include <unistd.h>
#include <vector>

using packet = hsa_kernel_dispatch_packet_t;

static CoreApiTable core;
static AmdExtTable amd;
static hsa_agent_t gpu;
static std::atomic<int> in_flight;

static bool works(const char *way)
{
    return strstr(getenv("OTHER_TOOL"), way);
}

struct work {
    hsa_signal_t own, programs;
    bool is_kernel;
};

static bool finish(hsa_signal_value_t, void *data)
{
    auto *done = static_cast<work *>(data);
    hsa_amd_profiling_dispatch_time_t time;
    amd.hsa_amd_profiling_get_dispatch_time_fn(gpu, done->own.handle ? done->own : done->programs, &time);
    if (done->is_kernel)
        printf("the other tool saw a kernel of %lu ns\n", time.end - time.start);
    if (done->own.handle)
        core.hsa_signal_destroy_fn(done->own);
    if (done->programs.handle)
        core.hsa_signal_subtract_screlease_fn(done->programs, 1);
    delete done;
    in_flight--;
    return false;
}

/* The runtime takes no handler for a signal that raises no interrupt. */
static void borrow_signal(hsa_signal_t signal)
{
    in_flight++;
    core.hsa_signal_add_scacq_screl_fn(signal, 1);
    std::thread([=] {
        while (core.hsa_signal_load_scacquire_fn(signal) > 1)
            usleep(200);
        finish(1, new work{{}, signal, true});
    }).detach();
}

static hsa_signal_t own_signal(hsa_signal_t programs, bool is_kernel)
{
    hsa_signal_t own;
    amd.hsa_amd_signal_create_fn(1, 0, nullptr, 0, &own);
    in_flight++;
    amd.hsa_amd_signal_async_handler_fn(own, HSA_SIGNAL_CONDITION_LT, 1, finish, new work{own, programs, is_kernel});
    return own;
}

static bool is_kernel(const packet &item)
{
    return uint8_t(item.header) == HSA_PACKET_TYPE_KERNEL_DISPATCH;
}

static void see_packets(const void *items, uint64_t count, uint64_t, void *,
                        hsa_amd_queue_intercept_packet_writer write)
{
    if (works("idle"))
        return write(items, count);
    std::vector<packet> out;
    for (auto *item = static_cast<const packet *>(items); count--; item++) {
        out.push_back(*item);
        if (!is_kernel(*item))
            continue;
        out.back().completion_signal = own_signal({}, true);
        if (item->completion_signal.handle) {
            out.emplace_back();
            out.back().header = HSA_PACKET_TYPE_BARRIER_AND | 1 << HSA_PACKET_HEADER_BARRIER;
            out.back().completion_signal = item->completion_signal;
        }
    }
    write(out.data(), out.size());
}

static hsa_status_t copy(void *to, hsa_agent_t to_agent, const void *from, hsa_agent_t from_agent, size_t bytes,
                         uint32_t wait_count, const hsa_signal_t *waits, hsa_signal_t completion)
{
    return amd.hsa_amd_memory_async_copy_fn(to, to_agent, from, from_agent, bytes, wait_count, waits,
                                            own_signal(completion, false));
}

struct shadow {
    amd_queue_t *queue;
    uint64_t index, passed;
};

static std::mutex lock;
static auto &shadows = *new std::map<uint64_t, shadow>; /* by doorbell */

static uint64_t add_index(const hsa_queue_t *queue, uint64_t count)
{
    std::lock_guard<std::mutex> held(lock);
    return (shadows[queue->doorbell_signal.handle].index += count) - count;
}

static uint64_t load_index(const hsa_queue_t *queue)
{
    return add_index(queue, 0);
}

static void store_index(const hsa_queue_t *queue, uint64_t index)
{
    add_index(queue, index - load_index(queue));
}

static void store_signal(hsa_signal_t signal, hsa_signal_value_t value)
{
    std::lock_guard<std::mutex> held(lock);
    if (auto found = shadows.find(signal.handle); found != shadows.end()) {
        auto &[queue, index, passed] = found->second;
        for (; passed < index; passed++) {
            packet &item = static_cast<packet *>(queue->hsa_queue.base_address)[passed % queue->hsa_queue.size];
            if (is_kernel(item) && !item.completion_signal.handle)
                item.completion_signal = own_signal({}, true);
            else if (is_kernel(item))
                borrow_signal(item.completion_signal);
        }
        __atomic_store_n(&queue->write_dispatch_id, passed, __ATOMIC_RELEASE);
    }
    core.hsa_signal_store_screlease_fn(signal, value);
}

static hsa_status_t create_queue(hsa_agent_t agent, uint32_t capacity, hsa_queue_type32_t type,
                                 void (*callback)(hsa_status_t, hsa_queue_t *, void *), void *data,
                                 uint32_t scratch_bytes, uint32_t lds_bytes, hsa_queue_t **queue)
{
    gpu = agent;
    auto create = works("doorbell") ? core.hsa_queue_create_fn : amd.hsa_amd_queue_intercept_create_fn;
    if (hsa_status_t status = create(agent, capacity, type, callback, data, scratch_bytes, lds_bytes, queue))
        return status;
    amd.hsa_amd_profiling_set_profiler_enabled_fn(*queue, true);
    if (!works("doorbell"))
        return amd.hsa_amd_queue_intercept_register_fn(*queue, see_packets, nullptr);
    std::lock_guard<std::mutex> held(lock);
    shadows[(*queue)->doorbell_signal.handle] = {reinterpret_cast<amd_queue_t *>(*queue), 0, 0};
    return HSA_STATUS_SUCCESS;
}

static void drain()
{
    for (int naps = 0; in_flight && naps < 5000; naps++)
        usleep(1000);
}

static void attach(HsaApiTable *tables)
{
    core = *tables->core_;
    amd = *tables->amd_ext_;
    tables->core_->hsa_queue_create_fn = create_queue;
    if (works("intercept"))
        tables->amd_ext_->hsa_amd_memory_async_copy_fn = copy;
    if (works("doorbell")) {
        CoreApiTable &hooks = *tables->core_;
        hooks.hsa_queue_add_write_index_screlease_fn = hooks.hsa_queue_add_write_index_relaxed_fn = add_index;
        hooks.hsa_queue_load_write_index_scacquire_fn = hooks.hsa_queue_load_write_index_relaxed_fn = load_index;
        hooks.hsa_queue_store_write_index_screlease_fn = hooks.hsa_queue_store_write_index_relaxed_fn = store_index;
        hooks.hsa_signal_store_screlease_fn = hooks.hsa_signal_store_relaxed_fn = store_signal;
    }
    atexit(drain);
}

extern "C" int rocprofiler_register_library_api_table(const char *, void (*)(), uint32_t, void **tables, uint64_t,
                                                      void *)
{
    attach(static_cast<HsaApiTable *>(*tables));
    return 0;
}

extern "C" bool OnLoad(void *tables, uint64_t, uint64_t, const char *const *)
{
    if (works("registered"))
        return rocprofiler_register_library_api_table("hsa", drain, 0, &tables, 1, nullptr) == 0;
    attach(static_cast<HsaApiTable *>(tables));
    return true;
}
