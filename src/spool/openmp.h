/* OpenMP's events, in the domain SPOOL_OPENMP, and the categories that --ompt-trace chooses them by. */
#pragma once

#include "spool/module.h"

#include <stddef.h>
#include <strings.h>

/* clang-format off */
/*    identifier         name after "omp_"    category. The order gives rocprofv3's operation numbers. */
#define OPENMP_OPERATIONS(O) \
    O(THREAD_BEGIN,      "thread_begin",       "thread") \
    O(THREAD_END,        "thread_end",         "thread") \
    O(PARALLEL_BEGIN,    "parallel_begin",     "parallel") \
    O(PARALLEL_END,      "parallel_end",       "parallel") \
    O(TASK_CREATE,       "task_create",        "task") \
    O(TASK_SCHEDULE,     "task_schedule",      "task") \
    O(IMPLICIT_TASK,     "implicit_task",      "parallel") \
    O(DEVICE_INITIALIZE, "device_initialize",  "device") \
    O(DEVICE_FINALIZE,   "device_finalize",    "device") \
    O(DEVICE_LOAD,       "device_load",        "device") \
    O(SYNC_REGION_WAIT,  "sync_region_wait",   "sync") \
    O(MUTEX_RELEASED,    "mutex_released",     "mutex") \
    O(DEPENDENCES,       "dependences",        "task") \
    O(TASK_DEPENDENCE,   "task_dependence",    "task") \
    O(WORK,              "work",               "parallel") \
    O(MASKED,            "masked",             "parallel") \
    O(SYNC_REGION,       "sync_region",        "sync") \
    O(LOCK_INIT,         "lock_init",          "mutex") \
    O(LOCK_DESTROY,      "lock_destroy",       "mutex") \
    O(MUTEX_ACQUIRE,     "mutex_acquire",      "mutex") \
    O(MUTEX_ACQUIRED,    "mutex_acquired",     "mutex") \
    O(NEST_LOCK,         "nest_lock",          "mutex") \
    O(FLUSH,             "flush",              "sync") \
    O(CANCEL,            "cancel",             "sync") \
    O(REDUCTION,         "reduction",          "parallel") \
    O(DISPATCH,          "dispatch",           "parallel") \
    O(TARGET,            "target_emi",         "target") \
    O(TARGET_DATA_OP,    "target_data_op_emi", "target") \
    O(TARGET_SUBMIT,     "target_submit_emi",  "target") \
    O(ERROR,             "error",              "error")
/* clang-format on */

#define OPENMP_IDENTIFIER(identifier, name, category) OPENMP_##identifier,
enum openmp_operation { OPENMP_OPERATIONS(OPENMP_IDENTIFIER) OPENMP_OPERATION_COUNT };

#define OPENMP_DESCRIPTION(identifier, name, category) {"omp_" name, category},
static const struct {
    const char *name, *category;
} openmp_operations[] = {OPENMP_OPERATIONS(OPENMP_DESCRIPTION)};

/* For help and messages. */
#define OPENMP_CATEGORY_NAMES "thread parallel task sync mutex target device error"

/* Masks for spool_control.openmp_operations. */
#define OPENMP_BIT(operation) (1ULL << (operation))
#define OPENMP_ALL_OPERATIONS (OPENMP_BIT(OPENMP_OPERATION_COUNT) - 1)

/* The operations of a category, in any case; 0 if there is no such category ("all" is none). */
static inline uint64_t openmp_category_operations(const char *category)
{
    uint64_t mask = 0;
    for (size_t i = 0; i < OPENMP_OPERATION_COUNT; i++)
        if (strcasecmp(openmp_operations[i].category, category) == 0)
            mask |= OPENMP_BIT(i);
    return mask;
}

/* What a run without trace options records: all but the events that can come once per iteration. */
static inline uint64_t openmp_default_operations(void)
{
    return OPENMP_ALL_OPERATIONS &
           ~(openmp_category_operations("mutex") | openmp_category_operations("task") | OPENMP_BIT(OPENMP_DISPATCH));
}

/*
 * The payload of each instant and begin is a word: a code site (module.h) and, above it, a team.
 *
 * A worker learns that its region is over only when it is woken for the next, so the runtime reports the ends of its
 * last barrier and of its implicit task late, or never. Those ranges name their team, and so does the implicit task
 * of the team's primary thread, whose end is theirs too. Other events have team 0. No two teams that exist at one
 * time have the same number.
 */
enum { OPENMP_TEAM_BITS = 63 - SPOOL_SITE_BITS };
#define OPENMP_PRIMARY (1ULL << 63) /* set for the primary thread */

static inline uint32_t openmp_team(uint64_t word)
{
    return (uint32_t)((word & ~OPENMP_PRIMARY) >> SPOOL_SITE_BITS);
}

enum openmp_note {
    OPENMP_PLACE, /* a definition: a site, and as text what the compiler says of it: ";file;function;line;column;;" */
    OPENMP_TEAM_END, /* stands in for a primary thread's implicit task that was not recorded: its word */
};
