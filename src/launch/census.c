#include "launch/census.h"

#include "base/array.h"
#include "base/escape.h"
#include "base/files.h"
#include "launch/procfs.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_COMMAND = 600 };

int census_announce(const struct store *store)
{
    return file_open_in(store->live, SPOOL_CONTROL_FILE, O_PATH);
}

/* The first or the last number on a line of the process's status; -1 if there is none. `key` is "\nName:". */
static long status_number(pid_t pid, const char *key, bool last)
{
    char *status = procfs_read(pid, "status", NULL), *at = status ? strstr(status, key) : NULL;
    long number = -1;
    for (at = at ? at + strlen(key) : NULL; at && *at == '\t' && (last || number < 0);)
        number = strtol(at + 1, &at, 10);
    free(status);
    return number;
}

static pid_t parent_of(pid_t pid)
{
    return (pid_t)status_number(pid, "\nPPid:", false);
}

static bool is_ours(pid_t pid)
{
    return status_number(pid, "\nUid:", true) == (long)geteuid();
}

uint32_t census_own_pid(pid_t pid)
{
    long own = status_number(pid, "\nNSpid:", true);
    return (uint32_t)(own > 0 ? own : pid);
}

bool census_is_alive(pid_t pid)
{
    char *status = procfs_read(pid, "status", NULL);
    bool is_alive = status && (!strstr(status, "\nState:\tZ") || !strstr(status, "\nThreads:\t1\n"));
    free(status);
    return is_alive;
}

static bool read_link(const char *path, char target[PATH_MAX])
{
    ssize_t length = readlink(path, target, PATH_MAX - 1);
    target[MAX(length, 0)] = '\0';
    return length > 0;
}

/* Spares looking through a server's thousands of descriptors. Under an emulator only the name tells. */
static bool runs_weft(pid_t pid)
{
    char path[64], program[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    char *name = procfs_read(pid, "comm", NULL);
    bool is_weft = (name && (strcmp(name, KEEPER_NAME "\n") == 0 || strcmp(name, "weft\n") == 0)) ||
                   (read_link(path, program) && strncmp(path_base_name(program), "weft", strlen("weft")) == 0);
    free(name);
    return is_weft;
}

/* The folder of the file that a descriptor's link leads to. */
static char *reach_folder(pid_t pid, const char *link, const char *target)
{
    struct stat theirs, ours;
    bool is_shared = stat(link, &theirs) == 0 && stat(target, &ours) == 0 && theirs.st_dev == ours.st_dev &&
                     theirs.st_ino == ours.st_ino;
    char *folder = path_folder(target), *path = is_shared ? xstrdup(folder) : xasprintf("/proc/%d/root%s", pid, folder);
    free(folder);
    return path;
}

static void examine_descriptor(struct running_trace *run, const char *link)
{
    char target[PATH_MAX];
    struct stat status;
    if (!read_link(link, target) || lstat(link, &status) != 0)
        return;
    bool is_path_only = !(status.st_mode & (S_IRUSR | S_IWUSR));
    if (!run->live && is_path_only && strcmp(path_base_name(target), SPOOL_CONTROL_FILE) == 0)
        run->live = reach_folder(run->keeper, link, target);
    if (!run->kept && store_is_own_lock(target))
        run->kept = reach_folder(run->keeper, link, target);
}

static bool examine_keeper(pid_t pid, struct running_trace *run)
{
    *run = (struct running_trace){.keeper = pid};
    if (!runs_weft(pid) || !is_ours(pid))
        return false;
    char *folder = xasprintf("/proc/%d/fd", pid), **names = NULL;
    struct error ignored;
    folder_list(folder, &names, &ignored);
    for (size_t i = 0; i < arrlenu(names); i++) {
        char *link = path_join(folder, names[i]);
        examine_descriptor(run, link);
        free(link);
    }
    array_free_strings(names);
    free(folder);
    if (!run->live || !run->kept) {
        running_trace_free(run);
        return false;
    }
    pid_t parent = parent_of(pid);
    char *name = procfs_read(parent, "comm", NULL);
    bool has_launcher = runs_weft(parent) && name && strcmp(name, KEEPER_NAME "\n") != 0;
    run->launcher = has_launcher ? parent : pid;
    free(name);
    return true;
}

static int by_keeper(const void *a, const void *b)
{
    return ((const struct running_trace *)a)->keeper - ((const struct running_trace *)b)->keeper;
}

struct running_trace *census_take(void)
{
    struct running_trace *runs = NULL, run;
    pid_t *pids = procfs_list();
    for_each_in (pid, pids)
        if (examine_keeper(*pid, &run))
            arrput(runs, run);
    arrfree(pids);
    arrsort(runs, by_keeper);
    return runs;
}

void running_trace_free(struct running_trace *run)
{
    free(run->kept);
    free(run->live);
    run->kept = run->live = NULL;
}

void census_free(struct running_trace *runs)
{
    for (size_t i = 0; i < arrlenu(runs); i++)
        running_trace_free(&runs[i]);
    arrfree(runs);
}

static bool find_by_launcher(pid_t pid, struct running_trace *run)
{
    struct running_trace *runs = runs_weft(pid) ? census_take() : NULL;
    for (size_t i = 0; i < arrlenu(runs) && !run->live; i++) {
        if (runs[i].launcher == pid) {
            *run = runs[i];
            runs[i] = (struct running_trace){0};
        }
    }
    census_free(runs);
    return run->live;
}

static bool refuse_stranger(pid_t pid, const char *option, struct error *err)
{
    struct buffer command = {0};
    size_t size = 0;
    char *words = procfs_read(pid, "cmdline", &size);
    for (size_t at = 0; at < size && command.length < LONGEST_COMMAND; at += strlen(words + at) + 1) {
        char *word = escape_shell(words + at);
        buffer_printf(&command, " %s", word);
        free(word);
    }
    bool fits = command.length && command.length < LONGEST_COMMAND;
    error_set(err, "process %d is not running under weft; start it with: weft %s --%s", pid, option,
              fits ? buffer_text(&command) : " PROGRAM");
    buffer_free(&command);
    free(words);
    return false;
}

bool census_find(pid_t pid, const char *option, struct running_trace *run, struct error *err)
{
    *run = (struct running_trace){0};
    if (!census_is_alive(pid))
        return error_set(err, "there is no process %d; weft status lists the running traces", pid);
    if (find_by_launcher(pid, run))
        return true;
    for (pid_t ancestor = pid; ancestor > 0; ancestor = parent_of(ancestor))
        if (examine_keeper(ancestor, run))
            return true;
    return is_ours(pid) ? refuse_stranger(pid, option, err) : error_set(err, "process %d belongs to another user", pid);
}
