/*
 * A SQLite VFS whose database pages reach the file from another thread. Finding memory for the page cache, or waiting
 * for a file server, can take the kernel as long as SQLite takes to make the pages. A failed write surfaces in a later
 * call, at the commit if not before. It takes no locks: nobody else may open the file meanwhile.
 */
#pragma once

#define WRITE_BEHIND_VFS "write-behind"

/* Once, before the first use. */
void write_behind_register(void);
