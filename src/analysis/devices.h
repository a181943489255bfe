/* Follows each device through time: what kept it busy, and why it was idle. */
#pragma once

#include "analysis/threads.h"

/* Device time that does no computing. Each nanosecond of it belongs to one of these at most. */
enum loss_kind {
    LOSS_HOST_LATE,
    LOSS_SYNC,
    LOSS_COPIES,
    LOSS_SMALL_COPIES,
    LOSS_SETUP,
    LOSS_TINY_KERNELS,
    LOSS_LAUNCH_DELAY,
    LOSS_COMMUNICATION,
    LOSS_UNEXPLAINED,
    LOSS_KIND_COUNT
};

enum {
    TINY_KERNEL_NS = 10000,
    TINY_RUN = 8,            /* so many tiny kernels or small copies in a row make a run */
    SMALL_COPY_BYTES = 65536 /* and less */
};

struct gap {
    uint64_t start_ns, end_ns;
    uint32_t device, row_before, row_after;
};

/* The evidence for one kind of loss, over all devices. */
struct ledger {
    uint64_t total_ns;
    uint64_t gap_ns, gap_count;  /* the rest is work that is not compute */
    uint64_t *by_row, *by_range; /* arrays of nanoseconds: what it is put down to, and the range around that */
    struct map by_call_site;     /* from site and row; such time is not in by_row */
    struct map held_back;        /* from the row of the host's own work in the gaps, where a wait is blamed for that */
    struct gap worst;
    uint64_t worst_ns; /* the part of that gap that is of this kind */
};

enum { COVER_COMPUTE, COVER_COLLECTIVE, COVER_TRANSFER, COVER_COUNT };

struct device {
    struct device_usage usage;
    uint64_t loss_ns[LOSS_KIND_COUNT];
    uint64_t now_ns;                /* the accounts are made up to here */
    uint64_t until_ns[COVER_COUNT]; /* when the work of each kind that has begun will have ended */
    uint32_t last_row, transfer_row, collective_row;
    uint64_t tiny_streak, small_streak;
    uint64_t held_bytes;
};

struct devices {
    struct device *all; /* array */
    uint32_t *by_agent; /* array, in the current process: an index plus one */
    size_t first_of_process;
    struct map allocations; /* held_memory.h */
    struct ledger ledgers[LOSS_KIND_COUNT];
    struct history_sums *sums; /* array, by thread of the current process: blame that the ledgers still lack */
    struct copy_class *copies; /* array */
    struct map copy_classes;
};

/* The device that a copy keeps busy; NO_INDEX if there is none. */
uint32_t copy_agent(const struct copy *copy, enum role role);

/* In any order. */
void devices_count_copy(struct devices *devices, const struct copy *copy);

/* These two in start order. The first returns the device's index. */
uint32_t devices_add_work(struct devices *devices, struct threads *threads, const struct process *process,
                          const struct step *work);
void devices_add_allocation(struct devices *devices, const struct process *process, const struct step *allocation);

/* Adds the collective kernels of the process's average device to its communication. */
void devices_end_process(struct devices *devices, struct rank_usage *rank);

/* Names the devices. */
void devices_name(struct devices *devices, const struct trace *trace);

/* Hands the devices that had work, and the copies, over to the analysis. */
void devices_finish(struct devices *devices, struct analysis *analysis);

void devices_free(struct devices *devices);

/* In place of a row or range whose share is entered at another time. */
#define BLAMED_ELSEWHERE NO_INDEX

static inline void ledger_blame(struct ledger *ledger, struct activity blamed, uint64_t ns)
{
    if (blamed.site)
        map_add(&ledger->by_call_site, map_key_pair(blamed.site, blamed.row), ns);
    else if (blamed.row != BLAMED_ELSEWHERE)
        *arrslot(ledger->by_row, blamed.row) += ns;
    if (blamed.range != BLAMED_ELSEWHERE)
        *arrslot(ledger->by_range, blamed.range) += ns;
}

static inline void devices_lose(struct devices *devices, struct device *device, enum loss_kind kind,
                                struct activity blamed, uint64_t ns)
{
    device->loss_ns[kind] += ns;
    devices->ledgers[kind].total_ns += ns;
    ledger_blame(&devices->ledgers[kind], blamed, ns);
}
