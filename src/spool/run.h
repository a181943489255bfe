/*
 * A spool is a private folder that holds one run:
 *
 *   control    struct spool_control: what to record. The launcher writes it and every traced process maps it.
 *   clock      struct spool_clock_sample, appended by the keeper: the one table that turns ticks into time.
 *   host       the machine and its devices, as text, so that any other host can convert the run.
 *   PID-N.spool  one per process image (process.h). An exec starts a new one with the same pid.
 *
 * Traced processes find the folder in SPOOL_VARIABLE. Numbers are in the byte order of the machine.
 */
#pragma once

#include "spool/domain.h"

#include <linux/futex.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define SPOOL_VARIABLE "WEFT_SPOOL"
#define SPOOL_CONTROL_FILE "control"
#define SPOOL_CLOCK_FILE "clock"
#define SPOOL_HOST_FILE "host"
#define SPOOL_PROCESS_SUFFIX ".spool"

#define SPOOL_CONTROL_MAGIC 0x4c52544354464557U /* "WEFTCTRL" */

enum { SPOOL_VERSION = 1, SPOOL_MAX_PERIODS = 256, SPOOL_MAX_TRIGGERS = 8 };

enum spool_clock {
    SPOOL_CLOCK_CYCLES,   /* ticks are the processor's cycle counter */
    SPOOL_CLOCK_BOOTTIME, /* ticks are nanoseconds of CLOCK_BOOTTIME */
};

/* `repeat` cycles of waiting, then recording; 0 repeats until the end. */
struct spool_period {
    uint64_t delay_ns, duration_ns, repeat;
};

/* A range's name, which may end in '*', and a duration. */
struct spool_trigger {
    uint64_t ticks;
    char name[120];
};

/* How a run is steered while it goes on. All is read and written atomically. */
struct spool_live {
    /* On standby, what is being captured: the SPOOL_DOMAIN_BIT()s, or 0; and the only pid to record, or 0 for any.
     * Whoever changes them then sets every file's gate, and a new process sets its own after making its file. */
    uint64_t capture_domains;
    uint32_t capture_pid;
    uint32_t captures; /* how many have begun */
    uint32_t endings;  /* raised by the keeper when the program ends, and again after the last process */

    uint32_t length_requests; /* from processes that cannot lengthen their files: see process.h */

    uint32_t requests; /* for snapshots */
    uint32_t fired;    /* how many of them came from a trigger */
    uint64_t quiet_until_ticks;
    struct spool_trigger cause; /* the range that fired last */
};

/* The keeper waits on each counter of requests. */
static inline void spool_make_request(uint32_t *counter)
{
    __atomic_fetch_add(counter, 1, __ATOMIC_SEQ_CST);
    syscall(SYS_futex, counter, FUTEX_WAKE, 1, NULL, NULL, 0);
}

/* May return early. `timeout` may be NULL. */
static inline void spool_await_request(uint32_t *counter, uint32_t seen, const struct timespec *timeout)
{
    syscall(SYS_futex, counter, FUTEX_WAIT, seen, timeout, NULL, 0);
}

/* Why a program that a traced process started cannot join the run. */
enum spool_escape {
    SPOOL_ESCAPE_ENVIRONMENT,
    SPOOL_ESCAPE_ACCESS,
    SPOOL_ESCAPE_STATIC,
    SPOOL_ESCAPE_32_BIT,
    SPOOL_ESCAPE_PRIVILEGED,
    SPOOL_ESCAPE_COUNT,
    SPOOL_ESCAPE_NONE = SPOOL_ESCAPE_COUNT
};

struct spool_escapes {
    uint32_t count;
    char first_program[60];
};

struct spool_control {
    uint64_t magic;
    uint32_t version, clock;
    uint64_t time_namespace; /* the inode of the keeper's, which the clock table belongs to; 0 if there are none */

    uint64_t domains;           /* SPOOL_DOMAIN_BIT()s to record */
    uint64_t silent_domains;    /* those of them that only serve others, as ranges serve --kernel-rename */
    uint64_t openmp_operations; /* a bit for each operation of openmp.h */
    uint8_t honour_pause, start_paused, count_pauses;
    uint8_t cuda_queries;      /* also the calls that only look something up */
    uint8_t store_environment; /* keep every variable and argument, secrets too */

    uint8_t standby;    /* record only during captures */
    uint8_t is_excerpt; /* this spool is a capture or a snapshot, copied from a running one */

    uint64_t keep_bytes; /* if not 0, the most that a process's file may take: its chunks form a ring */
    uint32_t trigger_count, most_triggered;
    uint64_t trigger_pause_ticks; /* the least time between two snapshots that triggers ask for */
    struct spool_trigger triggers[SPOOL_MAX_TRIGGERS];
    double ticks_per_ns; /* roughly */

    uint32_t period_count;
    struct spool_period periods[SPOOL_MAX_PERIODS]; /* time zero is each process's attach_ns */

    /* Variables to keep in process headers besides those of environment.h, because a placeholder or a rank option
     * names them. Each name ends in a NUL. They do not reach the trace. */
    char extra_variables[2048];

    /* Written by traced processes. */
    uint32_t untraced_processes; /* could not create their file; added atomically */
    int32_t untraced_errno;
    struct spool_escapes escapes[SPOOL_ESCAPE_COUNT];
    struct spool_live live;
};

struct spool_clock_sample {
    uint64_t ticks, boot_ns, wall_ns;
};

static inline uint64_t spool_clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* SPOOL_CYCLE_CLOCKSOURCE is the kernel's name for the counter: where the kernel keeps time by it, it is steady and
 * the same on all processors. */
#if defined(__x86_64__)
#define SPOOL_CYCLE_CLOCKSOURCE "tsc"
static inline uint64_t spool_cycles(void)
{
    return __builtin_ia32_rdtsc();
}

/* Keeps the counter from being read before earlier loads. */
static inline void spool_cycle_fence(void)
{
    __builtin_ia32_lfence();
}
#elif defined(__aarch64__)
#define SPOOL_CYCLE_CLOCKSOURCE "arch_sys_counter"
static inline uint64_t spool_cycles(void)
{
    uint64_t cycles;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
}

static inline void spool_cycle_fence(void)
{
    __asm__ volatile("isb" ::: "memory");
}
#else
#error "weft records on x86-64 and AArch64"
#endif

static inline uint64_t spool_ticks(enum spool_clock clock)
{
    if (clock == SPOOL_CLOCK_BOOTTIME)
        return spool_clock_ns(CLOCK_BOOTTIME);
    spool_cycle_fence();
    return spool_cycles();
}

/* Of a few tries, the one least disturbed by an interrupt or a cold cache. */
static inline struct spool_clock_sample spool_sample_clock(enum spool_clock clock)
{
    struct spool_clock_sample best = {0};
    uint64_t best_width = UINT64_MAX;
    for (int i = 0; i < 5; i++) {
        uint64_t before = spool_ticks(clock), boot_ns = spool_clock_ns(CLOCK_BOOTTIME), after = spool_ticks(clock);
        uint64_t wall_ns = spool_clock_ns(CLOCK_REALTIME), width = spool_ticks(clock) - before;
        if (width < best_width) {
            uint64_t ticks = clock == SPOOL_CLOCK_BOOTTIME ? boot_ns : before + (after - before) / 2;
            best = (struct spool_clock_sample){ticks, boot_ns, wall_ns};
            best_width = width;
        }
    }
    return best;
}
