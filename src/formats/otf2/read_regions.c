/* From Enter and Leave to ranges, and on an accelerator's streams to kernels, copies and allocations. */
#include "formats/otf2/reading.h"
#include "model/vocabulary.h"

static const char *const paradigm_categories[] = {
    [OTF2_PARADIGM_USER] = "MARKER_CORE_RANGE_API",
    [OTF2_PARADIGM_COMPILER] = "FUNCTION",
    [OTF2_PARADIGM_OPENMP] = "OMPT",
    [OTF2_PARADIGM_MPI] = "MPI_API",
    [OTF2_PARADIGM_CUDA] = "CUDA_RUNTIME_API",
    [OTF2_PARADIGM_MEASUREMENT_SYSTEM] = "MEASUREMENT_SYSTEM",
    [OTF2_PARADIGM_PTHREAD] = "PTHREAD_API",
    [OTF2_PARADIGM_SHMEM] = "SHMEM_API",
    [OTF2_PARADIGM_OPENACC] = "OPENACC_API",
    [OTF2_PARADIGM_OPENCL] = "OPENCL_API",
    [OTF2_PARADIGM_HIP] = "HIP_RUNTIME_API_EXT",
    [OTF2_PARADIGM_KOKKOS] = "KOKKOS_API",
};

static const struct listed_region *find_region(struct reading *reading, OTF2_RegionRef ref)
{
    struct listed_region *region = catalogue_region(reading->catalogue, ref);
    if (!region || region->is_known)
        return region;
    const char *category =
        region->paradigm < COUNT_OF(paradigm_categories) ? paradigm_categories[region->paradigm] : NULL;
    region->category = trace_find_category(reading->trace, category ? category : "REGION");
    region->is_mpi = region->paradigm == OTF2_PARADIGM_MPI ||
                     strncmp(trace_text(reading->trace, region->name), "MPI_", strlen("MPI_")) == 0;
    region->is_known = true;
    return region;
}

/* A timeline's category stands for a domain, and the domain's commonest category for that. */
static category_id category_of_timeline(struct trace *trace, const char *name)
{
    static const category_id commonest[] = {CATEGORY_HIP_RUNTIME_API_EXT, CATEGORY_MARKER_CORE_RANGE_API};
    for (size_t i = 0; i < COUNT_OF(commonest) + KNOWN_CATEGORY_COUNT; i++) {
        category_id category = i < COUNT_OF(commonest) ? commonest[i] : (category_id)(i - COUNT_OF(commonest));
        enum domain domain = known_categories[category].domain;
        if (domain != DOMAIN_OTHER && strcmp(domain_names[domain].timeline_category, name) == 0)
            return category;
    }
    return trace_find_category(trace, "REGION");
}

static uint32_t find_by_text(struct reading *reading, OTF2_StringRef ref, bool is_site)
{
    struct map *known = is_site ? &reading->site_by_text : &reading->category_by_text;
    uint64_t found = map_get(known, ref);
    if (!found) {
        struct trace *trace = reading->trace;
        const char *text = catalogue_text(reading->catalogue, ref);
        found = 1 + (is_site ? trace_find_site(trace, (struct site){.function = trace_intern(trace, text)})
                             : category_of_timeline(trace, text));
        map_put(known, ref, found);
    }
    return (uint32_t)found - 1;
}

static void take_attribute(struct reading *reading, struct frame *frame, enum event_attribute attribute,
                           OTF2_AttributeValue value)
{
    if (attribute == EVENT_ATTRIBUTE_CATEGORY)
        frame->record.category = (category_id)find_by_text(reading, value.stringRef, false);
    else if (attribute == EVENT_ATTRIBUTE_SITE)
        frame->record.site = find_by_text(reading, value.stringRef, true);
    else if (attribute == EVENT_ATTRIBUTE_UNFINISHED && value.uint64)
        frame->record.flags |= RECORD_UNFINISHED;
    else if (attribute == EVENT_ATTRIBUTE_GRAPH_EXEC_ID)
        frame->graph_exec_id = value.uint64;
    else if (attribute == EVENT_ATTRIBUTE_GRAPH_NODE_ID)
        frame->graph_node_id = value.uint64;
    else if (attribute == EVENT_ATTRIBUTE_KERNEL_COUNT)
        frame->kernel_count = value.uint64 + 1;
}

static void take_attributes(struct reading *reading, struct frame *frame, const OTF2_AttributeList *attributes)
{
    for (uint32_t i = 0, count = OTF2_AttributeList_GetNumberOfElements(attributes); i < count; i++) {
        OTF2_AttributeRef ref;
        OTF2_Type type;
        OTF2_AttributeValue value;
        OTF2_AttributeList_GetAttributeByIndex(attributes, i, &ref, &type, &value);
        const struct listed_attribute *listed = catalogue_attribute(reading->catalogue, ref);
        if (listed && listed->meaning != EVENT_ATTRIBUTE_COUNT && type == event_attribute_type(listed->meaning))
            take_attribute(reading, frame, listed->meaning, value);
    }
}

static OTF2_CallbackCode enter(EVENT_PARAMETERS, OTF2_RegionRef ref)
{
    struct reading *reading = context;
    const struct listed_region *region = find_region(reading, ref);
    uint64_t time_ns = reading_time(reading, ticks);
    if (!region) {
        reading->undefined++;
        return reading_status(reading);
    }
    uint64_t parent_id = arrlenu(reading->frames) ? arrlast(reading->frames).record.id : 0;
    struct frame *frame = arraddnptr(reading->frames, 1);
    frame->record = (struct record){.start_ns = time_ns,
                                    .id = ++reading->last_id,
                                    .parent_id = parent_id,
                                    .category = region->category,
                                    .thread = reading->place.thread,
                                    .name = region->name,
                                    .operation = region->name};
    frame->region = region;
    frame->place = reading->place;
    frame->graph_exec_id = frame->graph_node_id = frame->kernel_count = 0;
    frame->first_step = arrlenu(reading->steps);
    if (reading->catalogue->has_known_attributes)
        take_attributes(reading, frame, attributes);
    return reading_status(reading);
}

static inline void *feed_frame_as(struct reading *reading, const struct frame *frame, enum record_kind kind,
                                  category_id category)
{
    struct record *record = feed_record(reading->feed, kind);
    *record = frame->record;
    record->size = record_fixed_size[kind];
    record->kind = (uint8_t)kind;
    record->category = category;
    return record;
}

static void feed_kernel(struct reading *reading, const struct frame *frame)
{
    struct kernel *kernel = feed_frame_as(reading, frame, RECORD_KERNEL, CATEGORY_KERNEL_DISPATCH);
    kernel->record.operation = trace_intern(reading->trace, OPERATION_KERNEL);
    kernel->dispatch_id = ++reading->last_dispatch;
    kernel->agent = frame->place.agent;
    kernel->queue = frame->place.queue;
    kernel->stream = frame->place.stream;
    kernel->symbol = places_find_symbol(reading, frame->record.name);
    kernel->record.name = process_symbol(reading->process, kernel->symbol)->display_name;
    kernel->graph_exec_id = frame->graph_exec_id;
    kernel->graph_node_id = frame->graph_node_id;
}

static void feed_transfer_region(struct reading *reading, const struct frame *frame)
{
    struct copy *copy = feed_frame_as(reading, frame, RECORD_COPY, CATEGORY_MEMORY_COPY);
    copy->source_agent = copy->queue = NO_INDEX;
    copy->destination_agent = frame->place.agent;
    copy->stream = frame->place.stream;
    copy->graph_exec_id = frame->graph_exec_id;
    copy->graph_node_id = frame->graph_node_id;
}

static void feed_allocation(struct reading *reading, const struct frame *frame)
{
    const char *name = trace_text(reading->trace, frame->region->name);
    bool is_silent_free =
        frame->region->role == OTF2_REGION_ROLE_DEALLOCATE && !strstr(name, "FREE") && !strstr(name, "RECLAIM");
    struct allocation *allocation = feed_frame_as(reading, frame, RECORD_ALLOCATION, CATEGORY_MEMORY_ALLOCATION);
    allocation_set_operation(reading->trace, allocation, is_silent_free ? "FREE" : name);
    allocation->agent = frame->place.agent;
    allocation->queue = allocation->stream = NO_INDEX;
}

static void feed_graph_launch(struct reading *reading, const struct frame *frame)
{
    struct graph_launch *launch = feed_frame_as(reading, frame, RECORD_GRAPH_LAUNCH, CATEGORY_HIP_GRAPH);
    launch->graph_exec_id = frame->graph_exec_id;
    launch->kernel_count = frame->kernel_count - 1;
    launch->agent = launch->queue = NO_INDEX;
}

static void feed_frame(struct reading *reading, struct frame *frame, uint64_t end_ns)
{
    struct record *record = &frame->record;
    OTF2_RegionRole role = frame->region->role;
    record->end_ns = MAX(record->start_ns, end_ns);
    if (frame->kernel_count) {
        feed_graph_launch(reading, frame);
    } else if (frame->place.is_device && role == OTF2_REGION_ROLE_DATA_TRANSFER) {
        feed_transfer_region(reading, frame);
    } else if (frame->place.is_device && (role == OTF2_REGION_ROLE_ALLOCATE || role == OTF2_REGION_ROLE_DEALLOCATE)) {
        feed_allocation(reading, frame);
    } else if (frame->place.agent != NO_INDEX && role != OTF2_REGION_ROLE_ARTIFICIAL) {
        feed_kernel(reading, frame);
    } else {
        if (record->category == CATEGORY_MARKER_CORE_RANGE_API) {
            record->flags |= RECORD_HAS_MESSAGE;
            record->operation = reading->range_operation;
        }
        feed_frame_as(reading, frame, RECORD_RANGE, record->category);
    }
}

static inline void close_frame(struct reading *reading, struct frame *frame, uint64_t end_ns)
{
    feed_frame(reading, frame, end_ns);
    if (frame->first_step < arrlenu(reading->steps))
        traffic_end_call(reading, &frame->record, frame->first_step);
}

/* While measurement is off, either half of a region may go missing. What is still open inside ends with its parent. */
static OTF2_CallbackCode leave(EVENT_PARAMETERS, OTF2_RegionRef ref)
{
    enum { DEEPEST_SEARCH = 1024 };
    struct reading *reading = context;
    const struct listed_region *region = catalogue_region(reading->catalogue, ref);
    uint64_t time_ns = reading_time(reading, ticks);
    size_t count = arrlenu(reading->frames), depth = count, floor = count - MIN(count, DEEPEST_SEARCH);
    while (depth > floor && reading->frames[depth - 1].region != region)
        depth--;
    if (depth == floor) {
        *(region ? &reading->unentered : &reading->undefined) += 1;
        return reading_status(reading);
    }
    for (; count >= depth; count--) {
        struct frame *frame = &reading->frames[count - 1];
        frame->record.flags |= count > depth ? RECORD_UNFINISHED : 0;
        close_frame(reading, frame, time_ns);
    }
    stbds_header(reading->frames)->length = count;
    return reading_status(reading);
}

void regions_set_callbacks(OTF2_EvtReaderCallbacks *callbacks)
{
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, leave);
}

/* Their steps wait with them, below those of later locations. */
void regions_end_location(struct reading *reading)
{
    for (size_t i = 0; i < arrlenu(reading->frames); i++)
        arrput(reading->left_open, reading->frames[i]);
    arrclear(reading->frames);
}

void regions_end_process(struct reading *reading)
{
    while (arrlenu(reading->left_open)) {
        struct frame frame = arrpop(reading->left_open);
        frame.record.flags |= RECORD_UNFINISHED;
        close_frame(reading, &frame, reading->last_ns);
    }
}
