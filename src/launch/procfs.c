#include "launch/procfs.h"

#include "base/array.h"
#include "base/files.h"

enum { LARGEST_FILE = 64 << 20 };

pid_t *procfs_list(void)
{
    pid_t *pids = NULL;
    char **names;
    folder_list("/proc", &names, &(struct error){0});
    for_each_in (name, names) {
        pid_t pid = (pid_t)strtol(*name, NULL, 10);
        if (pid > 0)
            arrput(pids, pid);
    }
    array_free_strings(names);
    return pids;
}

char *procfs_read(pid_t pid, const char *name, size_t *size)
{
    char *folder = xasprintf("/proc/%d", pid), *content = file_read_in(folder, name, LARGEST_FILE, size);
    free(folder);
    return content;
}
