#include "formats/spool/image.h"

#include "base/array.h"
#include "base/files.h"

enum { SMALLEST_PAGE = 4 << 10, LARGEST_HEADER = 4 << 20 };

enum image_state image_read_header(int fd, struct spool_process *header)
{
    *header = (struct spool_process){0};
    ssize_t size = fd < 0 ? 0 : file_read_at(fd, header, sizeof *header, 0);
    if (size == 0 || (size == sizeof *header && !header->magic && !header->version))
        return IMAGE_NOT_BEGUN;
    uint64_t text_size = (uint64_t)header->folder_size + header->arguments_size + header->environment_size;
    bool sound = size == sizeof *header && header->magic == SPOOL_PROCESS_MAGIC && header->version == SPOOL_VERSION &&
                 header->page_size >= SMALLEST_PAGE && header->header_size % header->page_size == 0 &&
                 header->header_size <= LARGEST_HEADER &&
                 sizeof *header + text_size + header->lasting_size <= header->header_size &&
                 header->claimed >= header->header_size;
    return sound ? IMAGE_SOUND : IMAGE_DAMAGED;
}

void image_read_texts(int fd, const struct spool_process *header, char **texts[3])
{
    const uint32_t sizes[] = {header->folder_size, header->arguments_size, header->environment_size};
    uint64_t offset = sizeof *header;
    for (size_t i = 0; i < COUNT_OF(sizes); offset += sizes[i++]) {
        char *block = xcalloc(sizes[i] + 1, 1);
        ssize_t size = file_read_at(fd, block, sizes[i], offset);
        texts[i] = NULL;
        for (const char *text = block; text - block < size; text += strlen(text) + 1)
            arrput(texts[i], xstrdup(text));
        arrput(texts[i], NULL);
        free(block);
    }
}
