/*
 * Counts the programs that a traced process starts beyond weft's reach, so that weft can say so. They are not brought
 * back: whoever empties an environment or changes user may mean to keep preloaded code out.
 *
 * The C library's starters call each other directly, so each needs a wrapper. They run in children of vfork(), and
 * therefore take no lock and allocate nothing.
 */
#include "recorder/process.h"
#include "recorder/recorder.h"
#include "spool/program.h"

#include <dlfcn.h>
#include <errno.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>

#define STARTERS(F) F(execv) F(execvp) F(execve) F(execvpe) F(fexecve) F(posix_spawn) F(posix_spawnp) F(system) F(popen)

static struct {
#define DECLARE(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
    STARTERS(DECLARE)
    bool are_found;
} next;

/* Ahead of need, since dlsym() takes a lock. Another library's constructor may still come first. */
__attribute__((constructor)) static void find_next(void)
{
    if (__atomic_load_n(&next.are_found, __ATOMIC_ACQUIRE))
        return;
#define FIND(name) next.name = dlsym(RTLD_NEXT, #name);
    STARTERS(FIND)
    __atomic_store_n(&next.are_found, true, __ATOMIC_RELEASE);
}

static bool carries_probes(char *const *environment)
{
    bool has_spool = false, has_library = false;
    for (; environment && *environment; environment++) {
        has_spool |= strncmp(*environment, SPOOL_VARIABLE "=", sizeof SPOOL_VARIABLE) == 0;
        has_library |=
            strncmp(*environment, "LD_PRELOAD=", sizeof "LD_PRELOAD") == 0 && strstr(*environment, "libweft-probes.so");
    }
    return has_spool && has_library;
}

static bool reaches_spool(const char *folder)
{
    struct stat status;
    uid_t user = geteuid();
    return user == getuid() && stat(folder, &status) == 0 && (user == 0 || user == status.st_uid);
}

enum manner { SPAWNS = 0, REPLACES = 1, SEARCHES = 2 };

/* Returns where it counted, or NULL if the program will be traced. */
static struct spool_escapes *count_escape(const char *program, char *const *environment, enum manner manner)
{
    const char *folder;
    struct spool_control *control = process_known_run(&folder);
    if (!control || !program)
        return NULL;
    char path[PATH_MAX];
    enum spool_escape escape = !carries_probes(environment) ? SPOOL_ESCAPE_ENVIRONMENT
                               : !reaches_spool(folder)     ? SPOOL_ESCAPE_ACCESS
                                                            : SPOOL_ESCAPE_NONE;
    if (escape == SPOOL_ESCAPE_NONE && spool_find_program(program, manner & SEARCHES, path))
        escape = spool_find_obstacle(path), program = path;
    if (escape == SPOOL_ESCAPE_NONE)
        return NULL;
    struct spool_escapes *escapes = &control->escapes[escape];
    if (__atomic_fetch_add(&escapes->count, 1, __ATOMIC_RELAXED) == 0) {
        const char *slash = strrchr(program, '/'), *name = slash ? slash + 1 : program;
        *(char *)mempcpy(escapes->first_program, name, strnlen(name, sizeof escapes->first_program - 1)) = '\0';
    }
    return escapes;
}

struct start {
    struct spool_escapes *escapes;
    enum manner manner;
};

/* All is noted before the attempt, as one that succeeds may not return. */
static struct start prepare_start(const char *program, char *const *environment, enum manner manner)
{
    /* libc declares `program` never null, yet answers a null one with an error. This keeps the test for it. */
    __asm__("" : "+r"(program));
    int saved_errno = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    find_next();
    struct start start = {count_escape(program, environment, manner), manner};
    if (manner & REPLACES)
        process_note_leaving(true);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
    return start;
}

/* The program is known by its descriptor's link. */
static struct start prepare_start_at(int fd, const char *name, char *const *environment)
{
    if (fd == AT_FDCWD || !name || *name == '/')
        return prepare_start(name, environment, REPLACES);
    char own_entry[32], target[PATH_MAX] = "";
    int saved_errno = errno;
    snprintf(own_entry, sizeof own_entry, "/proc/self/fd/%d", fd);
    ssize_t length = readlink(own_entry, target, sizeof target - 1);
    if (length > 0 && *name)
        snprintf(target + length, sizeof target - (size_t)length, "/%s", name);
    errno = saved_errno;
    return prepare_start(target, environment, REPLACES);
}

static void take_back(struct start start)
{
    if (start.escapes)
        __atomic_fetch_sub(&start.escapes->count, 1, __ATOMIC_RELAXED);
    if (start.manner & REPLACES)
        process_note_leaving(false);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses) */
#define WRAP(type, name, parameters, preparation, call, has_failed) \
    ENTRY_POINT type name parameters                                \
    {                                                               \
        struct start start = preparation;                           \
        type result = call;                                         \
        if (has_failed)                                             \
            take_back(start);                                       \
        return result;                                              \
    }

#define WORDS char *const words[]
#define VARIABLES char *const variables[]

#define WRAP_BY_NAME(name, environment, manner, parameters, ...) \
    WRAP(int, name, parameters, prepare_start(program, environment, manner), next.name(__VA_ARGS__), result != 0)

#define SPAWN_PARAMETERS                                                                                            \
    (pid_t * pid, const char *program, const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *options, \
     WORDS, VARIABLES)

WRAP_BY_NAME(execv, environ, REPLACES, (const char *program, WORDS), program, words)
WRAP_BY_NAME(execvp, environ, REPLACES | SEARCHES, (const char *program, WORDS), program, words)
WRAP_BY_NAME(execve, variables, REPLACES, (const char *program, WORDS, VARIABLES), program, words, variables)
WRAP_BY_NAME(execvpe, variables, REPLACES | SEARCHES, (const char *program, WORDS, VARIABLES), program, words,
             variables)
WRAP_BY_NAME(posix_spawn, variables, SPAWNS, SPAWN_PARAMETERS, pid, program, actions, options, words, variables)
WRAP_BY_NAME(posix_spawnp, variables, SEARCHES, SPAWN_PARAMETERS, pid, program, actions, options, words, variables)

WRAP(int, fexecve, (int fd, WORDS, VARIABLES), prepare_start_at(fd, "", variables), next.fexecve(fd, words, variables),
     true)
WRAP(int, execveat, (int fd, const char *name, WORDS, VARIABLES, int flags), prepare_start_at(fd, name, variables),
     (int)syscall(SYS_execveat, fd, name, words, variables, flags), true)
WRAP(int, system, (const char *command), prepare_start(command ? "/bin/sh" : NULL, environ, SPAWNS),
     next.system(command), result == -1)
WRAP(FILE *, popen, (const char *command, const char *mode), prepare_start("/bin/sh", environ, SPAWNS),
     next.popen(command, mode), !result)

static int exec_list(__typeof__(execve) *exec, const char *program, const char *first, va_list rest, bool has_variables)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 1;
    while (va_arg(counted, char *))
        count++;
    va_end(counted);
    char *words[count + 1];
    words[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        words[i] = va_arg(rest, char *);
    return exec(program, words, has_variables ? va_arg(rest, char **) : environ);
}

#define WRAP_LIST(name, exec, has_variables)                               \
    ENTRY_POINT int name(const char *program, const char *first, ...)      \
    {                                                                      \
        va_list rest;                                                      \
        va_start(rest, first);                                             \
        int result = exec_list(exec, program, first, rest, has_variables); \
        va_end(rest);                                                      \
        return result;                                                     \
    }

WRAP_LIST(execl, execve, false)
WRAP_LIST(execle, execve, true)
WRAP_LIST(execlp, execvpe, false)
/* NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses) */
