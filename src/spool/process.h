/*
 * One process image's file: a header, then chunks, back to back and page-aligned. The file runs ahead of its content,
 * by at most as much again. The process keeps no descriptor, so it lengthens the file by its path. If that fails, as
 * after dropping privileges, it sets `wanted_length`, makes a request, and waits for the keeper to clear the field.
 *
 * The process holds an exclusive flock() on the file through its mappings, and the kernel drops it at death or exec:
 * whoever can take a shared lock knows that the file is final. The lock is taken before the header is written, so
 * a file without a header belongs to a process that is starting, or that died doing so.
 *
 * A chunk is a run of records written by one thread. The writer fills a record, then advances `committed` with a
 * release store. Readers look no further, so a process killed in mid-record leaves a shorter trace, never a damaged
 * one. A chunk that was claimed but never begun is all zeros: step over it a page at a time.
 *
 * Under --keep-last the chunks form a ring, in which new ones take the place of old ones, and what lies between chunks
 * means nothing. The writer raises `from_ticks` and clears a chunk's magic before it changes any other byte of it. So
 * a copy of a chunk is whole if the chunk still has the same header afterwards.
 */
#pragma once

#include "spool/run.h"

#include <errno.h>
#include <stddef.h>
#include <sys/file.h>
#include <sys/stat.h>

#define SPOOL_PROCESS_MAGIC 0x434f525054464557U /* "WEFTPROC" */
#define SPOOL_CHUNK_MAGIC 0x4b4e484354464557U   /* "WEFTCHNK" */

/* Why events were lost. The numbers are stored in spools: add at the end. */
enum spool_loss {
    SPOOL_LOSS_DISK_FULL,
    SPOOL_LOSS_FILE_LIMIT,
    SPOOL_LOSS_NO_MEMORY,
    SPOOL_LOSS_REENTERED,
    SPOOL_LOSS_NAME_CUT,
    SPOOL_LOSS_UNTIMED, /* device work that its runtime gave no way to time */
    SPOOL_LOSS_RING_FULL,
    SPOOL_LOSS_OUT_OF_REACH,
    SPOOL_LOSS_COUNT,
    SPOOL_LOSS_SLOTS = 16
};

/* Bits of the gate, above the SPOOL_DOMAIN_BIT()s that turn single domains off. With none set, all is recorded. */
#define SPOOL_GATE_PAUSED (1ULL << 63)
#define SPOOL_GATE_SLOW_CLOCK (1ULL << 62) /* record, but not by the cycle counter */

#define SPOOL_GATE_DOMAINS (SPOOL_DOMAIN_BIT(SPOOL_DOMAIN_COUNT) - 1)

/* A started range, or a thread's name, that may outlast its records in a ring. */
struct spool_lasting {
    uint64_t key; /* the range's id, or SPOOL_LASTING_THREAD and the tid; 0 if the slot is free. Set last. */
    uint64_t ticks, tid;
    char name[232];
};

#define SPOOL_LASTING_THREAD (1ULL << 63)
#define SPOOL_LASTING_BUSY UINT64_MAX

/* A probe may rest while nothing is recorded. Whoever is about to turn recording on calls it until it has woken. */
struct spool_rest {
    uint32_t is_resting, calls;
};

/* Returns whether it is still resting. It then stays awake for a second at least. */
static inline bool spool_call_resting(struct spool_rest *rest)
{
    __atomic_fetch_add(&rest->calls, 1, __ATOMIC_SEQ_CST);
    return __atomic_load_n(&rest->is_resting, __ATOMIC_SEQ_CST);
}

/* A longer command line is cut a byte or two after this. */
enum { SPOOL_ARGUMENTS_LIMIT = 128 << 10 };

struct spool_process {
    uint64_t magic;
    uint32_t version, page_size;
    uint64_t header_size; /* with the text, rounded up to pages: the offset of the first chunk */

    uint32_t pid, parent_pid, group_id, session_id;
    uint64_t pid_namespace, time_namespace; /* inodes, or 0 */
    uint64_t birth_ns;                      /* when the kernel started the process; with the pid, it outlasts exec */
    struct spool_clock_sample attached;     /* when the recorder started, by the process's own clocks */

    /* The text after this struct, in this order; each string ends in a NUL. */
    uint32_t folder_size, arguments_size, environment_size;

    uint32_t lasting_size; /* the last so many bytes of the header are struct spool_lasting */
    uint64_t ring_size;    /* 0 if chunks are only ever added */
    uint32_t rank_plus_1;  /* what its MPI says; else 0 */
    uint16_t fatal_signal; /* what killed it, if the keeper was its parent by then; else 0 */
    uint8_t has_left;      /* by exit or exec, or the keeper saw it end. If not, and it is gone, it was killed */
    uint8_t ended_well;    /* for a ring: it has exited with status 0 */
    uint64_t gate;         /* loaded for every event, so in another cache line than what follows */

    uint64_t claimed;     /* the end of the last chunk */
    uint64_t alive_ticks; /* the process lived until at least then; raised by it and by the keeper */
    uint64_t losses[SPOOL_LOSS_SLOTS];

    /* If not 0, the file holds all events after the first and up to the second, and the rest are to be left out. */
    uint64_t from_ticks, until_ticks;

    uint64_t wanted_length, granted_length;
    struct spool_rest rest;
};

_Static_assert(offsetof(struct spool_process, claimed) == 128, "the layout is stored");

/* Whether the file's process still has it mapped. */
static inline bool spool_file_is_written(int fd)
{
    return flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

/* This process's, as the header holds it. `kind` is "pid" or "time". */
#define spool_own_namespace(kind) spool_inode_of("/proc/self/ns/" kind)

static inline uint64_t spool_inode_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

/* Whether the process recorded anything, or lost anything. */
static inline bool spool_holds_events(const struct spool_process *header)
{
    for (size_t i = 0; i < SPOOL_LOSS_SLOTS; i++)
        if (header->losses[i])
            return true;
    return header->claimed > header->header_size;
}

enum spool_chunk_flag {
    SPOOL_CHUNK_DEFINITIONS = 1, /* of the stream that holds the process's definitions, and belongs to no thread */
    SPOOL_CHUNK_NESTED = 2,      /* written by a signal handler that interrupted the recorder; carries no open ranges */
};

/* So many bytes before `committed` may still be rewritten: see recorder_amend(). */
enum { SPOOL_AMENDABLE_SIZE = 16 };

struct spool_chunk {
    uint64_t magic;
    uint32_t size;      /* with this header; whole pages */
    uint32_t committed; /* the end of the last whole record, from the start of the chunk */
    uint32_t sealed;    /* set, with a release store, once nothing more will be written */
    uint32_t flags;
    uint32_t stream;   /* numbers the process's writers; a thread has more than one if a signal handler needed it */
    uint32_t sequence; /* within the stream, from 0 */
    uint32_t tid, reserved;
    uint64_t first_ticks; /* no record in it is earlier */
    uint64_t last_ticks;  /* nor later; set before `sealed` */
};

/* Makes the gate close all domains but these, and leaves its other bits alone. */
static inline void spool_open_gate(struct spool_process *header, uint64_t domains)
{
    uint64_t closed = SPOOL_GATE_DOMAINS & ~(domains | SPOOL_DOMAIN_BIT(SPOOL_PROCESS));
    uint64_t gate = __atomic_load_n(&header->gate, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&header->gate, &gate, (gate & ~SPOOL_GATE_DOMAINS) | closed, true,
                                        __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
        continue;
}

/* On standby, what the process should be recording now. */
static inline uint64_t spool_captured_domains(const struct spool_live *live, uint32_t pid)
{
    uint64_t domains = __atomic_load_n(&live->capture_domains, __ATOMIC_SEQ_CST);
    uint32_t only = __atomic_load_n(&live->capture_pid, __ATOMIC_SEQ_CST);
    return !only || only == pid ? domains : 0;
}
