#include "formats/pftrace/slices.h"

#include "model/communication.h"
#include "model/operations.h"

enum {
    ANNOTATION_KEY_ID = 1,
    ANNOTATION_BOOLEAN = 2,
    ANNOTATION_UNSIGNED = 3,
    ANNOTATION_SIGNED = 4,
    ANNOTATION_REAL = 5,
    ANNOTATION_TEXT = 6,
    ANNOTATION_JSON = 9,
    ANNOTATION_TEXT_ID = 17,
};

enum {
    FIXED_ROOM = 1024,    /* for all that a slice has without its attributes */
    ATTRIBUTE_GROWTH = 3, /* an annotation takes at most this many times the size of its attribute */
    FLOW_ID_BITS = 44,    /* above these is the process */
};

/* clang-format off */
#define KEYS(K) \
    K(begin_ns) K(end_ns) K(delta_ns) K(tid) K(kind) K(operation) K(corr_id) K(ancestor_id) K(stream_ID) \
    K(stream_id) K(site) K(unfinished) K(src_agent) K(dst_agent) K(copy_bytes) K(agent) K(agent_type) K(queue) \
    K(kernel_id) K(Scratch_Size) K(LDS_Block_Size) K(VGPR_Count) K(Accum_VGPR_Count) K(SGPR_Count) \
    K(workgroup_size) K(grid_size) K(graph_exec_id) K(graph_node_id) K(kernel_dispatch_count) \
    K(peer_rank) K(tag) K(bytes) K(communicator) K(root) K(sent_bytes) K(received_bytes)
#define KEY_IDENTIFIER(name) KEY_##name,
#define KEY_TEXT(name) #name,
enum key { NO_KEY, KEYS(KEY_IDENTIFIER) KEY_COUNT };
static const char *const key_texts[KEY_COUNT] = {"", KEYS(KEY_TEXT)};
/* clang-format on */

/* The ids of names. Texts from several sources share the tables of keys and values. */
static uint64_t key_id(string_id name)
{
    return KEY_COUNT + (uint64_t)name;
}

enum value_source { FROM_CATEGORY, FROM_STRING, FROM_SITE, SOURCE_COUNT };

static uint64_t value_id(enum value_source source, uint32_t index)
{
    return 1 + source + (uint64_t)index * SOURCE_COUNT;
}

static inline bool is_direct(const struct slices *slices)
{
    return slices->options->layout == LAYOUT_DIRECT;
}

/* rocpd shows a ROCTx message as the operation too. */
static inline string_id shown_operation(const struct record *record)
{
    return record->flags & RECORD_HAS_MESSAGE ? record->name : record->operation;
}

void slices_begin_process(struct slices *slices, const struct process *process)
{
    bool has_device = process->queues.count || process->streams.count;
    for (uint32_t i = 0; i < process->agents.count; i++)
        has_device |= process_agent(process, i)->type != AGENT_CPU;
    slices->process = process;
    slices->flow_base = has_device ? (uint64_t)(process->index + 1) << FLOW_ID_BITS : 0;
}

void slices_free(struct slices *slices)
{
    arrfree(slices->sums);
    arrfree(slices->sum_places);
    buffer_free(&slices->text);
}

static bool shows_counters(const struct slices *slices, const struct record *record)
{
    return slices->options->annotate_pmc || record->kind == RECORD_KERNEL;
}

static bool is_shown(const struct slices *slices, const struct record *record, const struct attribute *attribute)
{
    const struct write_options *options = slices->options;
    switch (attribute->role) {
    case ATTRIBUTE_ARGUMENT:
        return options->annotate_args || (is_direct(slices) && trace_domain(slices->trace, record) == DOMAIN_ROCDECODE);
    case ATTRIBUTE_EXTRA:
        return record->category == CATEGORY_MPI_API ||
               (options->annotate_kfd && trace_domain(slices->trace, record) == DOMAIN_KFD);
    case ATTRIBUTE_COUNTER:
        return shows_counters(slices, record);
    default:
        return false;
    }
}

static string_id attribute_name(const struct slices *slices, const struct attribute *attribute)
{
    return attribute->role == ATTRIBUTE_COUNTER ? process_counter(slices->process, attribute->name)->name
                                                : attribute->name;
}

/* hipMemcpy has an argument `kind`, which must not replace the slice's own. */
static void spell_key(struct slices *slices, string_id name)
{
    const char *text = trace_text(slices->trace, name);
    bool clashes = !*text;
    for (enum key key = KEY_begin_ns; key <= KEY_unfinished; key++)
        clashes |= strcmp(text, key_texts[key]) == 0;
    slices->text.length = 0;
    buffer_printf(&slices->text, "%s%s", clashes ? "arg_" : "", text);
    packets_put_name(slices->packets, NAMES_OF_KEYS, key_id(name), buffer_text(&slices->text));
}

static void prepare_attributes(struct slices *slices, const struct record *record)
{
    for_each_attribute (attribute, record) {
        if (!is_shown(slices, record, attribute))
            continue;
        string_id name = attribute_name(slices, attribute);
        if (!packets_have_name(slices->packets, NAMES_OF_KEYS, key_id(name)))
            spell_key(slices, name);
    }
    if (shows_counters(slices, record))
        record_sum_counters(record, &slices->sums, &slices->sum_places);
}

static inline void spell_string(const struct slices *slices, enum name_table table, uint64_t id, string_id text)
{
    if (!packets_have_name(slices->packets, table, id))
        packets_put_name(slices->packets, table, id, trace_text(slices->trace, text));
}

static inline void spell_keys(struct slices *slices)
{
    if (slices->keys_spelled_in == slices->packets->serial)
        return;
    for (enum key key = KEY_begin_ns; key < KEY_COUNT; key++)
        packets_put_name(slices->packets, NAMES_OF_KEYS, key, key_texts[key]);
    slices->keys_spelled_in = slices->packets->serial;
}

/* Names go in packets of their own, before the slice's packet is begun. */
static inline void spell_names(struct slices *slices, const struct record *record, const struct category *category,
                               string_id name)
{
    struct packets *packets = slices->packets;
    spell_keys(slices);
    spell_string(slices, NAMES_OF_EVENTS, (uint64_t)name + 1, name);
    if (!packets_have_name(packets, NAMES_OF_VALUES, value_id(FROM_CATEGORY, record->category))) {
        packets_put_name(packets, NAMES_OF_VALUES, value_id(FROM_CATEGORY, record->category), category->name);
        packets_put_name(packets, NAMES_OF_CATEGORIES, record->category + 1U,
                         domain_names[category->domain].timeline_category);
    }
    if (!is_direct(slices))
        spell_string(slices, NAMES_OF_VALUES, value_id(FROM_STRING, shown_operation(record)), shown_operation(record));
    if (record->site && !packets_have_name(packets, NAMES_OF_VALUES, value_id(FROM_SITE, record->site))) {
        slices->text.length = 0;
        site_put_label(&slices->text, slices->trace, record->site);
        packets_put_name(packets, NAMES_OF_VALUES, value_id(FROM_SITE, record->site), buffer_text(&slices->text));
    }
}

/* A fixed key and one number always make a short message. */
PROTO_INLINE char *put_field(char *to, enum key key, unsigned field, uint64_t value)
{
    char *annotation = proto_begin(to, EVENT_ANNOTATION);
    to = proto_number(proto_number(annotation, ANNOTATION_KEY_ID, key), field, value);
    annotation[-1] = (char)(to - annotation);
    return to;
}

PROTO_INLINE char *put_number(char *to, enum key key, uint64_t value)
{
    return put_field(to, key, ANNOTATION_UNSIGNED, value);
}

/* Takes the content of `text`, and empties it. */
static char *put_text(char *to, uint64_t key, unsigned field, struct buffer *text)
{
    char *annotation = proto_begin(to, EVENT_ANNOTATION);
    to = proto_bytes(proto_number(annotation, ANNOTATION_KEY_ID, key), field, buffer_text(text), text->length);
    text->length = 0;
    return proto_end(annotation, to);
}

static char *put_agent(struct slices *slices, char *to, enum key key, uint32_t agent)
{
    if (agent == NO_INDEX)
        return to;
    agent_put_timeline_name(&slices->text, process_agent(slices->process, agent), slices->options->agent_index);
    return put_text(to, key, ANNOTATION_TEXT, &slices->text);
}

static char *put_stream(const struct slices *slices, char *to, uint32_t stream)
{
    return put_number(to, is_direct(slices) ? KEY_stream_ID : KEY_stream_id,
                      stream == NO_INDEX ? 0 : process_stream(slices->process, stream)->id);
}

static char *put_dimensions(struct slices *slices, char *to, enum key key, uint64_t x, uint64_t y, uint64_t z)
{
    if (is_direct(slices))
        return put_number(to, key, x * y * z);
    struct buffer *text = &slices->text;
    buffer_put_u64(text, x * y * z);
    buffer_put_text(text, " (x=");
    buffer_put_u64(text, x);
    buffer_put_text(text, ", y=");
    buffer_put_u64(text, y);
    buffer_put_text(text, ", z=");
    buffer_put_u64(text, z);
    buffer_put_char(text, ')');
    return put_text(to, key, ANNOTATION_TEXT, text);
}

static char *put_graph_node(char *to, uint64_t exec_id, uint64_t node_id)
{
    return exec_id ? put_number(put_number(to, KEY_graph_exec_id, exec_id), KEY_graph_node_id, node_id) : to;
}

static char *put_direct_kernel_extras(struct slices *slices, char *to, const struct kernel *kernel)
{
    const struct kernel_traits *traits =
        process_symbol_traits(slices->process, process_symbol(slices->process, kernel->symbol));
    buffer_put_text(&slices->text, agent_type_name(process_agent_or_unknown(slices->process, kernel->agent)->type));
    to = put_text(to, KEY_agent_type, ANNOTATION_TEXT, &slices->text);
    to = put_number(to, KEY_VGPR_Count, traits->vgpr_count);
    to = put_number(to, KEY_Accum_VGPR_Count, traits->accum_vgpr_count);
    return put_number(to, KEY_SGPR_Count, traits->sgpr_count);
}

static char *put_kernel(struct slices *slices, char *to, const struct kernel *kernel)
{
    enum { LDS_GRANULE = 512 };
    bool direct = is_direct(slices);
    uint64_t queue_id = kernel->queue == NO_INDEX ? 0 : process_queue(slices->process, kernel->queue)->id;
    uint64_t lds_bytes = kernel->lds_bytes;
    to = put_agent(slices, to, KEY_agent, kernel->agent);
    to = put_number(to, KEY_queue, direct && queue_id ? queue_id - 1 : queue_id);
    to = put_number(to, KEY_kernel_id, process_symbol(slices->process, kernel->symbol)->id);
    to = put_number(to, KEY_Scratch_Size, kernel->scratch_bytes);
    to = put_number(to, KEY_LDS_Block_Size, direct ? ROUND_UP(lds_bytes, LDS_GRANULE) : lds_bytes);
    if (direct)
        to = put_direct_kernel_extras(slices, to, kernel);
    to = put_dimensions(slices, to, KEY_workgroup_size, kernel->workgroup[0], kernel->workgroup[1],
                        kernel->workgroup[2]);
    to = put_dimensions(slices, to, KEY_grid_size, kernel->grid[0], kernel->grid[1], kernel->grid[2]);
    return put_graph_node(put_stream(slices, to, kernel->stream), kernel->graph_exec_id, kernel->graph_node_id);
}

static char *put_copy(struct slices *slices, char *to, const struct copy *copy)
{
    to = put_agent(slices, to, KEY_src_agent, copy->source_agent);
    to = put_agent(slices, to, KEY_dst_agent, copy->destination_agent);
    to = put_number(to, KEY_copy_bytes, copy->bytes);
    return put_graph_node(put_stream(slices, to, copy->stream), copy->graph_exec_id, copy->graph_node_id);
}

static inline char *put_operation(const struct slices *slices, char *to, const struct record *record)
{
    bool has_operation = record->kind != RECORD_KERNEL;
    if (is_direct(slices)) {
        struct operation_numbers numbers = operations_find(slices->process->operations, record);
        to = put_number(to, KEY_kind, numbers.kind);
        return has_operation ? put_number(to, KEY_operation, numbers.operation) : to;
    }
    to = put_field(to, KEY_kind, ANNOTATION_TEXT_ID, value_id(FROM_CATEGORY, record->category));
    uint64_t operation = value_id(FROM_STRING, shown_operation(record));
    return has_operation ? put_field(to, KEY_operation, ANNOTATION_TEXT_ID, operation) : to;
}

static inline char *put_common(const struct slices *slices, char *to, const struct record *record)
{
    to = put_number(to, KEY_begin_ns, record->start_ns);
    to = put_number(to, KEY_end_ns, record->end_ns);
    to = put_number(to, KEY_delta_ns, record->end_ns - record->start_ns);
    to = put_number(to, KEY_tid, process_thread(slices->process, record->thread)->tid);
    to = put_operation(slices, put_number(to, KEY_corr_id, record->id), record);
    if (record->site)
        to = put_field(to, KEY_site, ANNOTATION_TEXT_ID, value_id(FROM_SITE, record->site));
    return record->flags & RECORD_UNFINISHED ? put_field(to, KEY_unfinished, ANNOTATION_BOOLEAN, true) : to;
}

static char *put_host(const struct slices *slices, char *to, const struct record *record, enum domain domain)
{
    to = put_number(to, KEY_ancestor_id, record->parent_id);
    if (record->kind == RECORD_GRAPH_LAUNCH) {
        const struct graph_launch *launch = (const struct graph_launch *)record;
        to = put_number(to, KEY_graph_exec_id, launch->graph_exec_id);
        return put_number(to, KEY_kernel_dispatch_count, launch->kernel_count);
    }
    if (domain != DOMAIN_HIP || !is_direct(slices))
        return to;
    const struct attribute *stream = record_find_attribute(record, ATTRIBUTE_STREAM);
    return put_stream(slices, to, stream ? (uint32_t)stream->integer : NO_INDEX);
}

/* Perfetto drops JSON that is a bare number, so that goes as a number. */
static char *put_extra(char *to, const struct attribute *extra)
{
    const char *json = attribute_text(extra), *digits = json + (*json == '-');
    char *annotation = proto_begin(to, EVENT_ANNOTATION);
    to = proto_number(annotation, ANNOTATION_KEY_ID, key_id(extra->name));
    size_t count = strspn(digits, "0123456789");
    if (!count)
        to = proto_bytes(to, ANNOTATION_JSON, json, extra->text_length);
    else if (digits[count])
        to = proto_double(to, ANNOTATION_REAL, strtod(json, NULL));
    else
        to = proto_number(to, *json == '-' ? ANNOTATION_SIGNED : ANNOTATION_UNSIGNED, strtoull(json, NULL, 10));
    return proto_end(annotation, to);
}

static char *put_attributes(struct slices *slices, char *to, const struct record *record)
{
    for_each_attribute (attribute, record) {
        if (attribute->role == ATTRIBUTE_COUNTER || !is_shown(slices, record, attribute))
            continue;
        if (attribute->role == ATTRIBUTE_EXTRA) {
            to = put_extra(to, attribute);
        } else {
            attribute_put_value(&slices->text, attribute);
            to = put_text(to, key_id(attribute->name), ANNOTATION_TEXT, &slices->text);
        }
    }
    for (size_t i = 0; i < arrlenu(slices->sums); i++) {
        char *annotation = proto_begin(to, EVENT_ANNOTATION);
        to = proto_number(annotation, ANNOTATION_KEY_ID,
                          key_id(process_counter(slices->process, slices->sums[i].counter)->name));
        to = proto_end(annotation, proto_double(to, ANNOTATION_REAL, slices->sums[i].value));
    }
    return to;
}

/* Upstream's name for the slice of a graph launch is in brackets, so it is not among the trace's strings. */
static char *put_name(char *to, const struct record *record, string_id name)
{
    static const char graph_launch[] = "[Graph Execution]";
    return record->kind == RECORD_GRAPH_LAUNCH ? proto_bytes(to, EVENT_NAME, graph_launch, sizeof graph_launch - 1)
                                               : proto_number(to, EVENT_NAME_ID, (uint64_t)name + 1);
}

void slices_put(struct slices *slices, const struct record *record, enum event_type type, uint64_t track)
{
    const struct category *category = trace_category(slices->trace, record->category);
    string_id name = record_shown_name(record, slices->options->kernel_rename);
    size_t attributes_size = record->size - record_fixed_size[record->kind];
    spell_names(slices, record, category, name);
    arrclear(slices->sums);
    if (attributes_size)
        prepare_attributes(slices, record);
    slices->text.length = 0;

    struct open_event event;
    char *to = packets_begin_event(slices->packets, &event, record->start_ns, type, track,
                                   FIXED_ROOM + ATTRIBUTE_GROWTH * attributes_size);
    to = put_name(proto_number(to, EVENT_CATEGORY_ID, record->category + 1U), record, name);
    if (slices->flow_base && record->id)
        to = proto_fixed64(to, EVENT_FLOW_ID, slices->flow_base ^ record->id);
    to = put_common(slices, to, record);
    if (record->kind == RECORD_KERNEL)
        to = put_kernel(slices, to, (const struct kernel *)record);
    else if (record->kind == RECORD_COPY)
        to = put_copy(slices, to, (const struct copy *)record);
    else
        to = put_host(slices, to, record, category->domain);
    packets_end_event(slices->packets, event, attributes_size ? put_attributes(slices, to, record) : to);
}

static char *begin_communication(struct slices *slices, struct open_event *event, uint64_t time_ns, uint64_t track,
                                 const char *name, uint32_t index)
{
    const struct communicator *communicator = process_communicator(slices->process, index);
    string_id label = communicator->name ? communicator->name : communicator->members;
    spell_keys(slices);
    spell_string(slices, NAMES_OF_VALUES, value_id(FROM_STRING, label), label);
    char *to = packets_begin_event(slices->packets, event, time_ns, EVENT_INSTANT, track, FIXED_ROOM);
    to = proto_bytes(to, EVENT_NAME, name, strlen(name));
    return put_field(to, KEY_communicator, ANNOTATION_TEXT_ID, value_id(FROM_STRING, label));
}

static void put_message(struct slices *slices, const struct message *message, uint64_t track)
{
    struct open_event event;
    uint64_t id = message_id(slices->process, message);
    char *to = begin_communication(slices, &event, message_time_ns(message), track,
                                   message_is_sent(message) ? "send" : "receive", message->communicator);
    if (id)
        to = proto_fixed64(to, EVENT_FLOW_ID, id);
    if (message->world_peer != NO_RANK)
        to = put_number(to, KEY_peer_rank, (uint32_t)message->world_peer);
    to = put_number(put_number(to, KEY_tag, (uint32_t)message->tag), KEY_bytes, message->bytes);
    packets_end_event(slices->packets, event, to);
}

static void put_collective(struct slices *slices, const struct collective *collective, uint64_t track)
{
    struct open_event event;
    char *to = begin_communication(slices, &event, collective_begin_ns(collective), track, "collective",
                                   collective->communicator);
    if (collective->root >= 0)
        to = put_number(to, KEY_root, (uint32_t)collective->root);
    to = put_number(to, KEY_sent_bytes, collective->sent_bytes);
    packets_end_event(slices->packets, event, put_number(to, KEY_received_bytes, collective->received_bytes));
}

void slices_put_communication(struct slices *slices, const struct record *record, uint64_t track)
{
    const struct message *message = (const struct message *)record;
    const struct collective *collective = (const struct collective *)record;
    if (record->kind == RECORD_MESSAGE && (message_is_sent(message) || message_is_received(message)))
        put_message(slices, message, track);
    else if (record->kind == RECORD_COLLECTIVE && collective->step != COLLECTIVE_COMPLETE &&
             collective->communicator != NO_INDEX)
        put_collective(slices, collective, track);
}

size_t slices_estimate_size(const struct slices *slices, const struct record *record)
{
    const struct trace *trace = slices->trace;
    size_t size = FIXED_ROOM + (size_t)ATTRIBUTE_GROWTH * record->size +
                  trace_string(trace, shown_operation(record))->length +
                  trace_string(trace, record_shown_name(record, slices->options->kernel_rename))->length;
    return record->site ? size + trace_string(trace, trace_site(trace, record->site)->function)->length : size;
}
