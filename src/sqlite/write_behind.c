#include "sqlite/write_behind.h"

#include "base/conveyor.h"

#include <errno.h>
#include <sqlite3.h>

/* The plain VFS writes less than this at a time. */
enum { MESSAGE_SIZE = 128 << 10 };

/* A message is this, and then the bytes. */
struct extent {
    sqlite3_int64 offset;
};

/* The plain VFS's own file follows it. */
struct file {
    sqlite3_file base;
    struct conveyor *conveyor;
    struct buffer *message; /* being filled, or NULL */
    sqlite3_int64 message_end;
    int status, cause; /* of the write that failed: SQLite's code, and errno */
};

static sqlite3_vfs *plain_vfs;

static sqlite3_file *plain(sqlite3_file *file)
{
    return (sqlite3_file *)((struct file *)file + 1);
}

static bool write_extent(void *context, const struct buffer *message, struct error *err)
{
    (void)err;
    struct file *file = context;
    sqlite3_file *target = plain(&file->base);
    const struct extent *extent = (const struct extent *)message->data;
    file->status =
        target->pMethods->xWrite(target, extent + 1, (int)(message->length - sizeof *extent), extent->offset);
    file->cause = errno;
    return file->status == SQLITE_OK;
}

static int failure(const struct file *file)
{
    errno = file->cause;
    return file->status;
}

static void send_message(struct file *file)
{
    if (file->message)
        conveyor_send(file->conveyor);
    file->message = NULL;
}

static int file_write(sqlite3_file *base, const void *bytes, int size, sqlite3_int64 offset)
{
    struct file *file = (struct file *)base;
    if (file->message && (offset != file->message_end || file->message->length + (size_t)size >= MESSAGE_SIZE))
        send_message(file);
    if (!file->message) {
        struct error unused;
        file->message = conveyor_prepare(file->conveyor, &unused);
        if (!file->message)
            return failure(file);
        buffer_put(file->message, &(struct extent){offset}, sizeof(struct extent));
    }
    buffer_put(file->message, bytes, (size_t)size);
    file->message_end = offset + size;
    return SQLITE_OK;
}

static int settle(sqlite3_file *base)
{
    struct file *file = (struct file *)base;
    struct error unused;
    send_message(file);
    return conveyor_drain(file->conveyor, &unused) ? SQLITE_OK : failure(file);
}

static int file_read(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    int status = settle(file);
    return status ? status : plain(file)->pMethods->xRead(plain(file), bytes, size, offset);
}

static int file_truncate(sqlite3_file *file, sqlite3_int64 size)
{
    int status = settle(file);
    return status ? status : plain(file)->pMethods->xTruncate(plain(file), size);
}

static int file_sync(sqlite3_file *file, int flags)
{
    int status = settle(file);
    return status ? status : plain(file)->pMethods->xSync(plain(file), flags);
}

static int file_size(sqlite3_file *file, sqlite3_int64 *size)
{
    int status = settle(file);
    return status ? status : plain(file)->pMethods->xFileSize(plain(file), size);
}

/* A commit sends SQLITE_FCNTL_SYNC even when syncing is off. */
static int file_control(sqlite3_file *file, int operation, void *argument)
{
    if (operation == SQLITE_FCNTL_LAST_ERRNO) {
        *(int *)argument = settle(file) ? errno : 0;
        return SQLITE_OK;
    }
    return operation == SQLITE_FCNTL_SYNC ? settle(file) : SQLITE_NOTFOUND;
}

static int file_close(sqlite3_file *file)
{
    conveyor_stop(((struct file *)file)->conveyor);
    return plain(file)->pMethods->xClose(plain(file));
}

static int file_lock(sqlite3_file *file, int level)
{
    (void)file, (void)level;
    return SQLITE_OK;
}

static int file_is_reserved(sqlite3_file *file, int *result)
{
    (void)file;
    *result = false;
    return SQLITE_OK;
}

/* No sector size, and no promises about the device. */
static int file_trait(sqlite3_file *file)
{
    (void)file;
    return 0;
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *base, int flags, int *result_flags)
{
    static const sqlite3_io_methods methods = {
        .iVersion = 1,
        .xClose = file_close,
        .xRead = file_read,
        .xWrite = file_write,
        .xTruncate = file_truncate,
        .xSync = file_sync,
        .xFileSize = file_size,
        .xLock = file_lock,
        .xUnlock = file_lock,
        .xCheckReservedLock = file_is_reserved,
        .xFileControl = file_control,
        .xSectorSize = file_trait,
        .xDeviceCharacteristics = file_trait,
    };
    (void)vfs;
    if (!(flags & SQLITE_OPEN_MAIN_DB) || !(flags & SQLITE_OPEN_READWRITE))
        return plain_vfs->xOpen(plain_vfs, name, base, flags, result_flags);
    int status = plain_vfs->xOpen(plain_vfs, name, plain(base), flags, result_flags);
    base->pMethods = NULL;
    if (status == SQLITE_OK)
        *(struct file *)base = (struct file){.base.pMethods = &methods, .conveyor = conveyor_start(write_extent, base)};
    return status;
}

void write_behind_register(void)
{
    static sqlite3_vfs vfs;
    plain_vfs = sqlite3_vfs_find("unix-none");
    vfs = *plain_vfs;
    vfs.zName = WRITE_BEHIND_VFS;
    vfs.szOsFile += sizeof(struct file);
    vfs.xOpen = open_file;
    sqlite3_vfs_register(&vfs, false);
}
