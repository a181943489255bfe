#include "formats/csv/row_groups.h"

#include "base/files.h"
#include "base/key_sort.h"
#include "base/scratch.h"

enum { BATCH_BYTES = 4 << 20 };

/* Followed by the length of each cell and then by their texts, all unaligned. */
struct row_header {
    uint64_t line;
    uint32_t size, lacks_line_end;
};

static struct row_header header_at(const struct row_groups *groups, size_t offset)
{
    struct row_header header;
    memcpy(&header, groups->rows.data + offset, sizeof header);
    return header;
}

static bool write_batch(struct row_groups *groups, struct error *err)
{
    struct buffer *scratch = &groups->scratch;
    if (!scratch->label && !scratch_open(scratch, folder_for_scratch(), err))
        return false;
    sort_by_key(groups->places);
    for_each_in (place, groups->places) {
        struct row_block *block = arrslot(groups->latest, place->key);
        if (place == groups->places || place[-1].key != place->key) {
            struct row_block begun = {scratch->drained + scratch->length, sizeof *block};
            buffer_put(scratch, block, sizeof *block);
            *block = begun;
        }
        uint32_t size = header_at(groups, place->value).size;
        buffer_put(scratch, groups->rows.data + place->value, size);
        block->size += size;
    }
    arrclear(groups->places);
    groups->rows.length = 0;
    return scratch_flush(scratch, err);
}

bool row_groups_add(struct row_groups *groups, uint32_t group, const struct csv_scanner *scanner, struct error *err)
{
    size_t count = arrlenu(scanner->headings), text_at = sizeof(struct row_header) + count * sizeof(uint32_t);
    struct row_header header = {scanner->line, (uint32_t)text_at, scanner->lacks_line_end};
    for (size_t i = 0; i < count; i++)
        header.size += (uint32_t)scanner->cells[i].length;
    arrput(groups->places, ((struct heap_item){group, groups->rows.length}));
    char *row = memcpy(buffer_reserve(&groups->rows, header.size), &header, sizeof header), *text = row + text_at;
    for (size_t i = 0; i < count; i++) {
        uint32_t length = (uint32_t)scanner->cells[i].length;
        memcpy(row + sizeof header + i * sizeof length, &length, sizeof length);
        text = mempcpy(text, scanner->cells[i].text, length);
    }
    buffer_commit(&groups->rows, text);
    return groups->rows.length < BATCH_BYTES || write_batch(groups, err);
}

bool row_groups_choose(struct row_groups *groups, uint32_t group, struct error *err)
{
    if (arrlenu(groups->places) && !write_batch(groups, err))
        return false;
    arrfree(groups->places);
    buffer_free(&groups->rows);
    groups->next = 0;
    arrclear(groups->unread);
    for (struct row_block block = *arrslot(groups->latest, group); block.size;) {
        arrput(groups->unread, block);
        if (!scratch_read(&groups->scratch, &block, sizeof block, block.offset, err))
            return false;
    }
    return true;
}

enum csv_step row_groups_next(struct row_groups *groups, struct csv_scanner *scanner, struct error *err)
{
    if (groups->next == groups->rows.length) {
        if (!arrlenu(groups->unread))
            return CSV_END;
        struct row_block block = arrpop(groups->unread);
        groups->rows.length = 0;
        if (!scratch_read(&groups->scratch, buffer_reserve(&groups->rows, block.size), block.size, block.offset, err))
            return CSV_FAILED;
        groups->rows.length = block.size;
        groups->next = sizeof block;
    }
    struct row_header header = header_at(groups, groups->next);
    size_t count = arrlenu(scanner->headings);
    const char *lengths = groups->rows.data + groups->next + sizeof header, *text = lengths + count * sizeof(uint32_t);
    arrsetlen(scanner->cells, count);
    for (size_t i = 0; i < count; i++) {
        uint32_t length;
        memcpy(&length, lengths + i * sizeof length, sizeof length);
        scanner->cells[i] = (struct text_span){text, length};
        text += length;
    }
    scanner->line = header.line;
    scanner->lacks_line_end = header.lacks_line_end;
    groups->next += header.size;
    return CSV_ROW;
}

void row_groups_free(struct row_groups *groups)
{
    buffer_free(&groups->scratch);
    buffer_free(&groups->rows);
    arrfree(groups->latest);
    arrfree(groups->places);
    arrfree(groups->unread);
}
