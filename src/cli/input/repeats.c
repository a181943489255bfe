#include "cli/input/repeats.h"

#include "base/array.h"
#include "base/log.h"

#include <inttypes.h>

/* Excerpts have clock tables of their own, which give one moment slightly different times. */
enum { SLACK_NS = 10000 };

/* Of two copies of a process, that in the richer format is read, or else that in the larger file: the other may be a
 * window cut from it. */
static int compare_processes(const void *left, const void *right)
{
    const struct chosen_process *a = left, *b = right;
    int order = strcmp(a->key.guid, b->key.guid);
    if (!order && a->file->format != b->file->format)
        return a->file->format < b->file->format ? -1 : 1;
    if (!order && a->file->size != b->file->size)
        return a->file->size > b->file->size ? -1 : 1;
    return order ? order : (a->file > b->file) - (a->file < b->file);
}

static void drop_copies(struct inputs *inputs)
{
    arrsort(inputs->processes, compare_processes);
    size_t kept = 0, repeats = 0;
    for (size_t i = 0; i < arrlenu(inputs->processes); i++) {
        struct chosen_process process = inputs->processes[i];
        const struct chosen_process *last = kept ? &inputs->processes[kept - 1] : NULL;
        if (!last || strcmp(last->key.guid, process.key.guid) != 0)
            inputs->processes[kept++] = process;
        else if (!repeats++)
            log_warning("%s and %s hold the same process; it is read from the first only", last->file->path,
                        process.file->path);
    }
    if (repeats > 1)
        log_warning("%zu more copies of processes are skipped likewise", repeats - 1);
    arrsetlen(inputs->processes, kept);
}

static int compare_origins(const struct process_key *a, const struct process_key *b)
{
    return a->pid != b->pid ? (a->pid < b->pid ? -1 : 1) : guid_compare_origins(a->guid, b->guid);
}

/* The excerpts of a process follow each other, the one that ends last first. */
static int compare_excerpts(const void *left, const void *right)
{
    const struct process_key *a = &((const struct chosen_process *)left)->key;
    const struct process_key *b = &((const struct chosen_process *)right)->key;
    int order = compare_origins(a, b);
    if (!order && a->end_ns != b->end_ns)
        return a->end_ns > b->end_ns ? -1 : 1;
    return order ? order : compare_processes(left, right);
}

static bool covers(const struct process_key *a, const struct process_key *b)
{
    return a->start_ns <= b->start_ns + SLACK_NS && a->end_ns + SLACK_NS >= b->end_ns;
}

static bool drop_covered(struct inputs *inputs, struct error *err)
{
    arrsort(inputs->processes, compare_excerpts);
    size_t kept = 0, skipped = 0;
    struct chosen_process example[2];
    for (size_t i = 0; i < arrlenu(inputs->processes); i++) {
        struct chosen_process process = inputs->processes[i], *last = kept ? &inputs->processes[kept - 1] : NULL;
        if (!last || process.key.end_ns <= last->key.start_ns || compare_origins(&last->key, &process.key) != 0) {
            inputs->processes[kept++] = process;
            continue;
        }
        /* A capture that the process's death ended is as late as the run's own file. */
        if (!covers(&last->key, &process.key)) {
            process = *last;
            *last = inputs->processes[i];
        }
        if (!covers(&last->key, &process.key))
            return error_set(err,
                             "%s and %s share some events of process %" PRIu64 "; name only one of these snapshots",
                             last->file->path, process.file->path, process.key.pid);
        if (!skipped++)
            example[0] = process, example[1] = *last;
    }
    if (skipped)
        log_notice("process %" PRIu64 " of %s is skipped: %s holds its events too", example[0].key.pid,
                   example[0].file->path, example[1].file->path);
    if (skipped > 1)
        log_notice("%zu more %s skipped likewise", skipped - 1, skipped == 2 ? "is" : "are");
    arrsetlen(inputs->processes, kept);
    return true;
}

/* For those that drop_covered() has left in its order. */
static void warn_of_timeless(const struct inputs *inputs)
{
    for (size_t i = 1; i < arrlenu(inputs->processes); i++) {
        const struct chosen_process *a = &inputs->processes[i - 1], *b = &inputs->processes[i];
        if (b->key.pid && !b->key.end_ns && compare_origins(&a->key, &b->key) == 0) {
            log_warning("%s and %s both hold process %" PRIu64 "; if they overlap in time, events count twice",
                        a->file->path, b->file->path, b->key.pid);
            return;
        }
    }
}

bool repeats_drop(struct inputs *inputs, struct error *err)
{
    drop_copies(inputs);
    if (!drop_covered(inputs, err))
        return false;
    warn_of_timeless(inputs);
    arrsort(inputs->processes, compare_processes);
    return true;
}
