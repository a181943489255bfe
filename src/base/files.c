#include "base/files.h"

#include "base/array.h"
#include "base/buffer.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static _Thread_local int first_fault;

static void note_fault(int cause)
{
    if (!first_fault && cause != ENOENT && cause != ENOTDIR && cause != EFBIG)
        first_fault = cause;
}

void file_faults_forget(void)
{
    first_fault = 0;
}

bool file_faults_check(const char *path, struct error *err)
{
    return !first_fault || error_set(err, "cannot read %s: %s", path, strerror(first_fault));
}

const char *path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? xstrndup(path, MAX((size_t)(slash - path), 1)) : xstrdup(".");
}

bool path_ends_with(const char *path, const char *ending)
{
    size_t length = strlen(path);
    return length >= strlen(ending) && strcasecmp(path + length - strlen(ending), ending) == 0;
}

char *path_join(const char *folder, const char *name)
{
    size_t length = strlen(folder);
    if (name[0] == '/' || !length)
        return xstrdup(name);
    return xasprintf("%s%s%s", folder, folder[length - 1] == '/' ? "" : "/", name);
}

const char *path_within(const char *folder, const char *path)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(folder, path, length) == 0 && (!path[length] || path[length] == '/') ? path + length : NULL;
}

char *path_as_pattern(const char *path)
{
    struct buffer pattern = {0};
    for (; *path; path++)
        buffer_printf(&pattern, strchr("*?[{},\\", *path) ? "\\%c" : "%c", *path);
    return buffer_take(&pattern);
}

int file_open_in(const char *folder, const char *name, int flags)
{
    char *path = path_join(folder, name);
    int fd = open(path, flags | O_CLOEXEC, 0600);
    if (fd < 0 && !(flags & O_CREAT))
        note_fault(errno);
    free(path);
    return fd;
}

bool file_close_after(int fd, bool ok)
{
    int cause = errno;
    bool closed = fd >= 0 && close(fd) == 0;
    if (!ok)
        errno = cause;
    return ok && closed;
}

void file_remove_in(const char *folder, const char *name)
{
    char *path = path_join(folder, name);
    unlink(path);
    free(path);
}

bool file_write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(fd, (const char *)bytes + done, size - done);
        if (count < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(count, 0);
    }
    return true;
}

bool file_write_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
    return lseek(fd, (off_t)offset, SEEK_SET) >= 0 && file_write_all(fd, bytes, size);
}

ssize_t file_read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    size_t done = 0;
    while (done < size) {
        ssize_t count = pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (count == 0)
            break;
        if (count < 0 && errno != EINTR) {
            note_fault(errno);
            return -1;
        }
        done += (size_t)MAX(count, 0);
    }
    return (ssize_t)done;
}

char *file_read_all(const char *path, size_t limit, size_t *size)
{
    enum { STEP = 16 << 10 };
    int fd = file_open_in("", path, O_RDONLY);
    if (fd < 0)
        return NULL;
    struct buffer content = {0};
    int failure = 0;
    for (ssize_t count = 1; count != 0 && !failure;) {
        count = read(fd, buffer_reserve(&content, STEP), STEP);
        content.length += (size_t)MAX(count, 0);
        failure = count < 0 && errno != EINTR ? errno : content.length > limit ? EFBIG : 0;
    }
    close(fd);
    if (failure) {
        buffer_free(&content);
        note_fault(errno = failure);
        return NULL;
    }
    if (size)
        *size = content.length;
    return buffer_take(&content);
}

char *file_read_named(const char *path, size_t limit, size_t *size, struct error *err)
{
    char *text = file_read_all(path, limit, size);
    if (!text && errno == EFBIG)
        error_set(err, "larger than %zu MiB", limit >> 20);
    else if (!text)
        error_from_errno(err, "cannot read it");
    return text;
}

char *file_read_in(const char *folder, const char *name, size_t limit, size_t *size)
{
    char *path = path_join(folder, name), *content = file_read_all(path, limit, size);
    free(path);
    return content;
}

const char *folder_for_scratch(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

int file_open_scratch(const char *folder, struct error *err)
{
    char *path = path_join(folder, ".weft-scratch-XXXXXX");
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        error_from_errno(err, "cannot make a temporary file in %s", folder);
    else
        unlink(path);
    free(path);
    return fd;
}

bool folder_create(const char *path, struct error *err)
{
    int result = mkdir(path, 0777);
    if (result != 0 && errno == ENOENT && strchr(path, '/')) {
        char *parent = path_folder(path);
        bool made = folder_create(parent, err);
        free(parent);
        if (!made)
            return false;
        result = mkdir(path, 0777);
    }
    int cause = errno;
    struct stat status;
    if (result == 0 || (stat(path, &status) == 0 && S_ISDIR(status.st_mode)))
        return true;
    errno = cause == EEXIST ? ENOTDIR : cause;
    return error_from_errno(err, "cannot create the folder %s", path);
}

bool folder_list(const char *path, char ***names, struct error *err)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);
    *names = NULL;
    if (count < 0) {
        note_fault(errno);
        return error_from_errno(err, "%s", path);
    }
    for (int i = 0; i < count; i++) {
        if (strcmp(entries[i]->d_name, ".") != 0 && strcmp(entries[i]->d_name, "..") != 0)
            arrput(*names, xstrdup(entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
    (void)status, (void)type, (void)position;
    return remove(path) != 0 && errno != ENOENT;
}

bool path_remove(const char *path)
{
    /* The first needs no descriptor and no memory. */
    return remove(path) == 0 || nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT;
}
