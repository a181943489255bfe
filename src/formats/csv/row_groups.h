/* The rows of a file, set aside in a scratch file so that each group's can be read in turn, in the order they had. */
#pragma once

#include "base/heap.h"
#include "formats/csv/scanner.h"

/* Where some rows of one group lie in the scratch file. Its size is 0 if there are none. */
struct row_block {
    uint64_t offset, size;
};

/* A zeroed one is empty. */
struct row_groups {
    struct buffer scratch;
    struct row_block *latest; /* array, by group; each block starts with the one before it */
    struct buffer rows;       /* those that are yet to be written; later the block that is being read */
    struct heap_item *places; /* array: for each row that is yet to be written, its group and its offset in `rows` */
    struct row_block *unread; /* array: the chosen group's, last first */
    size_t next;              /* in `rows` */
};

/* Keeps the scanner's current row. Groups are numbered densely. */
bool row_groups_add(struct row_groups *groups, uint32_t group, const struct csv_scanner *scanner, struct error *err);

/* No row may be added afterwards. */
bool row_groups_choose(struct row_groups *groups, uint32_t group, struct error *err);

/* Makes the chosen group's next row the scanner's current one. */
enum csv_step row_groups_next(struct row_groups *groups, struct csv_scanner *scanner, struct error *err);

void row_groups_free(struct row_groups *groups);
