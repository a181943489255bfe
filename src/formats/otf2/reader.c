#include "formats/otf2/reader.h"

#include "base/log.h"
#include "formats/otf2/intact.h"
#include "formats/otf2/reading.h"
#include "model/vocabulary.h"

#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <unistd.h>

/* For each location that it opens, libotf2 searches all that the handle has seen. So it is replaced now and then. */
enum { LOCATIONS_PER_HANDLE = 1024 };

#define ANCHOR_ENDING ".otf2"

struct input {
    const char *path;
    char *stem; /* the path without its ending */
    OTF2_Reader *handle;
    size_t location_count; /* of the handle */
    struct catalogue catalogue;
    bool has_local_definitions;
    OTF2_EvtReaderCallbacks *callbacks;
};

bool otf2_recognise(const char *path, const char *head, size_t size)
{
    (void)path;
    return size >= 7 && memcmp(head + 2, "OTF2", 5) == 0;
}

static void close_handle(struct input *input)
{
    struct error ignored;
    if (input->handle)
        otf2_check(OTF2_Reader_Close(input->handle), &ignored);
    input->handle = NULL;
    input->location_count = 0;
}

static bool open_handle(struct input *input, struct error *err)
{
    close_handle(input);
    input->handle = OTF2_Reader_Open(input->path);
    if (!otf2_check_handle(input->handle, err))
        return error_wrap(err, "libotf2 cannot open it");
    OTF2_FileSubstrate substrate = OTF2_SUBSTRATE_POSIX;
    OTF2_Reader_GetFileSubstrate(input->handle, &substrate);
    if (substrate != OTF2_SUBSTRATE_POSIX)
        return error_set(err, "its events are not in plain files (it was written with SIONlib, or without any)");
    return otf2_check(OTF2_Reader_SetSerialCollectiveCallbacks(input->handle), err);
}

/* The caller frees it. */
static char *location_path(const struct input *input, const struct listed_location *location, const char *ending)
{
    return xasprintf("%s/%" PRIu64 ".%s", input->stem, location->id, ending);
}

static bool has_file(const struct input *input, const struct listed_location *location, const char *ending)
{
    char *path = location_path(input, location, ending);
    bool exists = access(path, F_OK) == 0 || errno != ENOENT;
    free(path);
    return exists;
}

/* In a damaged file libotf2 may go round the last chunk for ever. Every record takes at least a byte, so the file's
 * size bounds how many are asked for, here and below. */
static bool load_catalogue(struct input *input, struct string_pool *strings, uint64_t file_size, struct error *err)
{
    uint64_t stated = 0;
    OTF2_Reader_GetNumberOfGlobalDefinitions(input->handle, &stated);
    return stated <= file_size
               ? catalogue_load(&input->catalogue, strings, input->handle, err)
               : error_set(err, "it is too small for the %" PRIu64 " definitions that it should hold", stated);
}

static bool input_open(struct input *input, const char *path, struct string_pool *strings, struct error *err)
{
    *input = (struct input){.path = path};
    size_t length = strlen(path) - MIN(strlen(path), strlen(ANCHOR_ENDING));
    if (strcmp(path + length, ANCHOR_ENDING) != 0)
        return error_set(err, "an OTF2 archive opens only under the name NAME" ANCHOR_ENDING);
    input->stem = xstrndup(path, length);
    otf2_capture_errors();
    char *definitions = xasprintf("%s.def", input->stem);
    uint64_t size = 0;
    bool ok = intact_check_anchor(path, err) && open_handle(input, err) &&
              intact_check_file(input->handle, definitions, &size, err) &&
              (load_catalogue(input, strings, size, err) || error_wrap(err, "%s", definitions));
    free(definitions);

    /* A writer may do without local definitions, but then for all locations. */
    const struct catalogue *catalogue = &input->catalogue;
    input->has_local_definitions = catalogue->is_wefts || catalogue->is_scoreps;
    for (size_t i = 0; ok && !input->has_local_definitions && i < arrlenu(catalogue->locations); i++)
        input->has_local_definitions = has_file(input, &catalogue->locations[i], "def");
    return ok;
}

static void input_close(struct input *input)
{
    close_handle(input);
    catalogue_free(&input->catalogue);
    free(input->stem);
}

static bool has_events(const struct input *input, const struct listed_location *location)
{
    return location->event_count || has_file(input, location, "evt");
}

struct file_sizes {
    uint64_t events, definitions;
};

static bool check_location(const struct input *input, const struct listed_location *location, struct file_sizes *sizes,
                           struct error *err)
{
    char *events = location_path(input, location, "evt"), *definitions = location_path(input, location, "def");
    bool ok =
        !has_events(input, location) ||
        (intact_check_file(input->handle, events, &sizes->events, err) &&
         (!input->has_local_definitions || intact_check_file(input->handle, definitions, &sizes->definitions, err)));
    free(events);
    free(definitions);
    return ok;
}

bool otf2_list(const char *path, struct process_key **keys, struct error *err)
{
    struct input input;
    struct string_pool strings;
    string_pool_init(&strings);
    bool ok = input_open(&input, path, &strings, err);
    for (size_t i = 0; ok && i < arrlenu(input.catalogue.processes); i++) {
        struct listed_process *process = &input.catalogue.processes[i];
        struct file_sizes sizes = {0};
        for (size_t k = 0; ok && k < arrlenu(process->locations); k++)
            ok = check_location(&input, &input.catalogue.locations[process->locations[k]], &sizes, err);
        process->key.size = sizes.events + sizes.definitions;
        arrput(*keys, process->key);
    }
    input_close(&input);
    string_pool_free(&strings);
    return ok;
}

uint64_t reading_scale_time(struct reading *reading, uint64_t ticks)
{
    unsigned __int128 time_ns = (unsigned __int128)ticks * 1000000000 / reading->catalogue->ticks_per_second;
    if (ticks <= INT64_MAX && time_ns <= INT64_MAX)
        return (uint64_t)time_ns;
    if (!reading->failed)
        error_set(&reading->failure, "the time %" PRIu64 " is too large, or its clock offset took it below zero",
                  ticks);
    reading->failed = true;
    return 0;
}

/* Once libotf2 has seen these, it applies the location's clock offsets and mappings to its events. */
static bool read_local_definitions(struct input *input, OTF2_LocationRef location, uint64_t file_size,
                                   struct error *err)
{
    uint64_t count = 0;
    OTF2_DefReader *reader = OTF2_Reader_GetDefReader(input->handle, location);
    if (!otf2_check_handle(reader, err))
        return false;
    OTF2_ErrorCode code = OTF2_Reader_ReadLocalDefinitions(input->handle, reader, file_size, &count);
    if (!otf2_check(code, err))
        return code == OTF2_ERROR_INTEGRITY_FAULT &&
               error_set(err, "its clock offsets are out of order, or it is damaged");
    return otf2_check(OTF2_Reader_CloseDefReader(input->handle, reader), err) &&
           (count < file_size || error_set(err, "the file is damaged: it has no end"));
}

static bool announce_process(struct reading *reading, struct error *err)
{
    return reading->feed->process || feed_begin_process(reading->feed, reading->process, err);
}

static bool read_some_events(struct input *input, struct reading *reading, OTF2_EvtReader *reader, uint64_t wanted,
                             uint64_t *total, struct error *err)
{
    uint64_t count = 0;
    bool ok = otf2_check(OTF2_Reader_ReadLocalEvents(input->handle, reader, wanted, &count), err);
    *total += count;
    if (reading->failed)
        *err = reading->failure;
    return ok;
}

/* A process's first event may name its program. */
static bool read_events(struct input *input, struct reading *reading, uint64_t file_size, struct error *err)
{
    const struct listed_location *location = reading->location;
    OTF2_EvtReader *reader = OTF2_Reader_GetEvtReader(input->handle, location->id);
    uint64_t count = 0;
    bool ok = otf2_check_handle(reader, err) &&
              otf2_check(OTF2_Reader_RegisterEvtCallbacks(input->handle, reader, input->callbacks, reading), err) &&
              read_some_events(input, reading, reader, 1, &count, err) && announce_process(reading, err) &&
              (!count || read_some_events(input, reading, reader, file_size, &count, err)) &&
              otf2_check(OTF2_Reader_CloseEvtReader(input->handle, reader), err);
    bool counts_truly = input->catalogue.is_wefts || input->catalogue.is_scoreps;
    if (ok && (count > file_size || (counts_truly && count != location->event_count)))
        return error_set(err, "the file is damaged: it should hold %" PRIu64 " events", location->event_count);
    return ok;
}

static bool name_file(const struct input *input, const struct listed_location *location, const char *ending,
                      struct error *err)
{
    char *path = location_path(input, location, ending);
    error_wrap(err, "%s", path);
    free(path);
    return false;
}

static bool select_location(struct input *input, OTF2_LocationRef location, struct error *err)
{
    if (input->location_count == LOCATIONS_PER_HANDLE && !open_handle(input, err))
        return false;
    return otf2_check(OTF2_Reader_SelectLocation(input->handle, location), err) &&
           (input->location_count++ || (otf2_check(OTF2_Reader_OpenDefFiles(input->handle), err) &&
                                        otf2_check(OTF2_Reader_OpenEvtFiles(input->handle), err)));
}

static bool read_location(struct input *input, struct reading *reading, const struct listed_location *location,
                          struct error *err)
{
    enum { EMPTY_FILE_SIZE = 20 };
    struct file_sizes sizes = {0};
    if (!has_events(input, location))
        return true;
    reading->location = location;
    reading->place = places_find(reading, location);
    reading->is_in_collective = false;
    bool ok = check_location(input, location, &sizes, err) && select_location(input, location->id, err) &&
              (!input->has_local_definitions || sizes.definitions == EMPTY_FILE_SIZE ||
               read_local_definitions(input, location->id, sizes.definitions, err) ||
               name_file(input, location, "def", err)) &&
              (read_events(input, reading, sizes.events, err) || name_file(input, location, "evt", err));
    if (ok) {
        regions_end_location(reading);
        others_end_location(reading);
    }
    progress_advance(sizes.events + sizes.definitions);
    return ok;
}

/* Threads go first, since the work of streams counts as the first thread's. */
static bool read_process(struct input *input, struct reading *reading, const struct listed_process *listed,
                         struct error *err)
{
    places_begin_process(reading, listed, input->path);
    bool ok = true;
    for (int takes_threads = 1; takes_threads >= 0; takes_threads--) {
        for (size_t i = 0; ok && i < arrlenu(listed->locations); i++) {
            const struct listed_location *location = &input->catalogue.locations[listed->locations[i]];
            if ((location->type == OTF2_LOCATION_TYPE_CPU_THREAD) == takes_threads)
                ok = read_location(input, reading, location, err);
        }
    }
    ok = ok && announce_process(reading, err);
    if (ok)
        regions_end_process(reading);
    reading->failed |= !ok;
    traffic_end_process(reading);
    others_end_process(reading);
    places_end_process(reading);
    if (ok && reading->failed)
        *err = reading->failure;
    /* If it was the sink that interrupted libotf2, the feed knows why. */
    return (!reading->failed || reading->feed->failed) && feed_end_process(reading->feed, err);
}

/* libotf2 allocates and clears a chunk for each location. Left alone, malloc would give the pages back each time. */
static void keep_chunks_mapped(const struct input *input)
{
    enum { MANY_LOCATIONS = 32, LARGEST_CHUNK = 16 << 20, SLACK = 4 << 20 };
    uint64_t of_events = 0, of_definitions = 0;
    if (arrlenu(input->catalogue.locations) < MANY_LOCATIONS)
        return;
    OTF2_Reader_GetChunkSize(input->handle, &of_events, &of_definitions);
    int threshold = (int)MIN(MAX(of_events, of_definitions), LARGEST_CHUNK) + SLACK;
    mallopt(M_MMAP_THRESHOLD, threshold);
    mallopt(M_TRIM_THRESHOLD, 2 * threshold);
}

bool otf2_read(const char *path, struct feed *feed, struct error *err)
{
    struct input input;
    bool ok = input_open(&input, path, &feed->trace->strings, err);
    struct reading reading = {.catalogue = &input.catalogue,
                              .feed = feed,
                              .trace = feed->trace,
                              .range_operation = trace_intern(feed->trace, OPERATION_PUSHED_RANGE)};
    if (ok)
        keep_chunks_mapped(&input);
    input.callbacks = OTF2_EvtReaderCallbacks_New();
    regions_set_callbacks(input.callbacks);
    others_set_callbacks(input.callbacks);
    traffic_set_callbacks(input.callbacks);
    for (size_t i = 0; ok && i < arrlenu(input.catalogue.processes); i++)
        if (feed_wants(feed, input.catalogue.processes[i].key.guid))
            ok = read_process(&input, &reading, &input.catalogue.processes[i], err);
    OTF2_EvtReaderCallbacks_Delete(input.callbacks);
    map_free(&reading.category_by_text);
    map_free(&reading.site_by_text);
    map_free(&reading.counters_by_member);
    arrfree(reading.left_open);
    arrfree(reading.frames);
    arrfree(reading.steps);
    arrfree(reading.transfers);
    input_close(&input);
    return ok;
}
