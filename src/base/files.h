/* Small file and path chores. Functions without an error argument leave the cause in errno. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Code that reads a spool takes what it cannot read for absent or damaged, and goes on. That must not get a good
 * recording deleted. So the functions here that open, read and list keep each thread's first failure, as ferror() does,
 * unless the file was only missing. The check fails if there was one since they were forgotten. */
void file_faults_forget(void);
bool file_faults_check(const char *path, struct error *err);

/* The part after the last slash. */
const char *path_base_name(const char *path);

/* The part before the last slash, or "."; the caller frees it. */
char *path_folder(const char *path);

/* Whether the name ends so, in any case. */
bool path_ends_with(const char *path, const char *ending);

/* `name` inside `folder`, or `name` itself if it is absolute; the caller frees it. */
char *path_join(const char *folder, const char *name);

/* What follows `folder` in a path that lies in it: nothing, or a slash and more. NULL for any other path. */
const char *path_within(const char *folder, const char *path);

/* A pattern for glob() that matches just this path; the caller frees it. */
char *path_as_pattern(const char *path);

/* open() with O_CLOEXEC. A file that it creates is private. */
int file_open_in(const char *folder, const char *name, int flags);

/* Closes `fd`, and returns whether that and the work before it went well; errno is that of the first failure.
 * A network file system may report a failed write only here. */
bool file_close_after(int fd, bool ok);

void file_remove_in(const char *folder, const char *name);

bool file_write_all(int fd, const void *bytes, size_t size);

/* Moves the descriptor's position. */
bool file_write_at(int fd, const void *bytes, size_t size, uint64_t offset);

/* Reads until `size` bytes or the end of the file; returns how many, or -1. */
ssize_t file_read_at(int fd, void *bytes, size_t size, uint64_t offset);

/* The whole file and a NUL, which the caller frees; NULL if it is unreadable or over `limit` bytes (EFBIG).
 * `size` may be NULL. */
char *file_read_all(const char *path, size_t limit, size_t *size);
char *file_read_in(const char *folder, const char *name, size_t limit, size_t *size);

/* As file_read_all(), for a file that the user named. `limit` is whole MiB. The error does not name the file. */
char *file_read_named(const char *path, size_t limit, size_t *size, struct error *err);

/* $TMPDIR, or /tmp. */
const char *folder_for_scratch(void);

/* A nameless file in `folder` that vanishes when closed; -1 on failure. */
int file_open_scratch(const char *folder, struct error *err);

/* Creates the folder and any missing parents. */
bool folder_create(const char *path, struct error *err);

/* The names in a folder, sorted, without "." and "..". Free them with array_free_strings(). */
bool folder_list(const char *path, char ***names, struct error *err);

/* Removes a file, or a folder and all in it, without following links. A missing path is no failure. */
bool path_remove(const char *path);
