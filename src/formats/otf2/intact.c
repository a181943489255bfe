#include "formats/otf2/intact.h"

#include "base/files.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BYTE_ORDER_AT = 1 }; /* of an anchor, and of a chunk */

static uint64_t number_at(const uint8_t *bytes, size_t size, uint8_t byte_order)
{
    enum { BIG_ENDIAN_MARK = 0x23 };
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[byte_order == BIG_ENDIAN_MARK ? i : size - 1 - i];
    return number;
}

/* After its fixed fields an anchor has three strings, a count of properties, and two strings for each of those. */
static bool holds_its_properties(const char *anchor, size_t size)
{
    enum { VERSION_AT = 7, FIRST_WITH_PROPERTIES = 2, STRINGS_AT = 46, COUNT_SIZE = 4 };
    size_t at = STRINGS_AT, strings = 0;
    for (int i = 0; i < 3 && at < size; i++)
        at += strlen(anchor + at) + 1;
    if (at + COUNT_SIZE > size)
        return at < size && anchor[VERSION_AT] < FIRST_WITH_PROPERTIES;
    uint64_t count = number_at((const uint8_t *)anchor + at, COUNT_SIZE, (uint8_t)anchor[BYTE_ORDER_AT]);
    for (at += COUNT_SIZE; at < size; at++)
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

/* A chunk is a header and then records, each a type and mostly a length. Times and attributes belong to the event that
 * follows them. */
static bool begins_with_record(int fd, uint64_t start, uint64_t end, bool has_events)
{
    enum { HEADER_SIZE = 18, END_OF_CHUNK = 0, TIME = 5, ATTRIBUTES = 6, LONG_LENGTH = 255, MOST_BEFORE_EVENT = 8 };
    uint8_t order = 0, head[10];
    file_read_at(fd, &order, 1, start + BYTE_ORDER_AT);
    uint64_t at = start + HEADER_SIZE;
    for (int i = 0; i < MOST_BEFORE_EVENT && at < end; i++) {
        memset(head, 0, sizeof head);
        file_read_at(fd, head, sizeof head, at);
        if (!has_events || (head[0] != TIME && head[0] != ATTRIBUTES))
            return head[0] != END_OF_CHUNK;
        if (head[0] == TIME)
            at += 9;
        else
            at += head[1] != LONG_LENGTH ? 2U + head[1] : sizeof head + MIN(number_at(head + 2, 8, order), end);
    }
    return false;
}

/* At the end of a file libotf2 takes its last chunk for the next, again and again. If that has records, callers stop it
 * by their count; if not, it never returns. */
static bool check_end(OTF2_Reader *reader, int fd, const char *path, uint64_t size, struct error *err)
{
    static const char whole[] = {2, 1}; /* the end of the file, and of the buffer */
    char tail[sizeof whole] = {0};
    if (size >= sizeof tail)
        file_read_at(fd, tail, sizeof tail, size - sizeof tail);
    if (memcmp(tail, whole, sizeof tail) != 0)
        return error_set(err, "%s: the file is cut short", path);
    uint64_t of_events = 0, of_definitions = 0;
    OTF2_Reader_GetChunkSize(reader, &of_events, &of_definitions);
    bool has_events = path_ends_with(path, ".evt");
    uint64_t chunk_size = MAX(has_events ? of_events : of_definitions, 1);
    return size < chunk_size || begins_with_record(fd, (size - 1) / chunk_size * chunk_size, size, has_events) ||
           error_set(err, "%s: the file is damaged: its last chunk is empty", path);
}

bool intact_check_file(OTF2_Reader *reader, const char *path, uint64_t *total_size, struct error *err)
{
    struct stat status = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool ok = fd >= 0 && fstat(fd, &status) == 0 ? check_end(reader, fd, path, (uint64_t)status.st_size, err)
                                                 : error_from_errno(err, "%s", path);
    if (fd >= 0)
        close(fd);
    *total_size += (uint64_t)status.st_size;
    return ok;
}
