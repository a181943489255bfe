/*
 * Each thread's open OpenMP constructs, recorded or not. They give a site to events that come without one, and keep
 * ranges paired where the runtime does not: some constructs never report their end, and an untied task may end one on
 * another thread than it began it.
 */
#pragma once

#include "probes/ompt/tool.h"
#include "recorder/recorder.h"

struct scope {
    uint64_t word;       /* of its range (spool/openmp.h) */
    uint64_t key;        /* from scope_key() */
    uint8_t teams_led;   /* by this thread, out to here */
    bool is_worksharing; /* so it is over by the next barrier or worksharing construct */
    bool is_wanted, is_recorded;
};

/* The site of the threads that libomp keeps waiting for `target nowait`. Their idling is not recorded. */
enum { SITE_OF_HELPERS = 1 };

struct scopes {
    struct scope *top; /* NULL until the first scope; `base` is a blank one */
    struct scope *base, *last;
    bool left_barrier; /* nothing has begun or ended since */
};

extern FAST_THREAD_LOCAL struct scopes scopes __attribute__((visibility("hidden")));

/* An end closes the innermost scope with the same operation and `detail`. */
static inline uint64_t scope_key(enum openmp_operation operation, uint64_t detail)
{
    return detail << 8 | operation;
}

static inline const struct scope *scope_innermost(void)
{
    static const struct scope none;
    return scopes.top ? scopes.top : &none;
}

static inline bool scope_is_runtimes(const void *address)
{
    return (uintptr_t)address - tool.runtime.start < tool.runtime.size;
}

/* The runtime gives no address for some events, and one of its own where the program's call was a jump. */
static inline uint64_t scope_site(const void *return_address)
{
    bool is_programs = return_address && !scope_is_runtimes(return_address);
    return is_programs ? modules_site(return_address) : scope_innermost()->word & SPOOL_SITE_MASK;
}

void scope_begin(uint64_t key, uint64_t word, bool is_worksharing);

/* Also closes what is still open inside it. Looks no further out than the innermost implicit task. */
void scope_end(uint64_t key);

/* For a construct's callback, which may report a beginning, an end or both. */
static inline void scope_report(int endpoint, uint64_t key, const void *return_address)
{
    if (endpoint & OMPT_BEGIN)
        scope_begin(key, scope_site(return_address), false);
    if (endpoint & OMPT_END)
        scope_end(key);
}

void scope_instant(enum openmp_operation operation, uint64_t site);

/* Closes all, and frees the thread's memory. */
void scopes_finish(void);
