#include "formats/spool/spool.h"

#include "base/array.h"
#include "base/files.h"
#include "base/log.h"
#include "formats/spool/clock.h"
#include "formats/spool/image.h"

#include <fcntl.h>
#include <unistd.h>

struct image {
    char *path;
    struct spool_process header;
    bool alive;
};

static bool load_control(struct spool *spool, const char *path, struct error *err)
{
    size_t size;
    char *bytes = file_read_all(path, 1 << 20, &size);
    if (!bytes)
        return error_from_errno(err, "%s", path);
    memcpy(&spool->control, bytes, MIN(size, sizeof spool->control));
    free(bytes);
    if (spool->control.magic == SPOOL_CONTROL_MAGIC && spool->control.version != SPOOL_VERSION)
        return error_set(err, "%s: the spool has version %u, and this weft reads version %d", path,
                         spool->control.version, SPOOL_VERSION);
    return (size >= sizeof spool->control && spool->control.magic == SPOOL_CONTROL_MAGIC &&
            spool->control.period_count <= SPOOL_MAX_PERIODS) ||
           error_set(err, "%s: the file is damaged", path);
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return a < b ? -1 : a > b;
}

static int compare_identity(const struct spool_process *a, const struct spool_process *b)
{
    int order = compare_numbers(a->birth_ns, b->birth_ns);
    order = order ? order : compare_numbers(a->pid_namespace, b->pid_namespace);
    return order ? order : compare_numbers(a->pid, b->pid);
}

static int by_process_then_age(const void *left, const void *right)
{
    const struct spool_process *a = &((const struct image *)left)->header, *b = &((const struct image *)right)->header;
    int order = compare_identity(a, b);
    return order ? order : compare_numbers(a->attached.ticks, b->attached.ticks);
}

static int by_age(const void *left, const void *right)
{
    const struct spooled_process *a = left, *b = right;
    return compare_numbers(a->first_attach_ticks, b->first_attach_ticks);
}

static struct image *find_images(const char *folder, char **names)
{
    struct image *images = NULL;
    for (size_t i = 0; i < arrlenu(names); i++) {
        const char *suffix = strrchr(names[i], '.');
        if (!suffix || strcmp(suffix, SPOOL_PROCESS_SUFFIX) != 0)
            continue;
        struct image image = {.path = path_join(folder, names[i])};
        int fd = file_open_in(folder, names[i], O_RDONLY);
        image.alive = fd >= 0 && spool_file_is_written(fd); /* first, so that the header of a dead one is final */
        enum image_state state = image_read_header(fd, &image.header);
        if (state == IMAGE_DAMAGED && file_faults_check(folder, &(struct error){0}))
            log_warning("%s: the header is damaged, so that process is left out", image.path);
        if (state == IMAGE_SOUND)
            arrput(images, image);
        else
            free(image.path);
        if (fd >= 0)
            close(fd);
    }
    arrsort(images, by_process_then_age);
    return images;
}

static struct spooled_process join_images(const struct image *first, const struct image *end)
{
    struct spooled_process process = {.first_attach_ns = first->header.attached.boot_ns,
                                      .first_attach_ticks = first->header.attached.ticks,
                                      .ended_well = end[-1].header.ended_well,
                                      .empty = true};
    const struct image *shown = end - 1;
    for (const struct image *image = first; image < end; image++) {
        arrput(process.paths, image->path);
        process.size += image->header.claimed - image->header.header_size;
        process.last_ticks = MAX(process.last_ticks, image->header.alive_ticks);
        process.alive |= image->alive;
        if (spool_holds_events(&image->header)) {
            process.empty = false;
            shown = image;
        }
    }

    char **texts[3];
    int fd = file_open_in("", shown->path, O_RDONLY);
    image_read_texts(fd, &shown->header, texts);
    if (fd >= 0)
        close(fd);
    process.header = shown->header;
    bool is_cut = shown->header.from_ticks > shown->header.attached.ticks;
    process.first_ticks = is_cut ? shown->header.from_ticks : process.first_attach_ticks;
    process.folder = xstrdup(texts[0][0] ? texts[0][0] : "");
    array_free_strings(texts[0]);
    process.arguments = texts[1];
    process.environment = texts[2];
    return process;
}

static bool find_processes(struct spool *spool, const char *folder, struct error *err)
{
    char **names;
    if (!folder_list(folder, &names, err))
        return false;
    file_faults_forget();
    struct image *images = find_images(folder, names);
    for (size_t first = 0, end = 0; first < arrlenu(images); first = end) {
        while (end < arrlenu(images) && compare_identity(&images[first].header, &images[end].header) == 0)
            end++;
        arrput(spool->processes, join_images(images + first, images + end));
    }
    arrsort(spool->processes, by_age);
    arrfree(images);
    array_free_strings(names);
    return file_faults_check(folder, err);
}

struct spool *spool_open(const char *folder, struct error *err)
{
    struct spool *spool = xcalloc(1, sizeof *spool);
    char *control = path_join(folder, SPOOL_CONTROL_FILE), *clock = path_join(folder, SPOOL_CLOCK_FILE),
         *host = path_join(folder, SPOOL_HOST_FILE);
    if (load_control(spool, control, err) && clock_table_load(clock, spool->control.clock, &spool->clock_table, err))
        spool->host = spool_host_load(host, err);
    free(control);
    free(clock);
    free(host);
    if (spool->host && find_processes(spool, folder, err))
        return spool;
    spool_close(spool);
    return NULL;
}

void spool_close(struct spool *spool)
{
    if (!spool)
        return;
    for (size_t i = 0; i < arrlenu(spool->processes); i++) {
        array_free_strings(spool->processes[i].paths);
        array_free_strings(spool->processes[i].arguments);
        array_free_strings(spool->processes[i].environment);
        free(spool->processes[i].folder);
    }
    arrfree(spool->processes);
    arrfree(spool->clock_table);
    spool_host_free(spool->host);
    free(spool);
}

const struct spool_control *spool_control(const struct spool *spool)
{
    return &spool->control;
}

const char *spool_hostname(const struct spool *spool)
{
    return spool_host_fact(spool->host, "hostname");
}

const struct spooled_process *spool_processes(const struct spool *spool)
{
    return spool->processes;
}
