#include "formats/spool/inventory.h"

#include "formats/spool/cursor.h"
#include "formats/spool/image.h"
#include "formats/spool/secrets.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WINDOW_SIZE = 128 << 10, BLOCK_SIZE = 512 };

static bool is_event(const struct spool_record *record)
{
    return record->type == SPOOL_BEGIN || record->type == SPOOL_INSTANT ||
           (record->type == SPOOL_NOTE && record->domain != SPOOL_PROCESS);
}

/* Chunk by chunk, with names that are forgotten each time, since order does not matter here. */
static uint64_t count_events(int fd, const struct spool_process *header)
{
    struct spool_file file = {.fd = fd, .window_size = WINDOW_SIZE};
    struct chunk_place *chunks = spool_file_find_chunks(&file, header);
    uint64_t count = 0;
    for (size_t i = 0; i < arrlenu(chunks); i++) {
        struct string_pool names;
        struct cursor cursor;
        string_pool_init(file.strings = &names);
        cursor_init(&cursor, &chunks[i], &chunks[i + 1]);
        while (cursor_advance(&cursor, &file))
            count += is_event(&cursor.record) && cursor.ticks > header->from_ticks;
        cursor_free(&cursor);
        string_pool_free(&names);
    }
    arrfree(chunks);
    return count;
}

static char *read_command(int fd, const struct spool_process *header)
{
    char **texts[3];
    struct buffer command = {0};
    enum secret_hint next = SECRET_NONE;
    image_read_texts(fd, header, texts);
    for (size_t i = 0; texts[1][i]; i++) {
        buffer_put_text(&command, i ? " " : "");
        secrets_mask(&command, texts[1][i], &next);
    }
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        array_free_strings(texts[i]);
    return buffer_take(&command);
}

bool inventory_take(const char *path, struct inventory *inventory)
{
    *inventory = (struct inventory){0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct spool_process header;
    struct stat status;
    bool ok = image_read_header(fd, &header) == IMAGE_SOUND && fstat(fd, &status) == 0;
    if (ok) {
        *inventory = (struct inventory){.events = count_events(fd, &header),
                                        .bytes = (uint64_t)status.st_blocks * BLOCK_SIZE,
                                        .is_alive = spool_file_is_written(fd),
                                        .command = read_command(fd, &header)};
        for (size_t cause = 0; cause < SPOOL_LOSS_COUNT; cause++)
            inventory->losses += header.losses[cause];
    }
    if (fd >= 0)
        close(fd);
    return ok;
}
