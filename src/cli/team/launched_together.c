#include "cli/team/launched_together.h"

#include "base/array.h"
#include "launch/procfs.h"
#include "spool/environment.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>
#include <xxhash.h>

enum { PAUSE_US = 10000, PAUSES = 300 };

/* The name that a process takes once it has decided to work alone, so that none of the others counts on it. */
#define ALONE_NAME "weft (alone)"

static uint64_t hash_command_line(pid_t pid)
{
    size_t size;
    char *words = procfs_read(pid, "cmdline", &size);
    uint64_t hash = words ? XXH3_64bits(words, size) : 0;
    free(words);
    return hash;
}

uint64_t launched_command_hash(void)
{
    char *folder = getcwd(NULL, 0);
    const char *texts[] = {folder, getenv("ROCPD_OUTPUT_PATH"), getenv("ROCPD_OUTPUT_NAME")};
    uint64_t hash = hash_command_line(getpid());
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        hash = XXH3_64bits_withSeed(texts[i], texts[i] ? strlen(texts[i]) : 0, hash);
    free(folder);
    return hash;
}

static bool has_variable(pid_t pid, const char *name)
{
    size_t size;
    char *entries = procfs_read(pid, "environ", &size);
    bool found = false;
    for (size_t at = 0; entries && !found && at < size; at += strlen(entries + at) + 1)
        found = spool_variable_matches(entries + at, name);
    free(entries);
    return found;
}

/* The launcher's children on this host. */
struct siblings {
    uint64_t alike, unlike;
    bool one_is_alone;
};

static void add_if_sibling(struct siblings *siblings, pid_t pid, uint64_t own_hash)
{
    char *status = procfs_read(pid, "stat", NULL), *name_end = status ? strrchr(status, ')') : NULL;
    if (name_end && strlen(name_end) > strlen(") S ") && strtol(name_end + strlen(") S "), NULL, 10) == getppid()) {
        siblings->one_is_alone |= strstr(status, "(" ALONE_NAME ")") != NULL;
        *(hash_command_line(pid) == own_hash ? &siblings->alike : &siblings->unlike) += 1;
    }
    free(status);
}

static struct siblings count_siblings(void)
{
    struct siblings siblings = {0};
    uint64_t own_hash = hash_command_line(getpid());
    pid_t *pids = procfs_list();
    for_each_in (pid, pids)
        add_if_sibling(&siblings, *pid, own_hash);
    arrfree(pids);
    return siblings;
}

static bool all_local_ranks_come(uint64_t local_count)
{
    for (int pause = 0; pause < PAUSES; pause++) {
        struct siblings siblings = count_siblings();
        if (siblings.one_is_alone)
            return false;
        if (local_count ? siblings.alike >= local_count : !siblings.unlike)
            return true;
        usleep(PAUSE_US);
    }
    return false;
}

/* A script may also replace itself with weft. If it ran anything first, the kernel has counted those children. */
bool launched_together(const char *rank_variable, uint64_t local_count)
{
    struct rusage children;
    if (has_variable(getppid(), rank_variable))
        return false;
    if (getrusage(RUSAGE_CHILDREN, &children) == 0 && !children.ru_minflt && all_local_ranks_come(local_count))
        return true;
    prctl(PR_SET_NAME, ALONE_NAME);
    return false;
}
