/* The events that are neither regions nor MPI's. */
#include "formats/otf2/reading.h"
#include "model/shortfalls.h"
#include "model/vocabulary.h"

/* clang-format off */
#define SKIPPED_KINDS(K) \
    K(Unknown) K(MeasurementOnOff) K(CallingContextEnter) K(CallingContextLeave) \
    K(BufferFlush) K(MpiRequestTest) K(CommCreate) K(CommDestroy) K(CallingContextSample) \
    K(ParameterInt) K(ParameterString) K(ParameterUnsignedInt) \
    K(IoAcquireLock) K(IoChangeStatusFlags) K(IoCreateHandle) K(IoDeleteFile) K(IoDestroyHandle) K(IoDuplicateHandle) \
    K(IoOperationBegin) K(IoOperationCancelled) K(IoOperationComplete) K(IoOperationIssued) K(IoOperationTest) \
    K(IoReleaseLock) K(IoSeek) K(IoTryLock) \
    K(OmpAcquireLock) K(OmpFork) K(OmpJoin) K(OmpReleaseLock) K(OmpTaskComplete) K(OmpTaskCreate) K(OmpTaskSwitch) \
    K(RmaAcquireLock) K(RmaAtomic) K(RmaCollectiveBegin) K(RmaCollectiveEnd) K(RmaGet) K(RmaGroupSync) \
    K(RmaOpCompleteBlocking) K(RmaOpCompleteNonBlocking) K(RmaOpCompleteRemote) K(RmaOpTest) K(RmaPut) \
    K(RmaReleaseLock) K(RmaRequestLock) K(RmaSync) K(RmaTryLock) K(RmaWaitChange) K(RmaWinCreate) K(RmaWinDestroy) \
    K(ThreadAcquireLock) K(ThreadBegin) K(ThreadCreate) K(ThreadEnd) K(ThreadFork) K(ThreadJoin) K(ThreadReleaseLock) \
    K(ThreadTaskComplete) K(ThreadTaskCreate) K(ThreadTaskSwitch) K(ThreadTeamBegin) K(ThreadTeamEnd) K(ThreadWait)
/* clang-format on */

#define SKIPPED_IDENTIFIER(kind) SKIPPED_##kind,
enum skipped_kind { SKIPPED_KINDS(SKIPPED_IDENTIFIER) SKIPPED_KIND_COUNT };
/* The kinds before this one may stand for time that the trace then lacks. */
#define FIRST_DETAIL SKIPPED_BufferFlush
_Static_assert((int)SKIPPED_KIND_COUNT <= (int)MOST_SKIPPED_KINDS, "the reading counts each kind");

static OTF2_CallbackCode skip(struct reading *reading, uint64_t ticks, enum skipped_kind kind)
{
    reading_time(reading, ticks);
    reading->skipped[kind]++;
    return reading_status(reading);
}

/* Every callback starts with these parameters, and the calling conventions let it ignore the rest. */
#define DEFINE_SKIPPER(kind)                               \
    static OTF2_CallbackCode skip_##kind(EVENT_PARAMETERS) \
    {                                                      \
        return skip(context, ticks, SKIPPED_##kind);       \
    }
SKIPPED_KINDS(DEFINE_SKIPPER)

/* The reader takes a process's first event before it announces the process. */
static OTF2_CallbackCode begin_program(EVENT_PARAMETERS, OTF2_StringRef name, uint32_t count,
                                       const OTF2_StringRef *arguments)
{
    struct reading *reading = context;
    struct process *process = reading->process;
    uint64_t time_ns = reading_time(reading, ticks);
    if (reading->feed->process)
        return reading_status(reading);
    struct buffer command = {0};
    arrclear(process->arguments);
    for (uint64_t i = 0; i <= count; i++) {
        const char *word = catalogue_text(reading->catalogue, i ? arguments[i - 1] : name);
        buffer_printf(&command, "%s%s", i ? " " : "", word);
        arrput(process->arguments, trace_intern(reading->trace, word));
    }
    process->command = trace_intern(reading->trace, buffer_text(&command));
    process->start_ns = time_ns;
    buffer_free(&command);
    return reading_status(reading);
}

static OTF2_CallbackCode end_program(EVENT_PARAMETERS, int64_t status)
{
    (void)status;
    reading_time(context, ticks);
    return reading_status(context);
}

/* Each location has counters of its own. */
static uint32_t find_counter(struct reading *reading, OTF2_MetricMemberRef ref, const struct listed_member *member)
{
    uint64_t found = map_get(&reading->counters_by_member, ref);
    if (found)
        return (uint32_t)found - 1;
    struct trace *trace = reading->trace;
    unsigned kind = member->mode & OTF2_METRIC_VALUE_MASK;
    struct counter counter = {.id = reading->process->counters.count + 1,
                              .agent = reading->place.agent,
                              .name = trace_intern(trace, member->name),
                              .description = trace_intern(trace, member->description),
                              .component = trace_intern(trace, reading->location->name),
                              .units = trace_intern(trace, member->unit),
                              .value_type = trace_intern(trace, kind == OTF2_METRIC_VALUE_ACCUMULATED ? "ACCUM"
                                                                : kind == OTF2_METRIC_VALUE_RELATIVE  ? "RELATIVE"
                                                                                                      : "ABS")};
    counter.symbol = counter.name;
    map_put(&reading->counters_by_member, ref, counter.id);
    return process_add_counter(reading->process, &counter);
}

static OTF2_CallbackCode take_metric(EVENT_PARAMETERS, OTF2_MetricRef ref, uint8_t count, const OTF2_Type *types,
                                     const OTF2_MetricValue *values)
{
    struct reading *reading = context;
    uint64_t time_ns = reading_time(reading, ticks);
    const struct listed_metric *metric = catalogue_metric(reading->catalogue, ref);
    for (size_t i = 0; i < count && feed_needs(reading->feed, NEED_COUNTER_VALUES); i++) {
        const struct listed_member *member =
            metric && i < arrlenu(metric->members) ? catalogue_member(reading->catalogue, metric->members[i]) : NULL;
        reading->undefined += !member;
        if (!member)
            continue;
        struct counter_sample *value = feed_record(reading->feed, RECORD_COUNTER_VALUE);
        value->record.start_ns = value->record.end_ns = time_ns;
        value->record.thread = reading->place.thread;
        value->counter = find_counter(reading, metric->members[i], member);
        value->value = member->scale * (types[i] == OTF2_TYPE_DOUBLE  ? values[i].floating_point
                                        : types[i] == OTF2_TYPE_INT64 ? (double)values[i].signed_int
                                                                      : (double)values[i].unsigned_int);
    }
    return reading_status(reading);
}

/* Score-P shows a copy as remote memory access by the stream. Place 0 of the window is the host. */
static OTF2_CallbackCode begin_transfer(struct reading *reading, uint64_t ticks, bool gets, bool with_host,
                                        struct copy copy)
{
    enum { MOST_IN_FLIGHT = 1024 };
    struct place place = reading->place;
    if (place.agent == NO_INDEX || arrlenu(reading->transfers) == MOST_IN_FLIGHT)
        return skip(reading, ticks, gets ? SKIPPED_RmaGet : SKIPPED_RmaPut);
    const char *name = copy_operation(!with_host ? COPY_ON_DEVICES : gets ? COPY_TO_DEVICE : COPY_TO_HOST);
    uint32_t other = with_host ? reading->host_agent : place.agent;
    copy.record.start_ns = reading_time(reading, ticks);
    copy.record.name = copy.record.operation = trace_intern(reading->trace, name);
    copy.source_agent = gets ? other : place.agent;
    copy.destination_agent = gets ? place.agent : other;
    arrput(reading->transfers, copy);
    return reading_status(reading);
}

static OTF2_CallbackCode get(EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t remote, uint64_t bytes, uint64_t id)
{
    (void)window;
    return begin_transfer(context, ticks, true, !remote, (struct copy){.record.id = id, .bytes = bytes});
}

static OTF2_CallbackCode put(EVENT_PARAMETERS, OTF2_RmaWinRef window, uint32_t remote, uint64_t bytes, uint64_t id)
{
    (void)window;
    return begin_transfer(context, ticks, false, !remote, (struct copy){.record.id = id, .bytes = bytes});
}

static void feed_transfer(struct reading *reading, size_t index, uint64_t end_ns, uint8_t flags)
{
    struct copy *copy = feed_record(reading->feed, RECORD_COPY);
    *copy = reading->transfers[index];
    copy->record.end_ns = MAX(copy->record.start_ns, end_ns);
    copy->record.id = ++reading->last_id;
    copy->record.size = sizeof *copy;
    copy->record.kind = RECORD_COPY;
    copy->record.flags = flags;
    copy->record.category = CATEGORY_MEMORY_COPY;
    copy->record.thread = reading->place.thread;
    copy->queue = reading->place.queue;
    copy->stream = reading->place.stream;
    arrdel(reading->transfers, index);
}

static OTF2_CallbackCode end_transfer(struct reading *reading, uint64_t ticks, uint64_t id, enum skipped_kind kind)
{
    for (size_t i = 0; i < arrlenu(reading->transfers); i++) {
        if (reading->transfers[i].record.id == id) {
            feed_transfer(reading, i, reading_time(reading, ticks), 0);
            return reading_status(reading);
        }
    }
    return skip(reading, ticks, kind);
}

static OTF2_CallbackCode complete_blocking(EVENT_PARAMETERS, OTF2_RmaWinRef window, uint64_t id)
{
    (void)window;
    return end_transfer(context, ticks, id, SKIPPED_RmaOpCompleteBlocking);
}

static OTF2_CallbackCode complete_non_blocking(EVENT_PARAMETERS, OTF2_RmaWinRef window, uint64_t id)
{
    (void)window;
    return end_transfer(context, ticks, id, SKIPPED_RmaOpCompleteNonBlocking);
}

void others_set_callbacks(OTF2_EvtReaderCallbacks *callbacks)
{
#define SET_SKIPPER(kind) \
    OTF2_EvtReaderCallbacks_Set##kind##Callback(callbacks, (OTF2_EvtReaderCallback_##kind)(void (*)(void))skip_##kind);
    SKIPPED_KINDS(SET_SKIPPER)
    OTF2_EvtReaderCallbacks_SetProgramBeginCallback(callbacks, begin_program);
    OTF2_EvtReaderCallbacks_SetProgramEndCallback(callbacks, end_program);
    OTF2_EvtReaderCallbacks_SetMetricCallback(callbacks, take_metric);
    OTF2_EvtReaderCallbacks_SetRmaGetCallback(callbacks, get);
    OTF2_EvtReaderCallbacks_SetRmaPutCallback(callbacks, put);
    OTF2_EvtReaderCallbacks_SetRmaOpCompleteBlockingCallback(callbacks, complete_blocking);
    OTF2_EvtReaderCallbacks_SetRmaOpCompleteNonBlockingCallback(callbacks, complete_non_blocking);
}

void others_end_location(struct reading *reading)
{
    while (arrlenu(reading->transfers))
        feed_transfer(reading, 0, reading->last_ns, RECORD_UNFINISHED);
    map_free(&reading->counters_by_member);
}

static void report_loss(struct reading *reading, uint64_t *count, const char *cause)
{
    if (*count)
        process_add_loss(reading->process, trace_intern(reading->trace, cause), *count);
    *count = 0;
}

void others_end_process(struct reading *reading)
{
#define SKIPPED_CAUSE(kind) \
    SKIPPED_##kind < FIRST_DETAIL ? "weft cannot follow OTF2's " #kind : LOSS_OF_DETAIL "OTF2's " #kind,
    static const char *const causes[] = {SKIPPED_KINDS(SKIPPED_CAUSE)};
    for (size_t kind = 0; kind < SKIPPED_KIND_COUNT; kind++)
        report_loss(reading, &reading->skipped[kind], causes[kind]);
    report_loss(reading, &reading->unentered, "they leave a region that was not entered");
    report_loss(reading, &reading->undefined, "the archive does not define their region, metric or communicator");
}
