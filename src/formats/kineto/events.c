#include "formats/kineto/events.h"

#include "base/memory.h"
#include "model/vocabulary.h"

#include <ctype.h>
#include <strings.h>

enum role {
    ROLE_OTHER = 1, /* a range on the host, in a category of its own */
    ROLE_OPERATOR,
    ROLE_PYTHON,
    ROLE_ANNOTATION,
    ROLE_CALL,
    ROLE_KERNEL,
    ROLE_COPY,
    ROLE_FILL,
    ROLE_SESSION,
    ROLE_LEFT_OUT,
};

/* The capitalised ones are from before PyTorch 1.13. */
static const struct {
    const char *category;
    enum role role;
} known_roles[] = {
    {"cpu_op", ROLE_OPERATOR},
    {"Operator", ROLE_OPERATOR},
    {"python_function", ROLE_PYTHON},
    {"user_annotation", ROLE_ANNOTATION},
    {"cuda_runtime", ROLE_CALL},
    {"cuda_driver", ROLE_CALL},
    {"xpu_runtime", ROLE_CALL},
    {"privateuse1_runtime", ROLE_CALL},
    {"privateuse1_driver", ROLE_CALL},
    {"Runtime", ROLE_CALL},
    {"kernel", ROLE_KERNEL},
    {"gpu_memcpy", ROLE_COPY},
    {"Memcpy", ROLE_COPY},
    {"gpu_memset", ROLE_FILL},
    {"Memset", ROLE_FILL},
    {"Trace", ROLE_SESSION},
    {"gpu_user_annotation", ROLE_LEFT_OUT},
    {"cuda_sync", ROLE_LEFT_OUT},
    {"cuda_event", ROLE_LEFT_OUT},
    {"cuda_profiler_range", ROLE_LEFT_OUT},
    {"overhead", ROLE_LEFT_OUT},
};

/* On ROCm it may be the call that tells these, and not its work. */
struct launch {
    uint64_t bytes;
    uint32_t blocks[3], block[3];
};

struct event {
    char phase;
    bool has_time, has_device, has_stream, has_peers;
    string_id category, name, given_name;
    uint64_t pid, tid, start_ns, duration_ns;
    uint64_t correlation, device, stream, from_device, to_device, address, device_type;
    uint32_t registers, shared_bytes;
    struct launch launch;
};

/* Older versions write "stream 7" and "25738"; a few rows have just a title. Some thread ids are negative. */
static uint64_t read_loose_id(struct json *json)
{
    struct text_span text = json_text(json);
    uint64_t id;
    if (span_to_u64(text, &id))
        return id;
    size_t start = text.length;
    while (start && isdigit((unsigned char)text.text[start - 1]))
        start--;
    if (!span_to_u64((struct text_span){text.text + start, text.length - start}, &id))
        return 0;
    return start && text.text[start - 1] == '-' ? (uint32_t)-id : id;
}

static uint64_t read_time(struct json *json, bool may_be_negative)
{
    struct text_span text = json_text(json);
    bool is_negative = may_be_negative && span_starts_with(text, "-");
    uint64_t ns = 0;
    if (!span_to_scaled((struct text_span){text.text + is_negative, text.length - is_negative}, 3, &ns) ||
        ns > INT64_MAX)
        json_fail(json, "a time is not a number of microseconds from 0 to 2^63 ns");
    return is_negative ? -ns : ns;
}

static void read_sizes(struct json *json, uint32_t sizes[3])
{
    size_t count = 0;
    for_each_item (json) {
        uint32_t size = (uint32_t)json_u64(json);
        if (count < 3)
            sizes[count++] = size;
    }
}

static bool is_bookkeeping(struct text_span key)
{
    return span_is(key, "Ev Idx") || span_is(key, "Record function id") || span_is(key, "cbid") ||
           span_is(key, "cid") || span_is(key, "Python id") || span_is(key, "Python parent id");
}

/* A program chooses its arguments' names, and in a database these three say something of the event itself. */
static struct text_span name_extra(struct text_span key)
{
    return span_is(key, "message")      ? span_of("arg_message")
           : span_is(key, "operation")  ? span_of("arg_operation")
           : span_is(key, "unfinished") ? span_of("arg_unfinished")
                                        : key;
}

/* Returns false, having taken nothing, if the model has no field for it. */
static bool read_number_argument(struct json *json, struct text_span key, struct event *event)
{
    if (span_is(key, "correlation")) {
        event->correlation = json_u64(json) & ~IMPORTED_CALL;
    } else if (span_is(key, "device") || span_is(key, "Device Id") || span_is(key, "inDevice")) {
        event->device = read_loose_id(json);
        event->has_device = true;
    } else if (span_is(key, "stream")) {
        event->stream = read_loose_id(json);
        event->has_stream = true;
    } else if (span_is(key, "bytes") || span_is(key, "size")) {
        event->launch.bytes = read_loose_id(json);
    } else if (span_is(key, "registers per thread")) {
        event->registers = (uint32_t)json_u64(json);
    } else if (span_is(key, "shared memory")) {
        event->shared_bytes = (uint32_t)json_u64(json);
    } else if (span_is(key, "Bytes")) {
        event->launch.bytes = json_u64(json);
    } else if (span_is(key, "Addr")) {
        event->address = json_u64(json);
    } else if (span_is(key, "Device Type")) {
        event->device_type = read_loose_id(json);
    } else if (span_is(key, "fromDevice") || span_is(key, "toDevice")) {
        uint64_t *device = *key.text == 'f' ? &event->from_device : &event->to_device;
        *device = json_u64(json);
        event->has_peers = true;
    } else {
        return false;
    }
    return true;
}

static void read_arguments(struct kineto_events *events, struct json *json, struct event *event)
{
    for_each_key (key, json) {
        char first = json_peek_keeping(json, &key);
        bool is_plain = first != '[' && first != '{';
        if (is_plain && read_number_argument(json, key, event))
            continue;
        if (first == '[' && span_is(key, "grid"))
            read_sizes(json, event->launch.blocks);
        else if (first == '[' && span_is(key, "block"))
            read_sizes(json, event->launch.block);
        else if (is_plain && span_is(key, "name") && event->phase != 'X')
            event->given_name = importer_read_string(events->importer, json);
        else if (events->keeps_extras && !is_bookkeeping(key))
            importer_read_extra(events->importer, json, name_extra(key));
        else
            json_skip(json);
    }
}

/* Arrows say again what correlation ids say. */
static bool is_arrow(char phase)
{
    return phase == 's' || phase == 'f' || phase == 't';
}

static void read_event(struct kineto_events *events, struct json *json, struct event *event)
{
    for_each_key (key, json) {
        if (is_arrow(event->phase)) {
            json_skip(json);
        } else if (span_is(key, "ph")) {
            struct text_span phase = json_text(json);
            event->phase = (char)(phase.length == 1 ? *phase.text : '?');
        } else if (span_is(key, "cat")) {
            event->category = importer_read_string(events->importer, json);
        } else if (span_is(key, "name")) {
            event->name = importer_read_string(events->importer, json);
        } else if (span_is(key, "pid")) {
            event->pid = read_loose_id(json);
        } else if (span_is(key, "tid")) {
            event->tid = read_loose_id(json);
        } else if (span_is(key, "ts")) {
            event->start_ns = read_time(json, false);
            event->has_time = true;
        } else if (span_is(key, "dur")) {
            event->duration_ns = read_time(json, true);
        } else if (span_is(key, "args")) {
            read_arguments(events, json, event);
        } else {
            json_skip(json);
        }
    }
}

/* The role, and above it the category that ROLE_OTHER and unknown calls get. */
static uint64_t find_role(struct kineto_events *events, string_id category)
{
    uint64_t found = map_get(&events->roles, category);
    if (found)
        return found;
    struct trace *trace = events->importer->trace;
    char *name = xstrdup(category ? trace_text(trace, category) : "other");
    enum role role = ROLE_OTHER;
    for (size_t i = 0; i < COUNT_OF(known_roles); i++)
        role = strcasecmp(name, known_roles[i].category) == 0 ? known_roles[i].role : role;
    for (char *c = name; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    category_id id = role == ROLE_OPERATOR ? CATEGORY_PYTORCH_OPERATOR
                     : role == ROLE_OTHER || role == ROLE_PYTHON || role == ROLE_CALL
                         ? trace_find_category(trace, strncmp(name, "CUDA_", 5) == 0 ? "CUDA_RUNTIME_API" : name)
                         : 0;
    free(name);
    map_put(&events->roles, category, map_key_pair(id, role));
    return map_key_pair(id, role);
}

static void *stage(struct kineto_events *events, enum record_kind kind, const struct event *event)
{
    uint64_t end_ns = event->start_ns + event->duration_ns;
    bool is_backward = (int64_t)event->duration_ns < 0;
    return importer_record(events->importer, kind, event->start_ns + is_backward, is_backward ? 0 : end_ns);
}

static void stage_host_event(struct kineto_events *events, const struct event *event, enum role role,
                             category_id category)
{
    struct importer *importer = events->importer;
    struct record *record = stage(events, event->phase == 'X' ? RECORD_RANGE : RECORD_INSTANT, event);
    record->thread = importer_thread(importer, event->tid);
    record->id = ++events->count;
    record->name = record->operation = event->name;
    record->category = category;
    if (role == ROLE_ANNOTATION) {
        importer_mark(importer, record, event->phase == 'X' ? MARKER_PUSHED : MARKER_MARK, event->name);
    } else if (role == ROLE_CALL) {
        importer_call(importer, record, event->name, category);
        record->id = IMPORTED_CALL | event->correlation;
        if (event->launch.bytes || event->launch.block[0])
            *(struct launch *)paged_table_at(&events->launches, event->correlation) = event->launch;
    }
    if (!importer->process->pid)
        importer->process->pid = event->pid;
}

static void set_sizes(struct kernel *kernel, const struct launch *launch)
{
    for (size_t i = 0; i < 3; i++) {
        kernel->workgroup[i] = launch->block[i];
        kernel->grid[i] = (uint64_t)launch->blocks[i] * launch->block[i];
    }
}

static void stage_kernel(struct kineto_events *events, const struct event *event)
{
    struct importer *importer = events->importer;
    struct kernel *kernel = stage(events, RECORD_KERNEL, event);
    kernel->record.id = event->correlation;
    kernel->agent = importer_gpu(importer, (uint32_t)event->device);
    kernel->lds_bytes = event->shared_bytes;
    importer_place(importer, event->stream, &kernel->queue, &kernel->stream);
    importer_name_kernel(importer, kernel, event->name);
    process_set_vgpr_count(importer->process, kernel->symbol, event->registers);
    set_sizes(kernel, &event->launch);
}

/* "Memcpy HtoD (Pageable -> Device)"; older ROCm has "CopyHostToDevice". An array (A) or peer (P) is on a device. */
static enum copy_direction find_direction(const char *name)
{
    if (strncmp(name, "Memcpy ", 7) == 0 && name[7] && strncmp(name + 8, "to", 2) == 0)
        return name[7] == 'H' ? (name[10] == 'H' ? COPY_HOST_TO_HOST : COPY_TO_DEVICE)
                              : (name[10] == 'H' ? COPY_TO_HOST : COPY_ON_DEVICES);
    return strstr(name, "HostToDevice")     ? COPY_TO_DEVICE
           : strstr(name, "DeviceToHost")   ? COPY_TO_HOST
           : strstr(name, "DeviceToDevice") ? COPY_ON_DEVICES
                                            : COPY_UNKNOWN;
}

static void stage_copy(struct kineto_events *events, const struct event *event, enum role role)
{
    struct importer *importer = events->importer;
    const char *name = trace_text(importer->trace, event->name);
    if (role == ROLE_COPY)
        importer_note_host_memory(importer, strstr(name, "Pageable"), strstr(name, "Pinned"));
    struct copy *copy = stage(events, RECORD_COPY, event);
    copy->record.id = event->correlation;
    copy->bytes = event->launch.bytes;
    importer_place(importer, event->stream, &copy->queue, &copy->stream);
    importer_direct_copy(importer, copy, role == ROLE_FILL ? COPY_FILL : find_direction(name),
                         (uint32_t)(event->has_peers ? event->from_device : event->device),
                         (uint32_t)(event->has_peers ? event->to_device : event->device));
}

/* PyTorch's own allocator reports these, with profile_memory=True. Device type 0 is the host. */
static void stage_allocation(struct kineto_events *events, const struct event *event)
{
    struct importer *importer = events->importer;
    struct allocation *allocation = stage(events, RECORD_ALLOCATION, event);
    bool is_free = (int64_t)event->launch.bytes < 0;
    allocation_set_operation(importer->trace, allocation, is_free ? "FREE" : "ALLOCATE");
    allocation->record.thread = importer_thread(importer, event->tid);
    allocation->address = event->address;
    allocation->bytes = is_free ? 0 : event->launch.bytes;
    allocation->agent =
        event->device_type ? importer_gpu(importer, (uint32_t)event->device) : importer_host_agent(importer);
}

static void stage_span(struct kineto_events *events, struct event *event)
{
    uint64_t found = find_role(events, event->category);
    enum role role = (enum role)(uint32_t)found;
    struct process *process = events->importer->process;
    if (role == ROLE_LEFT_OUT || (role == ROLE_OTHER && event->has_stream && event->has_device)) {
        importer_leave_out(events->importer, event->category, 1);
    } else if (role == ROLE_SESSION) {
        process->start_ns = process->start_ns ? MIN(process->start_ns, event->start_ns) : event->start_ns;
        process->end_ns = MAX(process->end_ns, event->start_ns + event->duration_ns);
    } else if (role == ROLE_KERNEL || role == ROLE_COPY || role == ROLE_FILL) {
        event->device = event->has_device ? event->device : event->pid;
        event->stream = event->has_stream ? event->stream : event->tid;
        if (role == ROLE_KERNEL)
            stage_kernel(events, event);
        else
            stage_copy(events, event, role);
    } else {
        stage_host_event(events, event, role, (category_id)(found >> 32));
    }
}

static void keep_name(struct kineto_events *events, const struct event *event)
{
    const char *what = trace_text(events->importer->trace, event->name);
    if (event->given_name && strcmp(what, "thread_name") == 0)
        map_put(&events->thread_names, map_key_pair((uint32_t)event->pid, (uint32_t)event->tid), event->given_name);
    else if (event->given_name && strcmp(what, "process_name") == 0)
        map_put(&events->process_names, event->pid, event->given_name);
}

void kineto_events_read(struct kineto_events *events, struct json *json)
{
    struct event event = {0};
    importer_forget_attributes(events->importer);
    read_event(events, json, &event);
    if (json->failed || is_arrow(event.phase) || !event.phase)
        return;
    bool is_instant = event.phase == 'i' || event.phase == 'I';
    if (event.phase == 'M')
        keep_name(events, &event);
    else if (event.phase != 'X' && !is_instant)
        importer_leave_out(events->importer, event.category, 1);
    else if (!event.has_time)
        json_fail(json, "an event has no time (ts)");
    else if (is_instant && strcmp(trace_text(events->importer->trace, event.name), "[memory]") == 0)
        stage_allocation(events, &event);
    else if (!is_instant || event.pid) /* The profiler marks its own start and end outside any process. */
        stage_span(events, &event);
}

static void complete_from_call(void *context, struct record *record)
{
    if (record->kind != RECORD_KERNEL && record->kind != RECORD_COPY)
        return;
    const struct launch *launch = paged_table_find(&((struct kineto_events *)context)->launches, record->id);
    if (launch && record->kind == RECORD_KERNEL && !((struct kernel *)record)->workgroup[0])
        set_sizes((struct kernel *)record, launch);
    else if (launch && record->kind == RECORD_COPY && !((struct copy *)record)->bytes)
        ((struct copy *)record)->bytes = launch->bytes;
}

void kineto_events_init(struct kineto_events *events, struct importer *importer)
{
    *events = (struct kineto_events){.importer = importer,
                                     .keeps_extras = feed_needs(importer->feed, NEED_EXTRAS),
                                     .launches.item_size = sizeof(struct launch)};
    importer->complete = complete_from_call;
    importer->context = events;
}

void kineto_events_name_threads(struct kineto_events *events)
{
    struct process *process = events->importer->process;
    process->command = (string_id)map_get(&events->process_names, process->pid);
    for (uint32_t i = 0; i < process->threads.count; i++) {
        struct thread *thread = process_thread(process, i);
        thread->name =
            (string_id)map_get(&events->thread_names, map_key_pair((uint32_t)process->pid, (uint32_t)thread->tid));
    }
}

bool kineto_events_close(struct kineto_events *events, struct error *err)
{
    map_free(&events->roles);
    map_free(&events->thread_names);
    map_free(&events->process_names);
    return paged_table_close(&events->launches, err);
}
