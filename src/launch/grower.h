/* Lengthens the files of processes that cannot do it themselves (spool/process.h), from a thread of the keeper. */
#pragma once

struct grower;

/* For the live folder, which may then be moved. The calling thread has all signals blocked. NULL on failure. */
struct grower *grower_start(const char *folder);

/* NULL is allowed. */
void grower_stop(struct grower *grower);
