#include "formats/json/arrays.h"

#include "base/scratch.h"

enum { MEMORY_LIMIT = 1 << 20, BATCH_SIZE = 64 << 10 };

static const char *const record_keys[DOMAIN_COUNT] = {
    [DOMAIN_KERNEL] = "kernel_dispatch",
    [DOMAIN_COPY] = "memory_copy",
    [DOMAIN_GRAPH] = "hip_graph",
};

void json_arrays_begin(struct json_arrays *arrays, struct buffer *file, const char *scratch_folder, json_speller *spell)
{
    *arrays = (struct json_arrays){.spell = spell, .file = file, .scratch_folder = scratch_folder};
    for (struct json_array *array = arrays->arrays; array < arrays->arrays + ARRAY_COUNT; array++)
        array->out = &array->own;
}

static void put_record_key(struct buffer *file, unsigned domain)
{
    buffer_printf(file, "\"%s\":", record_keys[domain] ? record_keys[domain] : domain_names[domain].stem);
}

static bool move_out_of_memory(struct json_arrays *arrays, unsigned which, struct error *err)
{
    struct json_array *array = &arrays->arrays[which];
    struct buffer held = array->own;
    if (which < DOMAIN_COUNT && !arrays->one_is_in_file) {
        arrays->one_is_in_file = true;
        array->own = (struct buffer){0};
        array->out = arrays->file;
        put_record_key(arrays->file, which);
        buffer_put_char(arrays->file, '[');
    } else if (which <= ARRAY_MESSAGES) {
        array->waiting = runs_open(arrays->scratch_folder, err);
        return array->waiting;
    } else if (!scratch_open(&array->own, arrays->scratch_folder, err)) {
        return false;
    }
    buffer_put(array->out, held.data, held.length);
    buffer_free(&held);
    return true;
}

bool json_arrays_settle(struct json_arrays *arrays, struct error *err)
{
    for (unsigned which = 0; which < ARRAY_COUNT; which++) {
        struct buffer *out = arrays->arrays[which].out;
        if (out->write_errno)
            return out == arrays->file ? buffer_close(out, err) : scratch_flush(out, err);
        if (!out->label && !arrays->arrays[which].waiting && out->length > MEMORY_LIMIT &&
            !move_out_of_memory(arrays, which, err))
            return false;
    }
    return true;
}

static bool spell_waiting(struct json_arrays *arrays, unsigned which, struct error *err)
{
    struct json_array *array = &arrays->arrays[which];
    struct buffer batch = {0};
    array->out = arrays->file;
    bool ok = runs_end_run(array->waiting, err) && runs_start_merge(array->waiting, err);
    while (ok && (ok = runs_read(array->waiting, &batch, BATCH_SIZE, err)) && batch.length) {
        arrays->spell(arrays, which, batch_take(&batch));
        ok = json_arrays_settle(arrays, err);
    }
    buffer_free(&batch);
    runs_close(array->waiting);
    array->waiting = NULL;
    return ok;
}

bool json_arrays_put(struct json_arrays *arrays, unsigned which, struct error *err)
{
    struct buffer *own = &arrays->arrays[which].own;
    if (own->write_errno)
        return scratch_flush(own, err);
    buffer_put_char(arrays->file, '[');
    if (!scratch_copy(own, arrays->file, err) || (arrays->arrays[which].waiting && !spell_waiting(arrays, which, err)))
        return false;
    buffer_put_char(arrays->file, ']');
    buffer_free(own);
    return true;
}

bool json_arrays_put_records(struct json_arrays *arrays, struct error *err)
{
    buffer_put_text(arrays->file, arrays->one_is_in_file ? "]," : "");
    for (unsigned domain = 0; domain < DOMAIN_COUNT; domain++) {
        if (arrays->arrays[domain].out == arrays->file)
            continue;
        put_record_key(arrays->file, domain);
        if (!json_arrays_put(arrays, domain, err))
            return false;
        buffer_put_char(arrays->file, ',');
    }
    buffer_put_text(arrays->file, "\"pc_sample_host_trap\":[],\"pc_sample_stochastic\":[]");
    return true;
}

void json_arrays_free(struct json_arrays *arrays)
{
    for (unsigned which = 0; which < ARRAY_COUNT; which++) {
        buffer_free(&arrays->arrays[which].own);
        runs_close(arrays->arrays[which].waiting);
    }
}
