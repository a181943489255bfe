/*
 * Where a command's files go: FOLDER/PREFIX_NAME. They are written in a hidden folder beside their place and move
 * there together once all are complete, so a failure or a kill leaves no partial output.
 */
#pragma once

#include "base/buffer.h"

struct destination;

/* `prefix` may hold slashes. Creates the folders, and clears what a killed command left for the same prefix. */
struct destination *destination_open(const char *folder, const char *prefix, struct error *err);

/* For writing in the hidden folder of another process, which publishes or discards it. */
struct destination *destination_borrow(const char *staging_folder, const char *stem);

/* The hidden folder. Whatever is in it gets published, subfolders too; nameless scratch files may go here. */
const char *destination_staging_folder(const struct destination *destination);

/* Whether another command was writing to the same prefix when this one opened it. */
bool destination_is_shared(const struct destination *destination);

/* The last part of the prefix. */
const char *destination_stem(const struct destination *destination);

/* Where to write PREFIX_NAME ("results.db"); the caller frees it. Any thread may call. */
char *destination_path(const struct destination *destination, const char *name);

/* Opens PREFIX_NAME for writing. Any thread may call. */
bool destination_create(const struct destination *destination, const char *name, struct buffer *file,
                        struct error *err);

/* Makes destination_publish() refuse to replace this file, or a folder that holds it. */
void destination_protect(struct destination *destination, const char *input_path);

/* Names a file that the command writes only if it has something to put there, by what follows the prefix; `*` and `[`
 * work as in the shell. Unless it is an input, destination_publish() removes what an earlier run left under that name,
 * which would pass for part of the new result. FOLDER/PATTERN names a folder, which goes if all its files match. */
void destination_supersede(struct destination *destination, const char *ending_format, ...) PRINTF_LIKE(2);

/* From now on INT, TERM and HUP discard what is not published before they end the process. For one destination at a
 * time; call it while the process has no other thread at work. */
void destination_discard_on_signal(struct destination *destination);

/* Moves all into place, replacing older files, and announces each on stderr. An older folder is replaced only if its
 * files are of the same kinds as the new one's. */
bool destination_publish(struct destination *destination, struct error *err);

/* Discards whatever was not published. NULL is allowed. */
void destination_close(struct destination *destination);
