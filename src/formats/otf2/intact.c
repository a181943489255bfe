#include "formats/otf2/intact.h"

#include "base/files.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* After its fixed fields an anchor has three strings, a count of properties, and two strings for each of those. */
static bool holds_its_properties(const char *anchor, size_t size)
{
    enum { BYTE_ORDER_AT = 1, VERSION_AT = 7, FIRST_WITH_PROPERTIES = 2, STRINGS_AT = 46, BIG_ENDIAN_MARK = 0x23 };
    size_t at = STRINGS_AT;
    for (int i = 0; i < 3 && at < size; i++)
        at += strlen(anchor + at) + 1;
    uint32_t count = 0;
    if (at + sizeof count > size)
        return at < size && anchor[VERSION_AT] < FIRST_WITH_PROPERTIES;
    for (size_t i = 0; i < sizeof count; i++)
        count = count << 8 | (uint8_t)anchor[anchor[BYTE_ORDER_AT] == BIG_ENDIAN_MARK ? at + i : at + 3 - i];
    size_t strings = 0;
    for (at += sizeof count; at < size; at++)
        strings += !anchor[at];
    return count <= strings / 2;
}

/* libotf2 makes room for as many properties as the file claims, and goes through all that room when it fails. */
bool intact_check_anchor(const char *path, struct error *err)
{
    enum { LARGEST_ANCHOR = 16 << 20 };
    size_t size;
    char *anchor = file_read_all(path, LARGEST_ANCHOR, &size);
    bool ok = anchor ? holds_its_properties(anchor, size) || error_set(err, "the file is damaged or cut short")
                     : error_set(err, "%s", strerror(errno));
    free(anchor);
    return ok;
}

/* libotf2 reads on past the end of a file that was cut, so its last two bytes are looked at first. */
bool intact_check_file(const char *path, uint64_t *total_size, struct error *err)
{
    static const char whole[] = {2, 1}; /* the end of the file, and of the buffer */
    char tail[sizeof whole] = {0};
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool ok = (fd >= 0 && fstat(fd, &status) == 0) || error_from_errno(err, "%s", path);
    if (ok && status.st_size >= (off_t)sizeof tail) {
        file_read_at(fd, tail, sizeof tail, (uint64_t)status.st_size - sizeof tail);
        *total_size += (uint64_t)status.st_size;
    }
    if (fd >= 0)
        close(fd);
    return ok && (memcmp(tail, whole, sizeof tail) == 0 || error_set(err, "%s: the file is cut short", path));
}
