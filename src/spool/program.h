/* Whether the probes can be preloaded into a program. Nothing here allocates, so a child of vfork() may ask. */
#pragma once

#include "spool/run.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

static inline bool spool_is_runnable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* The file that execvp() would run, or without `searches` execv(). False if there is none. */
static inline bool spool_find_program(const char *name, bool searches, char path[PATH_MAX])
{
    const char *folders = !searches || strchr(name, '/') ? "" : getenv("PATH");
    for (const char *at = folders ? folders : "/bin:/usr/bin", *end;; at = end + 1) {
        end = strchrnul(at, ':');
        if ((size_t)(end - at) + 1 + strlen(name) < PATH_MAX) {
            memcpy(mempcpy(mempcpy(path, at, (size_t)(end - at)), "/", end > at ? 1 : 0), name, strlen(name) + 1);
            if (spool_is_runnable(path))
                return true;
        }
        if (!*end)
            return false;
    }
}

static inline bool spool_gains_privileges(const char *path)
{
    struct stat status;
    struct statvfs mount;
    return stat(path, &status) == 0 &&
           ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
            (status.st_mode & S_ISGID && status.st_gid != getgid()) ||
            (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)) &&
           statvfs(path, &mount) == 0 && !(mount.f_flag & ST_NOSUID);
}

static inline bool spool_uses_loader(int fd, const Elf64_Ehdr *header, const char *path)
{
    Elf64_Phdr segment;
    for (uint64_t i = 0; i < header->e_phnum; i++)
        if (pread(fd, &segment, sizeof segment, (off_t)(header->e_phoff + i * header->e_phentsize)) != sizeof segment ||
            segment.p_type == PT_INTERP)
            return true;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    return strncmp(name, "ld-", 3) == 0 || strcmp(name, "ld.so") == 0;
}

/* What keeps the dynamic loader from preloading into a runnable file. For a script, `path` becomes its interpreter. */
static inline enum spool_escape spool_find_obstacle(char path[PATH_MAX])
{
    enum { MOST_INTERPRETERS = 5, FIRST_LINE = 256 }; /* the kernel's limits */
    for (int depth = 0; depth <= MOST_INTERPRETERS; depth++) {
        union {
            Elf64_Ehdr elf;
            char text[FIRST_LINE + 1];
        } start = {.text = ""};
        int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        bool is_elf = fd >= 0 && read(fd, start.text, FIRST_LINE) > 0 && memcmp(start.text, ELFMAG, SELFMAG) == 0;
        enum spool_escape obstacle = (is_elf || fd < 0) && spool_gains_privileges(path)    ? SPOOL_ESCAPE_PRIVILEGED
                                     : is_elf && start.elf.e_ident[EI_CLASS] != ELFCLASS64 ? SPOOL_ESCAPE_32_BIT
                                     : is_elf && !spool_uses_loader(fd, &start.elf, path)  ? SPOOL_ESCAPE_STATIC
                                                                                           : SPOOL_ESCAPE_NONE;
        if (fd >= 0)
            close(fd);
        if (strncmp(start.text, "#!", 2) != 0)
            return obstacle;
        const char *interpreter = start.text + 2 + strspn(start.text + 2, " \t");
        *(char *)mempcpy(path, interpreter, strcspn(interpreter, " \t\n")) = '\0';
    }
    return SPOOL_ESCAPE_NONE;
}

/* Completes "it is ...". */
static inline const char *spool_describe_escape(enum spool_escape escape)
{
    static const char *const texts[SPOOL_ESCAPE_COUNT] = {
        [SPOOL_ESCAPE_ENVIRONMENT] = ("started without LD_PRELOAD or " SPOOL_VARIABLE),
        [SPOOL_ESCAPE_ACCESS] = "started as another user or out of sight of the spool",
        [SPOOL_ESCAPE_STATIC] = "statically linked",
        [SPOOL_ESCAPE_32_BIT] = "32-bit",
        [SPOOL_ESCAPE_PRIVILEGED] = "privileged (set-user-ID, set-group-ID or with file capabilities)",
    };
    return texts[escape];
}
