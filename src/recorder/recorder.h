/*
 * What probes call to record. Every function here may be called from any thread, from a signal handler, before
 * constructors have run and after a fork, and does nothing in a process that weft is not tracing. None changes
 * errno. Recording takes no lock, allocation or system call, but for the change of chunk.
 *
 * An event has a domain, an operation (a constant below 65,536 that the domain's decoder knows) and a payload of
 * whole words that is copied. The reader adds the thread, the time, ids and nesting.
 */
#pragma once

#include "spool/process.h"
#include "spool/record.h"

#include <stddef.h>

/* Marks a function that the program or a runtime calls by name. Nothing else is exported. */
#define ENTRY_POINT __attribute__((visibility("default")))

/* Thread-local data that is reached without a call, and so without an allocation. Keep it small. */
#define FAST_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* The run's settings; NULL if this process is not being traced. */
const struct spool_control *recorder_control(void);

/* Whether the run asked for the domain at all. For deciding whether to install a hook. */
bool recorder_traces(enum spool_domain domain);

/* The same for any of these SPOOL_DOMAIN_BIT()s. */
static inline bool recorder_traces_any(uint64_t domains)
{
    const struct spool_control *control = recorder_control();
    return control && control->domains & domains;
}

/* Whether an event that began now would probably be recorded. One load, for skipping work that only serves one. */
static inline bool recorder_is_on(enum spool_domain domain);

/* As recorder_is_on(), and false outside the collection periods too, for which it reads the clock. For work that
 * costs far more than an event, or that leaves follow-ups. */
static inline bool recorder_is_due(enum spool_domain domain);

/* Opens a range on the domain's stack; true if it is recorded. Recorded or not, each needs its recorder_end(). */
static inline bool recorder_begin(enum spool_domain domain, unsigned operation, const void *payload, size_t words);

/* As recorder_begin() for the marker domain, with a name in place of an operation. The name is copied. */
static inline void recorder_push(const char *name);

/* Closes the innermost range of the domain's stack, if there is one. Recorded exactly if its begin was. */
static inline void recorder_end(enum spool_domain domain, const void *payload, size_t words);

/* As recorder_begin() and recorder_end(), for payloads that mostly come again word for word, and then take no room.
 * Such an end must not be amended. */
static inline bool recorder_begin_recurring(enum spool_domain domain, unsigned operation, const uint64_t *payload,
                                            size_t words);
static inline void recorder_end_recurring(enum spool_domain domain, const uint64_t *payload, size_t words);

/* Makes the pushed range that has `outward` others above it the innermost, so that it can end before they do. The
 * marker stack must be no deeper than RECORDER_TRACKED_DEPTH. */
void recorder_raise(uint32_t outward);

/* Do what recorder_begin() and recorder_end() would if that is only to count, and return whether it was. A probe that
 * tries these first, and has the rest in another function, sets up no stack frame while recording is off. */
static inline bool recorder_skip_begin(enum spool_domain domain);
static inline bool recorder_skip_end(enum spool_domain domain);

/* How many ranges this thread has open on the domain's stack, recorded or not. */
static inline uint32_t recorder_depth(enum spool_domain domain);

/* A point in time that gets a correlation id of its own; true if it is recorded. */
static inline bool recorder_instant(enum spool_domain domain, unsigned operation, const void *payload, size_t words);

/* A fact for the domain's decoder, such as a kernel's submission; true if it is recorded. */
static inline bool recorder_note(enum spool_domain domain, unsigned operation, const void *payload, size_t words);

/* An instant or a note with a name in place of an operation; true if it is recorded. */
static inline bool recorder_named(enum spool_type type, enum spool_domain domain, const char *name, const void *payload,
                                  size_t words);

/* A note that completes an earlier one, and so is recorded even while paused. The reader meets it after all that
 * happened before it, on whichever thread. */
void recorder_follow_up(enum spool_domain domain, unsigned operation, const void *payload, size_t words);

/* A note that later events depend on, such as a kernel's name. Recorded whatever is on or paused, under a lock, in a
 * stream of its own. `text` follows the payload, with a NUL, and may be NULL. A forked child starts with none. */
void recorder_define(enum spool_domain domain, unsigned operation, const void *payload, size_t words, const char *text);

/* One line for the user, printed when the trace is written and kept in it: why a runtime could not be traced, say. */
void recorder_notice(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Turns recording off or on again for the whole process, and for the children that it forks from now on. */
void recorder_set_paused(bool paused);

/* As recorder_begin(), whether or not the process is paused. */
void recorder_begin_unpaused(enum spool_domain domain, unsigned operation);

/* Stands for the thread's latest record: it changes when the thread records anything. 0 if it cannot tell. */
static inline uint64_t recorder_mark(void);

/* Whether that record is an end with so many words. */
static inline bool recorder_last_is_end(enum spool_domain domain, size_t words);

/* Rewrites the last words of that record, up to SPOOL_AMENDABLE_SIZE bytes, if it is still the latest. */
static inline bool recorder_amend(uint64_t mark, const uint64_t *payload, size_t words);

/* The process's rank in its job, which takes precedence over the environment's. */
void recorder_set_rank(uint32_t rank);

void recorder_count_loss(enum spool_loss cause, uint64_t events);

/* Changes in a forked child, whose file has none of the parent's definitions. Not 0 while tracing. */
uint32_t recorder_generation(void);

#include "recorder/fast_path.h"
