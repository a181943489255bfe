/*
 * The arrays of one process that grow with its records. Records come mixed, but each array must be written in one
 * piece: so the first array to grow large goes straight to the file, and the others wait, in memory while they are
 * small and then in scratch files. Records wait there unspelled, at a tenth of the size. The members of a JSON object
 * may come in any order.
 */
#pragma once

#include "base/buffer.h"
#include "model/runs.h"

/* Those below DOMAIN_COUNT are the members of `buffer_records`. */
enum { ARRAY_MESSAGES = DOMAIN_COUNT, ARRAY_RENAMES, ARRAY_COUNTERS, ARRAY_COUNT };

struct json_array {
    struct buffer own;
    struct buffer *out;
    struct runs *waiting; /* of an array of records or messages: the items that follow those in `own` */
    bool has_items;
};

struct json_arrays;

/* Writes items that have waited. */
typedef void json_speller(struct json_arrays *arrays, unsigned which, struct batch batch);

struct json_arrays {
    json_speller *spell;
    struct buffer *file;
    const char *scratch_folder;
    struct json_array arrays[ARRAY_COUNT];
    bool one_is_in_file;
};

/* The file is inside the object `buffer_records`, which has no member yet. */
void json_arrays_begin(struct json_arrays *arrays, struct buffer *file, const char *scratch_folder,
                       json_speller *spell);

/* Returns true if it has kept the record, to be spelled later. */
static inline bool json_arrays_defer(struct json_arrays *arrays, unsigned which, const struct record *record)
{
    if (arrays->arrays[which].waiting)
        runs_add(arrays->arrays[which].waiting, record);
    return arrays->arrays[which].waiting;
}

/* Where to write the array's next item. */
static inline struct buffer *json_arrays_item(struct json_arrays *arrays, unsigned which)
{
    struct json_array *array = &arrays->arrays[which];
    if (array->has_items)
        buffer_put_char(array->out, ',');
    array->has_items = true;
    return array->out;
}

/* Moves large arrays out of memory, and reports a failed write. Call it after each batch. */
bool json_arrays_settle(struct json_arrays *arrays, struct error *err);

/* Writes all members of `buffer_records`, or what is left of them. */
bool json_arrays_put_records(struct json_arrays *arrays, struct error *err);

/* Writes one of the other arrays, with its brackets. */
bool json_arrays_put(struct json_arrays *arrays, unsigned which, struct error *err);

void json_arrays_free(struct json_arrays *arrays);
