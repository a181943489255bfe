#include "probes/hsa/kernels.h"

#include "probes/hsa/hip_call.h"
#include "probes/hsa/hooks.h"
#include "probes/hsa/watches.h"
#include "spool/counters.h"

_Atomic enum kernel_counting kernels_counting;

static bool times_kernels, has_extended_kernels;

void kernels_attach(uint32_t amd_table_step)
{
    if (kernels_counting == COUNTING_UNDECIDED) {
        kernels_counting = COUNTING_OFF;
        if (getenv(COUNTERS_VARIABLE))
            recorder_notice("no counters: the program's HSA runtime did not start rocprofiler-sdk; use one of AMD's "
                            "builds of ROCm 6.3 or later");
    }
    times_kernels = recorder_traces(SPOOL_KERNEL);
    has_extended_kernels = amd_table_step >= HSA_FIRST_STEP_WITH_EXTENDED_KERNELS;
}

bool kernels_is_kernel(const struct hsa_packet *packet)
{
    return packet->type == HSA_PACKET_TYPE_KERNEL_DISPATCH ||
           (packet->type == HSA_PACKET_TYPE_VENDOR_SPECIFIC && packet->vendor_format == HSA_FORMAT_EXTENDED_KERNEL &&
            has_extended_kernels);
}

static void note_kernel(enum spool_domain domain, const struct kernel_source *source, const struct hsa_packet *packet,
                        uint64_t id)
{
    struct device_kernel kernel = {
        .id = id,
        .queue = source->key,
        .symbol = packet->kernel_object,
        .grid = {packet->grid[0], packet->grid[1], packet->grid[2]},
        .workgroup = {packet->workgroup[0], packet->workgroup[1], packet->workgroup[2]},
        .scratch_bytes = packet->scratch_bytes,
        .lds_bytes = packet->lds_bytes,
        .caller = hip_call_describe(),
    };
    if (packet->type == HSA_PACKET_TYPE_VENDOR_SPECIFIC) {
        const struct hsa_clusters *clusters = &packet->clusters;
        kernel.grid[0] = clusters->count_x * clusters->size[0];
        kernel.grid[1] = (uint32_t)clusters->count_y * clusters->size[1];
        kernel.grid[2] = (uint32_t)clusters->count_z * clusters->size[2];
        kernel.flags = DEVICE_GRID_IN_GROUPS;
    }
    if (packet->scratch_bytes)
        scratch_note_need();
    recorder_note(domain, DEVICE_KERNEL, DEVICE_PAYLOAD(kernel));
}

/* The kernel's id; 0, with the loss counted, if it cannot be timed. */
static uint64_t start_timing(struct kernel_source *source, struct hsa_packet *packet)
{
    uint64_t id = 0;
    if (packet->completion) {
        id = device_work_ids(1);
        return watch_start(&packet->completion, id, source->agent) ? id : 0;
    }
    packet->completion = timers_take(&source->timers, source->agent, &id);
    if (!packet->completion)
        recorder_count_loss(SPOOL_LOSS_NO_MEMORY, 1);
    return id;
}

/* Which signal it will have is not known yet, so a timer is set aside, and gives the id. */
static uint64_t hold(struct kernel_source *source, struct held_kernel *held)
{
    held->timer = timers_take(&source->timers, source->agent, &held->id);
    if (!held->timer)
        recorder_count_loss(SPOOL_LOSS_NO_MEMORY, 1);
    return held->id;
}

void kernels_time_held(const struct kernel_source *source, struct held_kernel *held, struct hsa_packet *packet)
{
    if (held->timer && packet->completion) {
        timers_give_back(held->timer);
        if (!watch_start(&packet->completion, held->id, source->agent))
            device_work_withdraw(held->id);
    } else if (held->timer) {
        packet->completion = held->timer;
    }
    *held = (struct held_kernel){0};
}

void kernels_prepare(struct kernel_source *source, struct hsa_packet *packet, uint64_t slot)
{
    struct held_kernel *held = source->held ? &source->held[slot] : NULL;
    if (held)
        *held = (struct held_kernel){.kernel_object = kernels_is_kernel(packet) ? packet->kernel_object : 0};
    if (times_kernels && kernels_is_kernel(packet) && recorder_is_due(SPOOL_KERNEL)) {
        note_kernel(SPOOL_KERNEL, source, packet, held ? hold(source, held) : start_timing(source, packet));
        return;
    }
    if (hip_graph_launch_id && kernels_is_kernel(packet))
        note_kernel(SPOOL_HIP_GRAPH, source, packet, 0);
    if (packet->completion)
        watches_note_reuse(packet->completion);
}
