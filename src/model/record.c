#include "model/record.h"

#include "base/array.h"
#include "model/communication.h"

const uint8_t record_fixed_size[RECORD_KIND_COUNT] = {
    [RECORD_RANGE] = sizeof(struct record),
    [RECORD_INSTANT] = sizeof(struct record),
    [RECORD_KERNEL] = sizeof(struct kernel),
    [RECORD_COPY] = sizeof(struct copy),
    [RECORD_ALLOCATION] = sizeof(struct allocation),
    [RECORD_GRAPH_LAUNCH] = sizeof(struct graph_launch),
    [RECORD_MESSAGE] = sizeof(struct message),
    [RECORD_COLLECTIVE] = sizeof(struct collective),
    [RECORD_COUNTER_VALUE] = sizeof(struct counter_sample),
};

void attribute_put_value(struct buffer *out, const struct attribute *attribute)
{
    switch ((enum value_format)attribute->format) {
    case VALUE_UNSIGNED:
        buffer_put_u64(out, attribute->integer);
        break;
    case VALUE_SIGNED:
        buffer_put_i64(out, (int64_t)attribute->integer);
        break;
    case VALUE_REAL:
        buffer_put_double(out, attribute->real);
        break;
    case VALUE_HANDLE:
    case VALUE_POINTER:
        if (attribute->integer) {
            buffer_put_text(out, "0x");
            buffer_put_hex(out, attribute->integer, 1);
        } else {
            buffer_put_text(out, attribute->format == VALUE_HANDLE ? "0" : "(null)");
        }
        break;
    case VALUE_TEXT:
        buffer_put(out, attribute_text(attribute), attribute->text_length);
        break;
    }
}

const struct attribute *record_find_attribute(const struct record *record, enum attribute_role role)
{
    for_each_attribute (attribute, record)
        if (attribute->role == role)
            return attribute;
    return NULL;
}

/* A counter's place is left over from an earlier record unless the sum there is its own. */
void record_sum_counters(const struct record *record, struct counter_sum **sums, uint32_t **places)
{
    arrclear(*sums);
    for_each_attribute (attribute, record) {
        if (attribute->role != ATTRIBUTE_COUNTER)
            continue;
        uint32_t *place = arrslot(*places, attribute->name);
        if (*place < arrlenu(*sums) && (*sums)[*place].counter == attribute->name) {
            (*sums)[*place].value += attribute->real;
        } else {
            *place = (uint32_t)arrlenu(*sums);
            arrput(*sums, ((struct counter_sum){attribute->name, attribute->real}));
        }
    }
}
