/* What /proc tells of other processes. */
#pragma once

#include <sys/types.h>

/* An array of all that this process can see. */
pid_t *procfs_list(void);

/* As file_read_all(), for one of a process's files. NULL if it is gone or is another user's. */
char *procfs_read(pid_t pid, const char *name, size_t *size);
