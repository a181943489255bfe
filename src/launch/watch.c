#include "launch/watch.h"

#include "base/array.h"
#include "base/files.h"
#include "base/log.h"
#include "base/map.h"
#include "launch/excerpt.h"
#include "launch/grower.h"
#include "launch/live_files.h"
#include "launch/mirror.h"
#include "launch/store_layout.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    FIRST_INTERVAL_MS = 2,
    LONGEST_INTERVAL_MS = 1000,
    HURRIED_INTERVAL_MS = 200,
    COPY_INTERVAL_MS = 2000,
    COPY_BYTES = 4 << 20, /* a file that has grown by this much is copied without waiting for the others */
    MOST_SAMPLES = 4096,  /* in the clock table of a run that may go on for ever */
};

/* What is known of one process file. */
struct image {
    struct mirror mirror;
    uint64_t claimed; /* 0 until it has a header */
    bool has_events, is_ring;
    bool ended;   /* its process is gone */
    bool settled; /* and the kept folder has all of it */
};

/* Over all the images of a pid. 0 is a process that has ended without recording anything. */
enum { PROCESS_MAY_MATTER = 1, PROCESS_MATTERS };

struct watch {
    const struct store *store;
    pid_t program;
    bool is_keeper; /* so this host's clock and pids are the run's */
    uint64_t pid_namespace;
    int clock_file, wake_up;
    struct panel panel;
    struct grower *grower;
    pthread_t thread;
    bool has_thread;
    atomic_bool hurried, stopping;

    pthread_mutex_t lock; /* for the rest, and for a whole round */
    struct map images;    /* by image_key() */
    uint64_t last_copy_ns;
    bool warned, has_news;
};

/* One look at every file. */
struct round {
    bool copies_all, is_urgent, failed;
    struct error *err;
};

/* The two numbers in a process file's name, or 0 for any other name. */
static uint64_t image_key(const char *name)
{
    char *end;
    unsigned long pid = strtoul(name, &end, 10), number = *end == '-' ? strtoul(end + 1, &end, 10) : 0;
    return strcmp(end, SPOOL_PROCESS_SUFFIX) == 0 ? map_key_pair((uint32_t)pid, (uint32_t)number) : 0;
}

static void image_free(struct image *image)
{
    if (image)
        mirror_free(&image->mirror);
    free(image);
}

static void forget_images(struct map *images)
{
    for (size_t i = 0; i < images->capacity; i++)
        image_free(map_as_pointer(images->entries[i].value));
    map_free(images);
}

/* Drops every other sample of the older half, so the further back a time lies, the fewer there are. */
static void thin_clock_table(struct watch *watch)
{
    struct spool_clock_sample *samples = xcalloc(MOST_SAMPLES, sizeof *samples);
    size_t count = 0;
    bool ok =
        file_read_at(watch->clock_file, samples, MOST_SAMPLES * sizeof *samples, 0) == MOST_SAMPLES * sizeof *samples;
    for (size_t i = 0; i < MOST_SAMPLES; i += i < MOST_SAMPLES / 2 ? 2 : 1)
        samples[count++] = samples[i];
    const char *folder = watch->store->live;
    if (ok && store_replace_file(folder, SPOOL_CLOCK_FILE, samples, count * sizeof *samples, &(struct error){0})) {
        close(watch->clock_file);
        watch->clock_file = -1;
    }
    free(samples);
}

/* A sample that a full disk cut short is overwritten by the next. */
static void sample_clock(struct watch *watch)
{
    if (watch->clock_file < 0)
        watch->clock_file = file_open_in(watch->store->live, SPOOL_CLOCK_FILE, O_RDWR);
    struct spool_clock_sample sample = spool_sample_clock(watch->store->clock);
    off_t size = lseek(watch->clock_file, 0, SEEK_END);
    if (size >= 0 && lseek(watch->clock_file, size - size % (off_t)sizeof sample, SEEK_SET) >= 0)
        file_write_all(watch->clock_file, &sample, sizeof sample);
    if ((watch->store->is_standby || watch->store->is_ring) && size >= (MOST_SAMPLES - 1) * (off_t)sizeof sample)
        thin_clock_table(watch);
}

static void raise_alive_ticks(const struct watch *watch, int fd, struct spool_process *header, uint64_t ticks)
{
    bool shares_ticks =
        watch->store->clock == SPOOL_CLOCK_CYCLES || header->time_namespace == watch->store->time_namespace;
    if (shares_ticks && ticks > header->alive_ticks &&
        pwrite(fd, &ticks, sizeof ticks, offsetof(struct spool_process, alive_ticks)) == sizeof ticks)
        header->alive_ticks = ticks;
}

/* An unlocked file may be that of a process in the middle of an exec, or running a program that is not traced. */
static bool may_go_on(const struct watch *watch, const struct spool_process *header)
{
    return watch->is_keeper && header->pid_namespace == watch->pid_namespace &&
           (kill((pid_t)header->pid, 0) == 0 || errno == EPERM);
}

/* Notes whether the file holds events and whether it is final. */
static void examine(struct watch *watch, struct image *image, int fd)
{
    struct spool_process header;
    if (!live_file_read_header(fd, &header)) {
        /* The reader will say what is wrong with it. */
        image->settled = !watch->is_keeper && file_faults_check("", &(struct error){0});
        return;
    }
    uint64_t ticks = spool_ticks(watch->store->clock);
    bool is_gone = !may_go_on(watch, &header);
    bool is_written = spool_file_is_written(fd);
    if (!live_file_read_header(fd, &header))
        return;
    if (is_written && watch->is_keeper)
        raise_alive_ticks(watch, fd, &header, ticks);
    image->has_events = spool_holds_events(&header) && !watch->store->is_standby;
    image->is_ring = header.ring_size;
    image->ended = is_gone && !is_written;
    image->claimed = header.claimed;
}

static void examine_all(struct watch *watch, char **names, struct map *processes)
{
    struct map present = {0};
    for (size_t i = 0; i < arrlenu(names); i++) {
        uint64_t key = image_key(names[i]), pid = key >> 32;
        if (!key)
            continue;
        struct image *image = map_as_pointer(map_take(&watch->images, key));
        if (!image)
            image = xcalloc(1, sizeof *image);
        map_put(&present, key, (uintptr_t)image);
        int fd = image->settled ? -1 : file_open_in(watch->store->live, names[i], O_RDWR);
        if (fd >= 0) {
            examine(watch, image, fd);
            close(fd);
        }
        bool matters = image->has_events || (image->ended && pid == (uint64_t)watch->program);
        if (matters || !image->ended)
            map_put(processes, pid, MAX(map_get(processes, pid), matters ? PROCESS_MATTERS : PROCESS_MAY_MATTER));
    }
    forget_images(&watch->images);
    watch->images = present;
}

static bool copy_image(const struct watch *watch, struct image *image, const char *name, struct error *err)
{
    const struct store *store = watch->store;
    char *path = path_join(store->kept, name);
    file_faults_forget();
    int fd = file_open_in(store->live, name, O_RDWR);
    struct spool_process header;
    bool ok = (fd >= 0 && live_file_read_header(fd, &header)) || error_set(err, "cannot read %s/%s", store->live, name);
    if (ok && image->is_ring && watch->panel.control)
        ok = excerpt_copy_ring(fd, watch->panel.control->clock, path, err);
    else if (ok)
        ok = mirror_process(&image->mirror, fd, &header, path, err);
    if (fd >= 0)
        close(fd);
    free(path);
    return file_faults_check(store->live, err) && ok;
}

/* A ring changes all over, so it is copied only when it is final, or may be about to be lost. */
static bool is_due(const struct image *image, const struct round *round)
{
    if (image->is_ring)
        return image->ended || round->is_urgent;
    return image->ended || round->copies_all || image->claimed >= image->mirror.known_end + COPY_BYTES;
}

/* The images of one process stay or go together: even an empty one tells when the process began or ended. */
static void visit_all(struct watch *watch, struct round *round, char **names)
{
    struct map processes = {0};
    file_faults_forget();
    examine_all(watch, names, &processes);
    round->failed = !file_faults_check(watch->store->live, round->err);
    bool has_visitors = panel_has_visitors(&watch->panel);
    for (size_t i = 0; i < arrlenu(names); i++) {
        uint64_t key = image_key(names[i]), worth = map_get(&processes, key >> 32);
        struct image *image = map_as_pointer(map_get(&watch->images, key));
        if (!image || image->settled || !image->claimed || worth == PROCESS_MAY_MATTER || (!worth && has_visitors))
            continue;
        if (worth != PROCESS_MATTERS) {
            file_remove_in(watch->store->live, names[i]);
            image_free(map_as_pointer(map_take(&watch->images, key)));
        } else if (store_is_apart(watch->store) && is_due(image, round) &&
                   !copy_image(watch, image, names[i], round->err)) {
            round->failed = true;
        } else {
            image->settled = image->ended;
            watch->has_news |= image->settled && image->has_events;
        }
    }
    map_free(&processes);
}

static bool make_round(struct watch *watch, bool copies_all, bool is_last, struct error *err)
{
    const struct store *store = watch->store;
    uint64_t now_ns = spool_clock_ns(CLOCK_MONOTONIC);
    struct round round = {copies_all || now_ns - watch->last_copy_ns >= COPY_INTERVAL_MS * 1000000ULL,
                          is_last || watch->hurried, false, err};
    char **names;
    if (!store->live || !folder_list(store->live, &names, err)) {
        /* If the node's folder was wiped, the kept one has all that there is. */
        forget_images(&watch->images);
        return !store->live || (store_is_apart(store) && errno == ENOENT);
    }
    visit_all(watch, &round, names);
    array_free_strings(names);
    if (watch->is_keeper)
        sample_clock(watch);
    if (store_is_apart(store) && round.copies_all) {
        watch->last_copy_ns = now_ns;
        round.failed |= !mirror_run_files(store->live, store->kept, err);
    }
    return !round.failed;
}

static void *keep_watch(void *argument)
{
    struct watch *watch = argument;
    for (int interval_ms = FIRST_INTERVAL_MS;; interval_ms = MIN(2 * interval_ms, LONGEST_INTERVAL_MS)) {
        eventfd_t count;
        struct pollfd wake_up = {.fd = watch->wake_up, .events = POLLIN};
        if (poll(&wake_up, 1, watch->hurried ? MIN(interval_ms, HURRIED_INTERVAL_MS) : interval_ms) > 0)
            eventfd_read(watch->wake_up, &count);
        if (watch->stopping)
            return NULL;
        struct error err;
        pthread_mutex_lock(&watch->lock);
        if (!make_round(watch, watch->hurried, false, &err) && store_is_apart(watch->store) && !watch->warned) {
            log_warning("%s; the trace stays in %s meanwhile", err.text, watch->store->live);
            watch->warned = true;
        }
        pthread_mutex_unlock(&watch->lock);
    }
}

struct watch *watch_open(const struct store *store)
{
    struct watch *watch = xcalloc(1, sizeof *watch);
    watch->store = store;
    watch->clock_file = watch->wake_up = watch->panel.fd = -1;
    struct error ignored;
    if (store->live)
        panel_open(&watch->panel, store->live, &ignored);
    pthread_mutex_init(&watch->lock, NULL);
    return watch;
}

struct watch *watch_start(const struct store *store, pid_t program)
{
    struct watch *watch = watch_open(store);
    watch->is_keeper = true;
    watch->program = program;
    watch->pid_namespace = spool_own_namespace("pid");
    watch->last_copy_ns = spool_clock_ns(CLOCK_MONOTONIC);
    watch->wake_up = eventfd(0, EFD_CLOEXEC);
    watch->has_thread = watch->wake_up >= 0 && pthread_create(&watch->thread, NULL, keep_watch, watch) == 0;
    watch->grower = store->is_ring ? NULL : grower_start(store->live);
    if (!watch->has_thread)
        log_warning("cannot start a thread to watch the spool; it is only looked after when the program ends");
    return watch;
}

void watch_close(struct watch *watch)
{
    grower_stop(watch->grower);
    if (watch->has_thread) {
        watch->stopping = true;
        eventfd_write(watch->wake_up, 1);
        pthread_join(watch->thread, NULL);
    }
    if (watch->wake_up >= 0)
        close(watch->wake_up);
    if (watch->clock_file >= 0)
        close(watch->clock_file);
    panel_close(&watch->panel);
    forget_images(&watch->images);
    pthread_mutex_destroy(&watch->lock);
    free(watch);
}

void watch_note_death(const struct watch *watch, pid_t pid, uint32_t fatal_signal)
{
    uint64_t ticks = spool_ticks(watch->store->clock);
    int last = -1;
    for (unsigned number = 0;; number++) {
        char name[48];
        snprintf(name, sizeof name, "%d-%u" SPOOL_PROCESS_SUFFIX, pid, number);
        int fd = file_open_in(watch->store->live, name, O_RDWR);
        if (fd < 0)
            break;
        if (last >= 0)
            close(last);
        last = fd;
    }
    if (last < 0)
        return;
    struct spool_process header;
    if (live_file_read_header(last, &header) && header.pid_namespace == watch->pid_namespace) {
        raise_alive_ticks(watch, last, &header, ticks);
        uint16_t number = (uint16_t)fatal_signal;
        file_write_at(last, &number, sizeof number, offsetof(struct spool_process, fatal_signal));
        file_write_at(last, &(uint8_t){true}, sizeof header.has_left, offsetof(struct spool_process, has_left));
    }
    close(last);
}

void watch_hurry(struct watch *watch)
{
    if (store_is_apart(watch->store) && !atomic_exchange(&watch->hurried, true))
        eventfd_write(watch->wake_up, 1);
}

bool watch_has_news(struct watch *watch)
{
    pthread_mutex_lock(&watch->lock);
    bool has_news = watch->has_news;
    pthread_mutex_unlock(&watch->lock);
    return has_news;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

bool watch_harvest(struct watch *watch, bool is_last, struct harvest *harvest, struct error *err)
{
    *harvest = (struct harvest){.watch = watch, .folder = watch->store->kept, .is_last = is_last};
    char **names = NULL;
    pthread_mutex_lock(&watch->lock);
    bool ok = make_round(watch, true, is_last, err) && folder_list(harvest->folder, &names, err);
    watch->has_news = false;
    for (size_t i = 0; i < arrlenu(names); i++) {
        uint64_t key = image_key(names[i]);
        const struct image *image = map_as_pointer(map_get(&watch->images, key));
        /* A file that the round did not meet is either newer than it, or a copy whose original is gone. */
        if (key && (is_last || (image ? image->settled : watch->store->live != harvest->folder)))
            arrput(harvest->ripe, xstrdup(names[i]));
        else if (key)
            harvest->growing += image && image->has_events;
    }
    for (size_t i = 0; i < watch->images.capacity; i++) {
        const struct image *image = map_as_pointer(watch->images.entries[i].value);
        harvest->running += image && !image->settled;
    }
    pthread_mutex_unlock(&watch->lock);
    array_free_strings(names);
    arrsort(harvest->ripe, compare_names);
    return ok;
}

bool harvest_is_ripe(const struct harvest *harvest, const char *path)
{
    const char *name = path_base_name(path);
    return harvest->ripe && bsearch(&name, harvest->ripe, arrlenu(harvest->ripe), sizeof name, compare_names);
}

void harvest_discard(const struct harvest *harvest, char **paths)
{
    struct watch *watch = harvest->watch;
    /* Freeing a large file is slow. Held open, they all lose their names in an instant, and a kill leaves no half. */
    int *held = NULL;
    for (size_t i = 0; i < arrlenu(paths); i++)
        arrput(held, open(paths[i], O_PATH | O_CLOEXEC));
    pthread_mutex_lock(&watch->lock);
    /* The originals go first: without its copy, what is left of one would pass for a whole process. */
    for (size_t i = 0; store_is_apart(watch->store) && i < arrlenu(paths); i++)
        file_remove_in(watch->store->live, path_base_name(paths[i]));
    for (size_t i = 0; i < arrlenu(paths); i++) {
        char *receipt = xasprintf("%s" HARVEST_RECEIPT_SUFFIX, paths[i]);
        unlink(paths[i]);
        unlink(receipt);
        free(receipt);
        image_free(map_as_pointer(map_take(&watch->images, image_key(path_base_name(paths[i])))));
    }
    pthread_mutex_unlock(&watch->lock);
    for (size_t i = 0; i < arrlenu(held); i++)
        if (held[i] >= 0)
            close(held[i]);
    arrfree(held);
}

void harvest_conclude(const struct harvest *harvest)
{
    file_remove_in(harvest->folder, SETTINGS_FILE);
}

void harvest_free(struct harvest *harvest)
{
    array_free_strings(harvest->ripe);
    harvest->ripe = NULL;
}
