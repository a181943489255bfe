/* The process's file in the spool, and the settings of the run. Of the probes, only probes/common may use it. */
#pragma once

#include "recorder/stream.h"

#include <pthread.h>
#include <signal.h>
#include <stddef.h>

/* Where the recorder makes system calls or takes locks. Inside, the thread cannot be cancelled or take a signal;
 * afterwards errno is as it was. */
struct section {
    sigset_t signals;
    int saved_errno, cancel_state;
};

/* False if the thread is in a section already, as when a function that we call was itself wrapped and traced. */
bool section_enter(struct section *section);
void section_leave(const struct section *section);

/* Zeroed private memory that is zeroed again in a forked child; NULL on failure. */
void *process_map_memory(size_t size);

/* Joins the run if there is one and that has not been tried. Returns the gate, which is all closed if not. */
const uint64_t *process_gate(void);

/* In a section. Maps `*size` more bytes of the file, backed by the disk; fewer if space is short, but at least
 * `least`. NULL if it cannot: see process_stop_cause(). */
struct spool_chunk *process_claim_chunk(size_t least, size_t *size, bool for_definitions);

/* In a section. Seals a chunk, and gives up its memory. NULL is allowed. */
void process_release_chunk(char *memory);

enum spool_loss process_stop_cause(void);

/* After a claim has failed: whether a later one may succeed. */
bool process_may_get_room(void);

/* The header's slots. NULL if there are none, or if they have never been used and need not be `now`. */
struct spool_lasting *process_lasting_slots(bool now, size_t *count);

/* The part of the control page that processes write. Only for one that is being traced. */
struct spool_live *process_live(void);

/* The run that this process or an ancestor has found, or NULL. Never joins it, so a child of vfork() may ask. */
struct spool_control *process_known_run(const char **folder);

/* The process is about to exec, or has failed to; or is about to exit. A child of vfork() may call these. */
void process_note_leaving(bool is_leaving);
void process_note_status(int status, void *unused);

uint32_t process_next_stream(void);

struct shared_stream {
    pthread_mutex_t lock;
    struct stream stream;
};

struct shared_stream *process_definitions(void);

enum { SPARE_THREAD_LIMIT = 16 };

/* The states of threads that have ended, for new ones to take. Read and written atomically. */
struct spare_threads {
    struct recorder_thread *threads[SPARE_THREAD_LIMIT];
    uint32_t chunk_bytes;
};

/* NULL if the process is not traced. */
struct spare_threads *process_spare_threads(void);

/* Only for a process that is being traced. */
struct spool_rest *process_rest(void);

/* When this process's collection periods began. */
uint64_t process_attach_ns(void);
