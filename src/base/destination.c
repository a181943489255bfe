#include "base/destination.h"

#include "base/array.h"
#include "base/files.h"
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct destination {
    char *folder, *stem, *staging;
    char **inputs;     /* real paths */
    char **superseded; /* what follows the stem */
    int lock;          /* the staging folder, locked while its owner lives */
    bool is_shared;
};

/* Staging folders are numbered. The first that nobody holds is ours, with whatever a killed command left in it. */
static bool claim_staging(struct destination *destination, struct error *err)
{
    for (unsigned number = 0;; number++) {
        free(destination->staging);
        destination->staging = xasprintf("%s/.%s.partial%u", destination->folder, destination->stem, number);
        bool fresh = mkdir(destination->staging, 0700) == 0;
        if (!fresh && errno != EEXIST)
            return error_from_errno(err, "cannot write in %s", destination->folder);

        int fd = open(destination->staging, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (fd < 0 && errno != ENOENT && (fresh || errno == EMFILE || errno == ENFILE || errno == ENOMEM)) {
            error_from_errno(err, "cannot write in %s", destination->folder);
            if (fresh)
                rmdir(destination->staging);
            return false;
        }
        if (fd < 0) {
            number -= errno == ENOENT; /* another command has just removed it: try the same again */
            continue;
        }
        bool locked = flock(fd, LOCK_EX | LOCK_NB) == 0, lockless = !locked && errno != EWOULDBLOCK;
        destination->is_shared |= !locked && !lockless;
        struct stat status;
        bool removed = fstat(fd, &status) == 0 && !status.st_nlink;
        if (fresh && (locked || lockless) && !removed) {
            destination->lock = fd;
            return true;
        }
        if (locked && (removed || path_remove(destination->staging)))
            number--;
        close(fd);
    }
}

struct destination *destination_open(const char *folder, const char *prefix, struct error *err)
{
    struct destination *destination = xcalloc(1, sizeof *destination);
    char *path = path_join(folder, prefix);
    destination->folder = path_folder(path);
    destination->stem = xstrdup(path_base_name(path));
    destination->lock = -1;
    free(path);
    if (folder_create(destination->folder, err) && claim_staging(destination, err))
        return destination;
    destination_close(destination);
    return NULL;
}

struct destination *destination_borrow(const char *staging_folder, const char *stem)
{
    struct destination *destination = xmalloc(sizeof *destination);
    *destination = (struct destination){.stem = xstrdup(stem), .staging = xstrdup(staging_folder), .lock = -1};
    return destination;
}

const char *destination_staging_folder(const struct destination *destination)
{
    return destination->staging;
}

bool destination_is_shared(const struct destination *destination)
{
    return destination->is_shared;
}

const char *destination_stem(const struct destination *destination)
{
    return destination->stem;
}

char *destination_path(const struct destination *destination, const char *name)
{
    return xasprintf("%s/%s_%s", destination->staging, destination->stem, name);
}

bool destination_create(const struct destination *destination, const char *name, struct buffer *file, struct error *err)
{
    char *path = destination_path(destination, name);
    bool ok = buffer_open(file, path, err);
    free(path);
    return ok;
}

void destination_protect(struct destination *destination, const char *input_path)
{
    char *real = realpath(input_path, NULL);
    if (real)
        arrput(destination->inputs, real);
}

void destination_supersede(struct destination *destination, const char *ending_format, ...)
{
    char ending[NAME_MAX + 1];
    va_list arguments;
    va_start(arguments, ending_format);
    vsnprintf(ending, sizeof ending, ending_format, arguments);
    va_end(arguments);
    arrput(destination->superseded, xstrdup(ending));
}

/* The lock keeps a signal from cutting into the publishing, and the publishing from following a signal. */
static struct {
    pthread_mutex_t lock;
    struct destination *destination;
    sigset_t signals;
    bool running;
} watch = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void *await_signal(void *unused)
{
    int number = SIGTERM;
    sigwait(&watch.signals, &number);
    pthread_mutex_lock(&watch.lock);
    /* Writers are still adding files. */
    for (int attempt = 0; watch.destination && attempt < 8 && !path_remove(watch.destination->staging); attempt++)
        continue;
    pthread_sigmask(SIG_UNBLOCK, &watch.signals, NULL);
    raise(number);
    return unused;
}

static void start_watch(void)
{
    sigemptyset(&watch.signals);
    for (const int *number = (const int[]){SIGINT, SIGTERM, SIGHUP, 0}; *number; number++) {
        struct sigaction action;
        if (sigaction(*number, NULL, &action) == 0 && action.sa_handler == SIG_DFL)
            sigaddset(&watch.signals, *number);
    }
    sigset_t before;
    pthread_t thread;
    pthread_sigmask(SIG_BLOCK, &watch.signals, &before);
    watch.running = pthread_create(&thread, NULL, await_signal, NULL) == 0;
    if (watch.running)
        pthread_detach(thread);
    else
        pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void destination_discard_on_signal(struct destination *destination)
{
    pthread_mutex_lock(&watch.lock);
    watch.destination = destination;
    if (!watch.running)
        start_watch();
    pthread_mutex_unlock(&watch.lock);
}

static bool check_not_input(const struct destination *destination, const char *name, struct error *err)
{
    char *path = path_join(destination->folder, name), *real = realpath(path, NULL);
    bool ok = true;
    for (size_t i = 0, length = real ? strlen(real) : 0; ok && real && i < arrlenu(destination->inputs); i++) {
        const char *input = destination->inputs[i];
        if (strncmp(input, real, length) == 0 && (input[length] == '\0' || input[length] == '/'))
            ok = error_set(err, "%s is an input and would be overwritten; choose another name with -o or -d", path);
    }
    free(real);
    free(path);
    return ok;
}

static bool has_twin_ending(char *const *names, const char *name)
{
    const char *ending = strrchr(name, '.');
    for (size_t i = 0; ending && i < arrlenu(names); i++)
        if (path_ends_with(names[i], ending))
            return true;
    return false;
}

/* PREFIX_results is also a likely name for a folder of the user's own. */
static bool check_folder_is_ours(const struct destination *destination, const char *name, struct error *err)
{
    char *from = path_join(destination->staging, name), *to = path_join(destination->folder, name);
    char **ours = NULL, **theirs = NULL;
    struct error no_folder;
    bool ok = true, both = folder_list(from, &ours, &no_folder) && folder_list(to, &theirs, &no_folder);
    for (size_t i = 0; ok && both && i < arrlenu(theirs); i++)
        if (theirs[i][0] != '.' && !has_twin_ending(ours, theirs[i]))
            ok = error_set(err, "%s would be replaced, but holds %s; choose another name with -o or -d", to, theirs[i]);
    array_free_strings(ours);
    array_free_strings(theirs);
    free(from);
    free(to);
    return ok;
}

/* Whether it is a folder that holds nothing but files that match, and hidden ones. */
static bool holds_only(const char *folder, const char *pattern)
{
    char **names;
    bool ok = folder_list(folder, &names, &(struct error){0});
    for (size_t i = 0; ok && i < arrlenu(names); i++)
        ok = names[i][0] == '.' || fnmatch(pattern, names[i], 0) == 0;
    array_free_strings(names);
    return ok;
}

/* `content` is NULL for a file. */
static void remove_if_stale(const struct destination *destination, const char *name, const char *content)
{
    char *fresh = path_join(destination->staging, name), *old = path_join(destination->folder, name);
    if (access(fresh, F_OK) != 0 && check_not_input(destination, name, &(struct error){0}) &&
        (content ? holds_only(old, content) && path_remove(old) : unlink(old) == 0))
        log_notice("removed %s, which an earlier run wrote", old);
    free(fresh);
    free(old);
}

/* A folder may hold the files of thousands of ranks, so it is listed only for a pattern. */
static void remove_superseded(const struct destination *destination, const char *pattern)
{
    const char *slash = strchr(pattern, '/');
    char *ending = xstrndup(pattern, strcspn(pattern, "/"));
    char **names = NULL;
    size_t length = strlen(destination->stem);
    if (strpbrk(ending, "*["))
        folder_list(destination->folder, &names, &(struct error){0});
    else
        arrput(names, xasprintf("%s%s", destination->stem, ending));
    for (size_t i = 0; i < arrlenu(names); i++)
        if (strncmp(names[i], destination->stem, length) == 0 && fnmatch(ending, names[i] + length, 0) == 0)
            remove_if_stale(destination, names[i], slash ? slash + 1 : NULL);
    free(ending);
    array_free_strings(names);
}

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Renaming over an old file makes ext4 write the new one out at once, which would cost more than converting. */
static void remove_older(const struct destination *destination, const char *name)
{
    char *from = path_join(destination->staging, name), *to = path_join(destination->folder, name);
    if (is_folder(from))
        path_remove(to);
    else
        unlink(to);
    free(from);
    free(to);
}

static bool publish_one(const struct destination *destination, const char *name, struct error *err)
{
    char *from = path_join(destination->staging, name), *to = path_join(destination->folder, name);
    bool ok = rename(from, to) == 0 || error_from_errno(err, "cannot write %s", to);
    if (ok && !is_folder(to))
        log_notice("wrote %s", to);
    free(from);
    free(to);
    return ok;
}

bool destination_publish(struct destination *destination, struct error *err)
{
    char **names;
    pthread_mutex_lock(&watch.lock);
    bool ok = folder_list(destination->staging, &names, err);
    for (size_t i = 0; ok && i < arrlenu(names); i++)
        ok = check_not_input(destination, names[i], err) && check_folder_is_ours(destination, names[i], err);
    for (size_t i = 0; ok && i < arrlenu(destination->superseded); i++)
        remove_superseded(destination, destination->superseded[i]);
    /* A kill must not leave old and new files mixed, nor an OTF2 anchor, which sorts last, without the rest. */
    for (size_t i = arrlenu(names); ok && i-- > 0;)
        remove_older(destination, names[i]);
    for (size_t i = 0; ok && i < arrlenu(names); i++)
        ok = publish_one(destination, names[i], err);
    pthread_mutex_unlock(&watch.lock);
    array_free_strings(names);
    return ok;
}

void destination_close(struct destination *destination)
{
    if (!destination)
        return;
    pthread_mutex_lock(&watch.lock);
    if (watch.destination == destination)
        watch.destination = NULL;
    pthread_mutex_unlock(&watch.lock);
    if (destination->lock >= 0) {
        path_remove(destination->staging);
        close(destination->lock);
    }
    array_free_strings(destination->inputs);
    array_free_strings(destination->superseded);
    free(destination->folder);
    free(destination->stem);
    free(destination->staging);
    free(destination);
}
