/* The state of reading one process. Its parts come in any order, so records are staged with numbers in place of names
 * and completed at the end. */
#pragma once

#include "formats/json/messages.h"
#include "importer/importer.h"

struct json_kind {
    string_id name;
    string_id *operations; /* array */
    category_id category;
};

struct json_reading {
    struct importer importer;
    struct json *json;
    struct json_kind *kinds; /* array, by number */
    uint32_t *sites;         /* array, by number */
    struct json_messages messages;
    struct map renames, code_objects, counters;
    struct json_counter_value *values; /* array: those of the current dispatch */
};

enum json_field_type { JSON_U64, JSON_U32, JSON_BOOL, JSON_STRING, JSON_XYZ, JSON_INLINE };

/* An integer may be wrapped in an object, as handles are. JSON_INLINE is an object whose members are in the same table.
 * A table ends with {0}. */
struct json_field {
    const char *key;
    uint8_t key_length, type;
    uint16_t offset;
};

#define JSON_FIELD(key, type, owner, member)                       \
    {                                                              \
        key, sizeof(key) - 1, JSON_##type, offsetof(owner, member) \
    }

/* Takes a value that the table lacks, or returns false to have it skipped. */
typedef bool json_other_field(struct json_reading *reading, struct text_span key, void *object);

/* `other` may be NULL. */
void json_read_fields(struct json_reading *reading, const struct json_field *fields, json_other_field *other,
                      void *object);

/* Reads a member of the process that holds no records; returns false, having taken nothing, if it knows no such key. */
bool json_read_definitions(struct json_reading *reading, struct text_span key);

uint32_t json_counter_index(struct json_reading *reading, uint64_t id);

/* The objects `buffer_records` and `callback_records`. */
void json_read_records(struct json_reading *reading);
void json_read_callback_records(struct json_reading *reading);

/* For importer.complete. */
void json_complete_record(void *context, struct record *record);
