/* Copies that can be trusted with the only instance of a file. Failures leave their cause in errno. */
#pragma once

#include <stdbool.h>

/* Makes a new file with the content, permissions and times of another. */
bool file_copy(const char *from, const char *to);

/* Whether `copy` is a regular file, and no symbolic link, with the content of `original`. */
bool file_is_copy(const char *copy, const char *original);

/* Waits until the file is on the disk. */
bool file_sync(const char *path);
