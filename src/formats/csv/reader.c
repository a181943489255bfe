#include "formats/csv/reader.h"

#include "base/array.h"
#include "base/files.h"
#include "formats/csv/reading.h"
#include "formats/csv/row_groups.h"

#include <inttypes.h>
#include <unistd.h>

/* Agents are numbered by comparing them all. */
enum { MOST_AGENTS = 4096 };

bool csv_recognise_companion(const char *path, const char *head, size_t size)
{
    (void)path;
    struct text_span line = csv_find_headings(head, size);
    return csv_mentions(line, "Agent_Type") || csv_mentions(line, "TotalDurationNs") ||
           csv_mentions(line, "Sample_Timestamp");
}

bool csv_recognise(const char *path, const char *head, size_t size)
{
    struct text_span line = csv_find_headings(head, size);
    bool has_id =
        csv_mentions(line, "Correlation_Id") || csv_mentions(line, "Agent_Id") || csv_mentions(line, "Function");
    return has_id && !csv_recognise_companion(path, head, size);
}

/* Where the last mention of `stem` and `ending` in `name` starts, if that is after `best`. */
static const char *later_start(const char *name, const char *stem, const char *ending, const char *best)
{
    char *wanted = xasprintf("%s%s", stem, ending);
    for (const char *found = name; (found = strstr(found, wanted)); found++)
        if ((found == name || found[-1] == '_') && (!best || found > best))
            best = found;
    free(wanted);
    return best;
}

char *csv_name_run(const char *path)
{
    const char *name = path_base_name(path), *start = later_start(name, "counter_collection", ".csv", NULL);
    start = later_start(name, "counter_collection", "_trace.csv", later_start(name, "regions", "_trace.csv", start));
    for (size_t i = 0; i < DOMAIN_COUNT; i++)
        start = later_start(name, domain_names[i].stem, "_trace.csv", start);
    return start ? xstrndup(path, (size_t)(start - path)) : NULL;
}

struct part {
    struct csv_file_reading file;
    bool has_row;    /* the scanner's row is yet to be read */
    bool is_grouped; /* its rows now come from `groups` */
    struct row_groups groups;
};

struct run {
    struct part *parts; /* array, in order of kind */
    char *agents_path;
    bool has_guids;
    struct string_pool guids; /* their ids number the groups */
};

static void close_part(struct part *part)
{
    csv_scanner_close(&part->file.scanner);
    arrfree(part->file.number_fields);
    row_groups_free(&part->groups);
}

static bool advance(struct part *part, struct error *err)
{
    struct csv_scanner *scanner = &part->file.scanner;
    enum csv_step step =
        part->is_grouped ? row_groups_next(&part->groups, scanner, err) : csv_scanner_next(scanner, err);
    part->has_row = step == CSV_ROW;
    return step != CSV_FAILED;
}

static bool open_part(struct part *part, const char *path, bool shows_progress, struct error *err)
{
    *part = (struct part){.file.path = path};
    return (csv_scanner_open(&part->file.scanner, path, shows_progress, err) && csv_map_columns(&part->file, err) &&
            advance(part, err)) ||
           error_wrap(err, "%s", path);
}

static char *find_agents(const char *path)
{
    static const char *const endings[] = {"", ".gz", ".zst"};
    char *prefix = csv_name_run(path), *found = NULL;
    for (size_t i = 0; prefix && !found && i < COUNT_OF(endings); i++) {
        found = xasprintf("%sagent_info.csv%s", prefix, endings[i]);
        if (access(found, F_OK) != 0) {
            free(found);
            found = NULL;
        }
    }
    free(prefix);
    return found;
}

static int compare_parts(const void *first, const void *second)
{
    const struct csv_file_reading *a = first, *b = second;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->path, b->path);
}

static bool has_guids(const struct part *part)
{
    return part->file.columns[FIELD_GUID] >= 0;
}

/* A file that lies there both packed and not. */
static bool is_repeated(char *const *paths, size_t index)
{
    for (size_t i = 0; i < arrlenu(paths); i++) {
        size_t length = strlen(paths[i]);
        if (strncmp(paths[index], paths[i], length) == 0 &&
            (strcmp(paths[index] + length, ".gz") == 0 || strcmp(paths[index] + length, ".zst") == 0))
            return true;
    }
    return false;
}

static bool open_run(struct run *run, char *const *paths, bool shows_progress, struct error *err)
{
    *run = (struct run){.agents_path = find_agents(paths[0])};
    string_pool_init(&run->guids);
    for (size_t i = 0; i < arrlenu(paths); i++) {
        if (is_repeated(paths, i))
            continue;
        if (!open_part(arraddnptr(run->parts, 1), paths[i], shows_progress, err))
            return false;
        run->has_guids = has_guids(run->parts);
        if (has_guids(&arrlast(run->parts)) != run->has_guids)
            return error_set(err, "%s: only one of it and %s has a column Guid; they are not of one run", paths[i],
                             run->parts->file.path);
    }
    if (run->agents_path && !open_part(arraddnptr(run->parts, 1), run->agents_path, false, err))
        return false;
    arrsort(run->parts, compare_parts);
    return true;
}

static void close_run(struct run *run)
{
    for (size_t i = 0; i < arrlenu(run->parts); i++)
        close_part(&run->parts[i]);
    arrfree(run->parts);
    free(run->agents_path);
    string_pool_free(&run->guids);
}

static struct text_span guid_cell(const struct part *part)
{
    return part->file.scanner.cells[part->file.columns[FIELD_GUID]];
}

static string_id find_guid(struct run *run, const struct part *part)
{
    return string_pool_add(&run->guids, guid_cell(part).text, guid_cell(part).length);
}

static int compare_guid(const struct part *part, const char *guid)
{
    struct text_span cell = guid_cell(part);
    int order = strncmp(cell.text, guid, cell.length);
    return order ? order : -(cell.length < strlen(guid));
}

/* The distinct guids of a run, in order. */
struct census {
    struct process_key *keys; /* array */
    bool is_sorted;           /* each file's rows are in order of guid */
};

static bool count_part(struct census *census, struct run *run, struct part *part, struct error *err)
{
    for (const char *last = NULL; part->has_row;) {
        int order = last ? compare_guid(part, last) : 1;
        if (order) {
            census->is_sorted &= order > 0;
            uint32_t known = run->guids.strings.count;
            string_id id = find_guid(run, part);
            last = string_pool_get(&run->guids, id)->text;
            if (!guid_is_sound(last))
                return error_set(err, "row %" PRIu64 ": its Guid is malformed", part->file.scanner.line);
            if (id == known) {
                arrput(census->keys, ((struct process_key){.rank = NO_RANK}));
                memcpy(arrlast(census->keys).guid, last, strlen(last));
            }
        }
        if (!advance(part, err))
            return false;
    }
    return true;
}

/* The direct layout is one process, known by the bytes of its files and ordered by the pid or rank in their names. */
static bool make_key(const struct run *run, char *const *paths, struct process_key **keys, struct error *err)
{
    uint64_t identity = 0, hash;
    for (size_t i = 0; i < arrlenu(run->parts); i++) {
        if (!importer_hash_file(run->parts[i].file.path, &hash, err))
            return error_wrap(err, "%s", run->parts[i].file.path);
        identity += hash;
    }
    const char *name = path_base_name(paths[0]);
    struct process_key key = {.rank = NO_RANK};
    guid_make_of_hash(key.guid, (uint32_t)strtoul(name + strcspn(name, "0123456789"), NULL, 10), identity);
    arrput(*keys, key);
    return true;
}

static bool list_run(char *const *paths, struct process_key **keys, bool *is_sorted, struct error *err)
{
    struct run run;
    struct census census = {.is_sorted = true};
    bool ok = open_run(&run, paths, false, err) && (run.has_guids || make_key(&run, paths, &census.keys, err));
    for (size_t i = 0; ok && run.has_guids && i < arrlenu(run.parts); i++)
        if (has_guids(&run.parts[i]))
            ok = count_part(&census, &run, &run.parts[i], err) || error_wrap(err, "%s", run.parts[i].file.path);
    arrsort(census.keys, process_key_compare);
    for (size_t i = 0; i < arrlenu(census.keys); i++)
        arrput(*keys, census.keys[i]);
    *is_sorted = census.is_sorted;
    arrfree(census.keys);
    close_run(&run);
    return ok;
}

bool csv_list(char *const *paths, struct process_key **keys, struct error *err)
{
    bool is_sorted;
    return list_run(paths, keys, &is_sorted, err);
}

static bool group_rows(struct run *run, struct part *part, const struct feed *feed, struct error *err)
{
    while (part->has_row) {
        string_id id = find_guid(run, part);
        if ((feed->bookmark || feed_wants(feed, string_pool_get(&run->guids, id)->text)) &&
            !row_groups_add(&part->groups, id, &part->file.scanner, err))
            return false;
        if (!advance(part, err))
            return false;
    }
    part->is_grouped = true;
    return true;
}

/* Where the processes' rows are mixed, goes to the first row of one. A list of agents without guids is everyone's. */
static bool turn_to_process(struct run *run, const char *guid, const struct feed *feed, struct error *err)
{
    for_each_in (part, run->parts) {
        const char *path = part->file.path;
        if (!has_guids(part)) {
            close_part(part);
            if (!open_part(part, path, false, err))
                return false;
        } else if ((!part->is_grouped && !group_rows(run, part, feed, err)) ||
                   !row_groups_choose(&part->groups, string_pool_add_text(&run->guids, guid), err) ||
                   !advance(part, err)) {
            return error_wrap(err, "%s", path);
        }
    }
    return true;
}

/* Stops at the first row of a later process. */
static bool read_part(struct csv_reading *reading, struct part *part, const char *guid, struct error *err)
{
    while (part->has_row && !importer_failed(&reading->importer)) {
        int order = guid && has_guids(part) ? compare_guid(part, guid) : 0;
        if (order > 0)
            break;
        if ((!order && !csv_read_row(reading, &part->file, err)) || !advance(part, err))
            return false;
        if (reading->importer.process->agents.count > MOST_AGENTS)
            return error_set(err, "a process has over %d agents", MOST_AGENTS);
    }
    return csv_check_times(&part->file, err);
}

static bool read_process(struct run *run, const char *path, const char *guid, struct feed *feed, struct error *err)
{
    struct csv_reading reading = {0};
    importer_begin(&reading.importer, feed, path, guid);
    reading.importer.keeps_ids = true;
    for (size_t i = 0; i < arrlenu(run->parts); i++)
        reading.has_scratch_file |= run->parts[i].file.kind == CSV_SCRATCH;
    bool ok = true;
    for (struct part *part = run->parts; ok && part < run->parts + arrlenu(run->parts); part++)
        ok = read_part(&reading, part, run->has_guids ? guid : NULL, err) || error_wrap(err, "%s", part->file.path);
    csv_number_agents(&reading);
    ok = importer_finish(&reading.importer, ok, err) || (ok && error_wrap(err, "%s", path));
    struct map *maps[] = {&reading.agents, &reading.counters, &reading.categories, &reading.scratch_sizes,
                          &reading.scratch_ids};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    return ok;
}

struct place {
    struct run run;
    struct process_key *keys; /* array */
    size_t next;              /* the first that is yet to be read or passed over */
    bool is_sorted;
};

static void close_place(void *context)
{
    struct place *place = context;
    close_run(&place->run);
    arrfree(place->keys);
    free(place);
}

bool csv_read(char *const *paths, struct feed *feed, struct error *err)
{
    struct place *place = feed_take_place(feed);
    bool ok = true;
    if (!place) {
        place = xcalloc(1, sizeof *place);
        ok = list_run(paths, &place->keys, &place->is_sorted, err) && open_run(&place->run, paths, true, err);
    }
    for (; ok && place->next < arrlenu(place->keys); place->next++) {
        const char *guid = place->keys[place->next].guid;
        if (feed_compare_to_last_wanted(feed, guid) > 0)
            break;
        if (feed_wants(feed, guid))
            ok = (place->is_sorted || turn_to_process(&place->run, guid, feed, err)) &&
                 read_process(&place->run, paths[0], guid, feed, err);
    }
    /* A list of agents without guids would be used up. */
    bool can_go_on = ok && (!place->is_sorted || has_guids(place->run.parts));
    if (!can_go_on || !feed_leave_place(feed, place, close_place))
        close_place(place);
    return ok;
}
