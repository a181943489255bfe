#include "analysis/devices.h"

#include "analysis/gaps.h"
#include "model/held_memory.h"
#include "model/names.h"

uint32_t copy_agent(const struct copy *copy, enum role role)
{
    bool reads_device = role == ROLE_DOWNLOAD || role == ROLE_DEVICE_COPY;
    return reads_device && copy->source_agent != NO_INDEX ? copy->source_agent : copy->destination_agent;
}

void devices_count_copy(struct devices *devices, const struct copy *copy)
{
    static const uint64_t limits[] = {0, 1000, 100000, 10000000, UINT64_MAX};
    uint32_t size = 0;
    while (copy->bytes && size + 1 < COUNT_OF(limits) && copy->bytes >= limits[size])
        size++;
    uint64_t key = map_key_pair(copy->record.name, size), number = map_get(&devices->copy_classes, key);
    if (!number) {
        arrput(devices->copies, ((struct copy_class){.name = copy->record.name, .below_bytes = limits[size]}));
        map_put(&devices->copy_classes, key, number = arrlenu(devices->copies));
    }
    struct copy_class *class = &devices->copies[number - 1];
    class->count++;
    class->bytes += copy->bytes;
    class->total_ns += copy->record.end_ns - copy->record.start_ns;
}

static struct device *find_device(struct devices *devices, const struct process *process, uint32_t agent)
{
    uint32_t *number = arrslot(devices->by_agent, agent);
    if (!*number) {
        arrput(devices->all, ((struct device){.usage = {.process = process->index, .agent = agent}}));
        *number = (uint32_t)arrlenu(devices->all);
    }
    return &devices->all[*number - 1];
}

static bool has_worked(const struct device *device)
{
    return device->usage.kernel_count || device->usage.copy_count;
}

/* All work so far began by now_ns, so each kind covers a stretch that starts there. */
static inline void make_up_accounts(struct devices *devices, struct device *device, uint64_t time_ns)
{
    uint64_t covered[COVER_COUNT];
    for (size_t i = 0; i < COVER_COUNT; i++)
        covered[i] = MAX(MIN(device->until_ns[i], time_ns), device->now_ns) - device->now_ns;
    uint64_t compute = covered[COVER_COMPUTE], collective = covered[COVER_COLLECTIVE],
             kernels = MAX(compute, collective);
    device->usage.busy_ns += MAX(MIN(device->usage.last_ns, time_ns), device->now_ns) - device->now_ns;
    device->usage.compute_ns += compute;
    device->usage.communication_ns += collective;
    device->usage.hidden_ns += MIN(compute, collective);
    device->now_ns = time_ns;
    if (collective > compute)
        devices_lose(devices, device, LOSS_COMMUNICATION, (struct activity){.row = device->collective_row},
                     collective - compute);
    if (covered[COVER_TRANSFER] > kernels)
        devices_lose(devices, device, device->small_streak >= TINY_RUN ? LOSS_SMALL_COPIES : LOSS_COPIES,
                     (struct activity){.row = device->transfer_row}, covered[COVER_TRANSFER] - kernels);
}

/* A small copy neither lengthens nor ends a run of tiny kernels, nor the other way round. */
static void follow_runs(struct device *device, const struct step *work)
{
    bool is_tiny = work->role == ROLE_COMPUTE && work->end_ns - work->start_ns < TINY_KERNEL_NS;
    if (work->flags & STEP_SMALL_COPY) {
        device->small_streak += role_is_transfer(work->role);
    } else if (!is_tiny) {
        device->tiny_streak = device->small_streak = 0;
    } else if (++device->tiny_streak >= TINY_RUN) {
        device->usage.tiny_runs += device->tiny_streak == TINY_RUN;
        device->usage.tiny_kernels += device->tiny_streak == TINY_RUN ? TINY_RUN : 1;
    }
}

static void cover(struct device *device, const struct step *work)
{
    if (work->role == ROLE_COMPUTE) {
        device->until_ns[COVER_COMPUTE] = MAX(device->until_ns[COVER_COMPUTE], work->end_ns);
    } else if (work->role == ROLE_COLLECTIVE && work->end_ns > device->until_ns[COVER_COLLECTIVE]) {
        device->until_ns[COVER_COLLECTIVE] = work->end_ns;
        device->collective_row = work->row;
    } else if (role_is_transfer(work->role) && work->end_ns > device->until_ns[COVER_TRANSFER]) {
        device->until_ns[COVER_TRANSFER] = work->end_ns;
        device->transfer_row = work->row;
    }
    if (work->end_ns >= device->usage.last_ns) {
        device->usage.last_ns = work->end_ns;
        device->last_row = work->row;
    }
}

uint32_t devices_add_work(struct devices *devices, struct threads *threads, const struct process *process,
                          const struct step *work)
{
    struct device *device = find_device(devices, process, work->agent);
    struct device_usage *usage = &device->usage;
    struct launcher launcher = credits_add(&threads->credits, work);
    if (!has_worked(device))
        usage->first_ns = usage->last_ns = device->now_ns = work->start_ns;

    make_up_accounts(devices, device, work->start_ns);
    follow_runs(device, work);
    if (work->start_ns > usage->last_ns)
        gap_explain(devices, device, threads, work, launcher);
    cover(device, work);

    bool is_kernel = work->role == ROLE_COMPUTE || work->role == ROLE_COLLECTIVE;
    ++*(is_kernel ? &usage->kernel_count : &usage->copy_count);
    if (is_kernel && launcher.row)
        distribution_add(&usage->launch_delay, work->start_ns - MIN(work->start_ns, launcher.end_ns));
    threads_note_work(threads, work->agent, usage->last_ns);
    return (uint32_t)(device - devices->all);
}

void devices_add_allocation(struct devices *devices, const struct process *process, const struct step *allocation)
{
    struct held_memory old = held_memory_release(&devices->allocations, allocation->id);
    if (old.bytes)
        find_device(devices, process, old.agent)->held_bytes -= old.bytes;
    if (!held_memory_add(&devices->allocations, allocation->id,
                         (struct held_memory){allocation->bytes, allocation->agent}))
        return;
    struct device *device = find_device(devices, process, allocation->agent);
    device->held_bytes += allocation->bytes;
    if (device->held_bytes > device->usage.peak_bytes) {
        device->usage.peak_bytes = device->held_bytes;
        device->usage.peak_ns = allocation->start_ns;
    }
}

void devices_end_process(struct devices *devices, struct rank_usage *rank)
{
    uint64_t communicating = 0, communication_ns = 0, hidden_ns = 0;
    gaps_settle(devices);
    for (; devices->first_of_process < arrlenu(devices->all); devices->first_of_process++) {
        struct device *device = &devices->all[devices->first_of_process];
        make_up_accounts(devices, device, device->usage.last_ns);
        device->usage.idle_ns = device->usage.last_ns - device->usage.first_ns - device->usage.busy_ns;
        communicating += device->usage.communication_ns != 0;
        communication_ns += device->usage.communication_ns;
        hidden_ns += device->usage.hidden_ns;
    }
    rank->exposed_ns += (communication_ns - hidden_ns) / MAX(communicating, 1);
    rank->hidden_ns += hidden_ns / MAX(communicating, 1);
    arrfree(devices->by_agent);
    map_free(&devices->allocations);
}

void devices_name(struct devices *devices, const struct trace *trace)
{
    for_each_in (device, devices->all) {
        const struct process *process = trace_process(trace, device->usage.process);
        struct buffer name = {0};
        if (trace->processes.count > 1) {
            analysis_put_process(&name, process);
            buffer_put_char(&name, ' ');
        }
        analysis_put_agent(&name, process, device->usage.agent);
        device->usage.name = buffer_take(&name);
    }
}

static int compare_copies(const void *left, const void *right)
{
    const struct copy_class *a = left, *b = right;
    if (a->name != b->name)
        return a->name < b->name ? -1 : 1;
    return (a->below_bytes > b->below_bytes) - (a->below_bytes < b->below_bytes);
}

void devices_finish(struct devices *devices, struct analysis *analysis)
{
    for_each_in (device, devices->all) {
        const struct process *process = trace_process(analysis->trace, device->usage.process);
        if (has_worked(device) || process_agent(process, device->usage.agent)->type == AGENT_GPU) {
            arrput(analysis->devices, device->usage);
            device->usage = (struct device_usage){0};
        }
    }
    arrsort(devices->copies, compare_copies);
    analysis->copies = devices->copies;
    devices->copies = NULL;
}

void devices_free(struct devices *devices)
{
    gaps_settle(devices);
    for_each_in (device, devices->all) {
        free(device->usage.name);
        distribution_free(&device->usage.launch_delay);
    }
    for (size_t i = 0; i < LOSS_KIND_COUNT; i++) {
        arrfree(devices->ledgers[i].by_row);
        arrfree(devices->ledgers[i].by_range);
        map_free(&devices->ledgers[i].by_call_site);
        map_free(&devices->ledgers[i].held_back);
    }
    arrfree(devices->all);
    arrfree(devices->by_agent);
    arrfree(devices->copies);
    map_free(&devices->allocations);
    map_free(&devices->copy_classes);
}
