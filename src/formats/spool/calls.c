/* Decodes the calls of every API that has a table (spool/call.h). */
#include "base/array.h"
#include "formats/spool/devices.h"
#include "formats/spool/prototypes.h"
#include "formats/spool/rccl_communicators.h"
#include "formats/spool/sites.h"

struct calls {
    struct replay *replay;
    struct sites *sites;
    struct rccl_communicators communicators;
    struct known_function {
        string_id name;
        struct attribute *arguments; /* array, without values */
    } * functions;                   /* array, as prototypes; filled in at first use */
    struct buffer text;              /* scratch */
};

static void *calls_open(struct replay *replay)
{
    struct calls *calls = xcalloc(1, sizeof *calls);
    calls->replay = replay;
    calls->sites = sites_of(replay);
    return calls;
}

static const struct prototype_type *type_of(const struct prototype_item *item)
{
    return &prototype_types[item->number];
}

static const struct known_function *know_function(struct calls *calls, const struct prototype *prototype)
{
    struct trace *trace = calls->replay->trace;
    struct known_function *known = arrslot(calls->functions, (size_t)(prototype - prototypes));
    if (known->name)
        return known;
    known->name = trace_intern(trace, prototype_names + prototype->name);
    for (uint16_t i = 0; i < prototype->parameters.count; i++) {
        const struct prototype_item *parameter = &prototype_items[prototype->parameters.first + i];
        struct attribute argument = {.role = ATTRIBUTE_ARGUMENT,
                                     .format = type_of(parameter)->format,
                                     .position = i,
                                     .name = trace_intern(trace, prototype_names + parameter->name),
                                     .type = trace_intern(trace, prototype_names + type_of(parameter)->name)};
        arrput(known->arguments, argument);
    }
    return known;
}

/* `bits` holds the value in its lowest bytes. */
static void set_value(struct attribute *attribute, const struct prototype_type *type, uint64_t bits)
{
    unsigned unused = 64 - 8U * type->size;
    float real;
    if (type->format == VALUE_REAL && type->size == sizeof real) {
        memcpy(&real, &bits, sizeof real);
        attribute->real = real;
    } else if (type->format == VALUE_SIGNED) {
        attribute->integer = (uint64_t)((int64_t)(bits << unused) >> unused);
    } else {
        attribute->integer = bits << unused >> unused;
    }
}

/* As rocprofv3 shows one, with its last member first: {z=1, y=1, x=128}. */
static void put_struct(struct buffer *out, const struct prototype_type *type, const uint64_t *words)
{
    const struct prototype_item *members = &prototype_items[type->items.first];
    size_t offset = type->size;
    buffer_put_char(out, '{');
    for (size_t i = type->items.count; i-- > 0;) {
        struct attribute value = {.format = type_of(&members[i])->format};
        offset -= type_of(&members[i])->size;
        set_value(&value, type_of(&members[i]), words[offset / 8] >> offset % 8 * 8);
        buffer_put_text(out, prototype_names + members[i].name);
        buffer_put_char(out, '=');
        attribute_put_value(out, &value);
        buffer_put(out, ", ", i ? 2 : 0);
    }
    buffer_put_char(out, '}');
}

static const char *constant_name(const struct prototype_type *type, uint32_t value)
{
    for (size_t i = type->items.first; i < type->items.first + type->items.count; i++)
        if (prototype_items[i].number == value)
            return prototype_names + prototype_items[i].name;
    return NULL;
}

/* Takes the string off the front of `texts`. `size` is its length plus 1, or 0 for a null pointer. */
static void feed_string(struct feed *feed, struct attribute argument, uint64_t size, struct payload *texts)
{
    if (!size) {
        argument.format = VALUE_POINTER;
        feed_attribute(feed, argument);
        return;
    }
    size_t length = MIN(size - 1, texts->words * 8), words = MIN(length / 8 + 1, texts->words);
    feed_text_attribute(feed, argument, (const char *)texts->data, length);
    *texts = (struct payload){texts->data + words, texts->words - words};
}

static void feed_arguments(struct calls *calls, const struct prototype *prototype, const struct attribute *arguments,
                           struct payload payload)
{
    struct feed *feed = calls->replay->feed;
    const uint64_t *word = payload.data;
    size_t fixed = prototype->words + prototype->has_site;
    struct payload texts = {word + fixed, payload.words - fixed};
    for (size_t i = 0; i < prototype->parameters.count; i++) {
        const struct prototype_type *type = type_of(&prototype_items[prototype->parameters.first + i]);
        struct attribute argument = arguments[i];
        const char *constant = type->form == TYPE_ENUMERATION ? constant_name(type, (uint32_t)*word) : NULL;
        if (constant) {
            feed_text_attribute(feed, argument, constant, strlen(constant));
        } else if (type->form == TYPE_STRUCT) {
            calls->text.length = 0;
            put_struct(&calls->text, type, word);
            feed_text_attribute(feed, argument, calls->text.data, calls->text.length);
        } else if (type->format == VALUE_TEXT) {
            feed_string(feed, argument, *word, &texts);
        } else {
            set_value(&argument, type, *word);
            feed_attribute(feed, argument);
        }
        word += (type->size + 7) / 8;
    }
}

static void feed_result(struct feed *feed, const struct prototype *prototype, const struct span *span)
{
    if (prototype->result == NO_TYPE || span->unfinished)
        return;
    const struct prototype_type *type = &prototype_types[prototype->result];
    struct attribute result = {.role = ATTRIBUTE_RESULT,
                               .format = type->format == VALUE_TEXT ? VALUE_POINTER : type->format};
    set_value(&result, type, span->end.words ? span->end.data[0] : 0);
    feed_attribute(feed, result);
}

static const struct prototype *find_prototype(const struct span *span)
{
    struct prototype_run api = prototypes_by_domain[span->domain];
    const struct prototype *prototype = span->operation < api.count ? &prototypes[api.first + span->operation] : NULL;
    bool fits = prototype && prototype->domain == span->domain &&
                span->begin.words >= (size_t)prototype->words + prototype->has_site;
    return fits ? prototype : NULL;
}

static uint32_t find_stream(struct calls *calls, const struct prototype *prototype, struct payload payload)
{
    size_t key_word = prototype->words + prototype->has_site;
    return devices_stream(devices_of(calls->replay),
                          payload.data[key_word < payload.words ? key_word : prototype->subject]);
}

static void calls_span(void *state, const struct span *span)
{
    struct calls *calls = state;
    struct feed *feed = calls->replay->feed;
    if (span->text && span->domain == SPOOL_RCCL) {
        replay_feed_span(calls->replay, span, CATEGORY_RCCL_API, span->text);
        return;
    }
    const struct prototype *prototype = find_prototype(span);
    if (!prototype) {
        replay_reject(calls->replay);
        return;
    }
    const struct known_function *known = know_function(calls, prototype);
    uint32_t site = prototype->has_site ? sites_find(calls->sites, span->begin.data[prototype->words]) : 0;
    uint32_t stream = prototype->subject_role == CALL_STREAM ? find_stream(calls, prototype, span->begin) : NO_INDEX;
    replay_feed_span(calls->replay, span, prototype->category, known->name)->site = site;
    if (feed_needs(feed, NEED_ARGUMENTS)) {
        if (prototype->parameters.count)
            feed_arguments(calls, prototype, known->arguments, span->begin);
        if (stream != NO_INDEX)
            feed_attribute(feed, (struct attribute){.role = ATTRIBUTE_STREAM, .integer = stream});
        feed_result(feed, prototype, span);
    }
    /* Only calls that move data have a site. */
    if (prototype->subject_role == CALL_COMMUNICATOR && prototype->has_site)
        rccl_communicators_feed(&calls->communicators, feed, span->begin.data[prototype->subject],
                                prototype->parameters.count);
}

static void calls_note(void *state, const struct note *note)
{
    struct calls *calls = state;
    if (!rccl_communicators_note(&calls->communicators, note))
        replay_reject(calls->replay);
}

static void calls_close(void *state)
{
    struct calls *calls = state;
    for (size_t i = 0; i < arrlenu(calls->functions); i++)
        arrfree(calls->functions[i].arguments);
    arrfree(calls->functions);
    rccl_communicators_free(&calls->communicators);
    buffer_free(&calls->text);
    free(calls);
}

const struct decoder call_decoder = {CALL_DOMAINS, calls_open, calls_span, calls_note, calls_close};
