#include "recorder/process.h"

#include "recorder/file.h"
#include "recorder/recorder.h"
#include "recorder/ring.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* What belongs to one process. The kernel zeroes it in a child, even one that skipped the fork handlers, and the
 * child then joins the run afresh. A zeroed mutex is an unlocked one. */
struct process {
    const uint64_t *gate; /* NULL until joining was tried */
    pthread_mutex_t lock;
    uint32_t stream_count;
    bool stopped, has_lasting_slots;
    enum spool_loss stop_cause;
    uint32_t stopped_in_capture;
    struct process_file file;
    struct ring ring;
    struct spare_threads spare_threads;
    struct shared_stream definitions;
};

static struct process *process;

/* What a child inherits. */
static struct {
    struct spool_control *control;
    char folder[PATH_MAX - 64];
    bool paused;
    uint32_t generation;
} run;

static const uint64_t closed_gate = ~0ULL;
static FAST_THREAD_LOCAL bool in_section;

bool section_enter(struct section *section)
{
    if (in_section)
        return false;
    sigset_t all;
    sigfillset(&all);
    section->saved_errno = errno;
    pthread_sigmask(SIG_BLOCK, &all, &section->signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &section->cancel_state);
    in_section = true;
    return true;
}

void section_leave(const struct section *section)
{
    in_section = false;
    pthread_setcancelstate(section->cancel_state, NULL);
    errno = section->saved_errno;
    pthread_sigmask(SIG_SETMASK, &section->signals, NULL);
}

void *process_map_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, size, MADV_WIPEONFORK);
    return memory;
}

static bool find_run(void)
{
    const char *folder = getenv(SPOOL_VARIABLE);
    if (!folder || strlen(folder) >= sizeof run.folder)
        return false;
    memcpy(run.folder, folder, strlen(folder) + 1);
    run.control = file_map_control(folder);
    run.paused = run.control && run.control->start_paused;
    return run.control != NULL;
}

/* A capture that begins or ends meanwhile either finds the file, or is seen here. */
static void join_capture(struct spool_process *own)
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    for (uint64_t opened = 0, wanted; (wanted = spool_captured_domains(&run.control->live, own->pid)) != opened;)
        spool_open_gate(own, opened = wanted);
}

static const uint64_t *join_run(void)
{
    if (!run.control && !find_run())
        return &closed_gate;
    uint64_t domains = run.control->standby ? SPOOL_DOMAIN_BIT(SPOOL_PROCESS) : run.control->domains;
    uint64_t gate = (~domains & SPOOL_GATE_DOMAINS) | (run.paused ? SPOOL_GATE_PAUSED : 0) |
                    (run.control->clock == SPOOL_CLOCK_CYCLES ? 0 : SPOOL_GATE_SLOW_CLOCK);
    int failure = file_create(&process->file, run.folder, run.control, gate);
    if (failure) {
        run.control->untraced_errno = failure;
        __atomic_fetch_add(&run.control->untraced_processes, 1, __ATOMIC_RELAXED);
        return &closed_gate;
    }
    if (run.control->standby)
        join_capture(process->file.header);
    run.generation++;
    return &process->file.header->gate;
}

static const uint64_t *current_gate(void)
{
    struct process *current = __atomic_load_n(&process, __ATOMIC_ACQUIRE);
    return current ? __atomic_load_n(&current->gate, __ATOMIC_ACQUIRE) : NULL;
}

static void join_once(void)
{
    if (!__atomic_load_n(&process, __ATOMIC_ACQUIRE)) {
        struct process *fresh = process_map_memory(sizeof *fresh), *none = NULL;
        if (!fresh)
            return;
        if (!__atomic_compare_exchange_n(&process, &none, fresh, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
            munmap(fresh, sizeof *fresh);
    }
    pthread_mutex_lock(&process->lock);
    if (!process->gate)
        __atomic_store_n(&process->gate, join_run(), __ATOMIC_RELEASE);
    pthread_mutex_unlock(&process->lock);
}

const uint64_t *process_gate(void)
{
    struct section section;
    if (!current_gate() && section_enter(&section)) {
        join_once();
        section_leave(&section);
    }
    return current_gate() ? current_gate() : &closed_gate;
}

/* NULL if this process is not being traced. */
static struct spool_process *header(void)
{
    return process_gate() == &closed_gate ? NULL : process->file.header;
}

static void stop(enum spool_loss cause)
{
    process->stop_cause = cause;
    process->stopped_in_capture = __atomic_load_n(&run.control->live.captures, __ATOMIC_RELAXED);
    __atomic_store_n(&process->stopped, true, __ATOMIC_RELEASE);
}

/* A disk that one capture filled has room again for the next. */
static bool is_stopped(void)
{
    if (!__atomic_load_n(&process->stopped, __ATOMIC_ACQUIRE))
        return false;
    if (process->stopped_in_capture == __atomic_load_n(&run.control->live.captures, __ATOMIC_RELAXED))
        return true;
    __atomic_store_n(&process->stopped, false, __ATOMIC_RELEASE);
    return false;
}

static char *claim_at_end(struct process_file *file, size_t least, size_t *size)
{
    size_t page_mask = file->header->page_size - 1;
    uint64_t left = (file->limit - file->header->claimed) & ~page_mask;
    char *memory = NULL;
    *size = ((*size > least ? *size : least) + page_mask) & ~page_mask;
    if (*size > left)
        *size = left;
    if (*size < least)
        stop(SPOOL_LOSS_FILE_LIMIT);
    else if (!file_lengthen(file, &run.control->live, file->header->claimed + *size))
        stop(SPOOL_LOSS_OUT_OF_REACH);
    else if (!(memory = file_advance(file, *size)))
        stop(SPOOL_LOSS_NO_MEMORY);
    return memory;
}

static char *claim_in_ring(struct process_file *file, size_t least, size_t *size, bool for_definitions)
{
    if (ring_open(&process->ring, file))
        return ring_claim(&process->ring, file->header, least, size, for_definitions);
    stop(SPOOL_LOSS_NO_MEMORY);
    return NULL;
}

/* For a chunk that could not be backed. Returns whether to try again: a ring makes do with the room that it has. */
static bool give_back(char *memory, size_t size, bool for_definitions)
{
    enum spool_loss cause = errno == ENOMEM ? SPOOL_LOSS_NO_MEMORY : SPOOL_LOSS_DISK_FULL;
    pthread_mutex_lock(&process->lock);
    bool goes_on = process->ring.memory && ring_shrink(&process->ring, process->file.header, memory, for_definitions);
    if (!goes_on)
        stop(cause);
    if (!process->ring.memory)
        munmap(memory, size);
    pthread_mutex_unlock(&process->lock);
    return goes_on;
}

struct spool_chunk *process_claim_chunk(size_t least, size_t *size, bool for_definitions)
{
    struct process_file *file = &process->file;
    struct spool_process *own = file->header;
    char *memory;
    do {
        if (is_stopped())
            return NULL;
        pthread_mutex_lock(&process->lock);
        uint64_t offset = own->claimed;
        /* Those who queued behind a claim that failed must not each wait for the keeper in turn. */
        memory = is_stopped()     ? NULL
                 : own->ring_size ? claim_in_ring(file, least, size, for_definitions)
                                  : claim_at_end(file, least, size);
        if (memory && own->ring_size)
            offset = own->header_size + (uint64_t)(memory - process->ring.memory);
        pthread_mutex_unlock(&process->lock);

        /* This is the slow part, so threads do it side by side. */
        if (!memory || file_back(file, memory, offset, *size))
            return (struct spool_chunk *)memory;
    } while (give_back(memory, *size, for_definitions));
    return NULL;
}

void process_release_chunk(char *memory)
{
    struct spool_chunk *chunk = (struct spool_chunk *)memory;
    if (!chunk)
        return;
    size_t size = chunk->size;
    chunk->last_ticks = spool_ticks(run.control->clock);
    __atomic_store_n(&chunk->sealed, 1, __ATOMIC_RELEASE);
    if (!process->ring.memory) {
        munmap(chunk, size);
        return;
    }
    pthread_mutex_lock(&process->lock);
    ring_release(&process->ring, process->file.header, chunk);
    pthread_mutex_unlock(&process->lock);
    madvise(chunk, size, MADV_DONTNEED); /* the pages stay in the file, and cease to count as the program's */
}

enum spool_loss process_stop_cause(void)
{
    bool is_ring_full = run.control->keep_bytes && !__atomic_load_n(&process->stopped, __ATOMIC_ACQUIRE);
    return is_ring_full ? SPOOL_LOSS_RING_FULL : process->stop_cause;
}

bool process_may_get_room(void)
{
    return run.control->standby || process_stop_cause() == SPOOL_LOSS_RING_FULL;
}

struct spool_lasting *process_lasting_slots(bool now, size_t *count)
{
    struct spool_process *own = header();
    if (!own || !own->lasting_size)
        return NULL;
    uint64_t offset = own->header_size - own->lasting_size;
    struct section section;
    if (now && !__atomic_load_n(&process->has_lasting_slots, __ATOMIC_ACQUIRE) && section_enter(&section)) {
        if (file_back(&process->file, (char *)own + offset, offset, own->lasting_size))
            __atomic_store_n(&process->has_lasting_slots, true, __ATOMIC_RELEASE);
        section_leave(&section);
    }
    *count = own->lasting_size / sizeof(struct spool_lasting);
    return __atomic_load_n(&process->has_lasting_slots, __ATOMIC_ACQUIRE) ? (void *)((char *)own + offset) : NULL;
}

struct spool_live *process_live(void)
{
    return &run.control->live;
}

struct spool_control *process_known_run(const char **folder)
{
    *folder = run.folder;
    return run.control;
}

uint32_t process_next_stream(void)
{
    return __atomic_fetch_add(&process->stream_count, 1, __ATOMIC_RELAXED);
}

struct shared_stream *process_definitions(void)
{
    return &process->definitions;
}

struct spare_threads *process_spare_threads(void)
{
    return header() ? &process->spare_threads : NULL;
}

struct spool_rest *process_rest(void)
{
    return &process->file.header->rest;
}

uint64_t process_attach_ns(void)
{
    return process->file.header->attached.boot_ns;
}

const struct spool_control *recorder_control(void)
{
    return header() ? run.control : NULL;
}

bool recorder_traces(enum spool_domain domain)
{
    return header() && run.control->domains & SPOOL_DOMAIN_BIT(domain);
}

uint32_t recorder_generation(void)
{
    return header() ? run.generation : 0;
}

void recorder_set_paused(bool paused)
{
    struct spool_process *own = header();
    __atomic_store_n(&run.paused, paused, __ATOMIC_RELAXED);
    if (own && paused)
        __atomic_fetch_or(&own->gate, SPOOL_GATE_PAUSED, __ATOMIC_SEQ_CST);
    else if (own)
        __atomic_fetch_and(&own->gate, ~SPOOL_GATE_PAUSED, __ATOMIC_SEQ_CST);
}

void recorder_set_rank(uint32_t rank)
{
    if (header())
        header()->rank_plus_1 = rank + 1;
}

void recorder_count_loss(enum spool_loss cause, uint64_t events)
{
    if (header())
        __atomic_fetch_add(&header()->losses[cause], events, __ATOMIC_RELAXED);
}

/* A child joins at once and not at its first event, by when it may have dropped its privileges. */
static void after_fork_in_child(void)
{
    /* Before Linux 4.14, and under emulators, nothing was zeroed. */
    if (process->gate) {
        memset(process, 0, sizeof *process);
        if (recorder_local.thread)
            memset(recorder_local.thread, 0, sizeof *recorder_local.thread);
    }
    process_gate();
}

/* NULL in a child of vfork(), and wherever else the run has not been joined. */
static struct spool_process *header_if_joined(void)
{
    struct spool_process *own = process ? process->file.header : NULL;
    return own && own->pid == (uint32_t)getpid() ? own : NULL;
}

void process_note_leaving(bool is_leaving)
{
    struct spool_process *own = header_if_joined();
    if (own)
        __atomic_store_n(&own->has_left, is_leaving, __ATOMIC_RELAXED);
}

void process_note_status(int status, void *unused)
{
    (void)unused;
    struct spool_process *own = header_if_joined();
    if (own && own->ring_size)
        own->ended_well = status == 0;
    process_note_leaving(true);
}

/* No event depends on this. It only tells how and when a process ended that the keeper does not see die. */
static void note_end(void)
{
    if (header())
        header()->alive_ticks = spool_ticks(run.control->clock);
    process_note_leaving(true);
}

__attribute__((destructor)) static void note_exit(void)
{
    note_end();
    if (header() && header()->ring_size)
        on_exit(process_note_status, NULL);
}

__attribute__((constructor)) static void join_at_start(void)
{
    if (!header())
        return;
    pthread_atfork(NULL, NULL, after_fork_in_child);
    at_quick_exit(note_end);
}
