#include "probes/common/modules.h"

#include "probes/common/hash.h"
#include "recorder/recorder.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

uint64_t modules_cache[MODULES_CACHE_SIZE];
uint32_t modules_epoch = 1;

struct known_module {
    struct spool_module facts;
    uint64_t name_hash;
    uint32_t checked_epoch; /* it is still loaded if this is modules_epoch */
};

/* The lock guards all that follows. Module numbers are indices; those below `first` are a parent process's. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct known_module known[SPOOL_MODULE_LIMIT];
static uint32_t first = 1, count = 1;
static uint32_t closing; /* calls of dlclose() in progress: meanwhile nothing that is learnt stays true */
static bool is_cache_used;

struct search {
    uintptr_t address;
    const char *name;
    struct spool_module facts;
};

static void read_build_id(const char *notes, const ElfW(Phdr) * segment, struct spool_module *facts)
{
    size_t padding = segment->p_align == 8 ? 7 : 3;
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_filesz;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t body = (at + sizeof *note + note->n_namesz + padding) & ~padding;
        if (body + note->n_descsz > segment->p_filesz)
            return;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && memcmp(note + 1, "GNU", 4) == 0 &&
            note->n_descsz <= SPOOL_BUILD_ID_LIMIT) {
            facts->build_id_size = note->n_descsz;
            memcpy(facts->build_id, notes + body, note->n_descsz);
        }
        at = (body + note->n_descsz + padding) & ~padding;
    }
}

static int match_object(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    const ElfW(Phdr) *end = object->dlpi_phdr + object->dlpi_phnum, *code = object->dlpi_phdr;
    while (code < end &&
           (code->p_type != PT_LOAD || search->address - object->dlpi_addr - code->p_vaddr >= code->p_memsz))
        code++;
    if (code == end)
        return 0;

    search->name = object->dlpi_name;
    search->facts = (struct spool_module){
        .start = object->dlpi_addr + code->p_vaddr, .size = code->p_memsz, .bias = object->dlpi_addr};
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < end; segment++)
        if (segment->p_type == PT_NOTE)
            read_build_id((const char *)(object->dlpi_addr + segment->p_vaddr), segment, &search->facts);
    return 1;
}

bool modules_locate(const void *address, struct code_range *code, const char **name)
{
    struct search search = {.address = (uintptr_t)address};
    if (!dl_iterate_phdr(match_object, &search))
        return false;
    *code = (struct code_range){search.facts.start, search.facts.size};
    *name = search.name;
    return true;
}

static int match_name(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    const char **name = data;
    if (strncmp(basename(object->dlpi_name), *name, strlen(*name)) != 0)
        return 0;
    *name = object->dlpi_name;
    return 1;
}

const char *modules_path_of(const char *name_start)
{
    return dl_iterate_phdr(match_name, (void *)&name_start) ? name_start : NULL;
}

/* The kernel's name for the file at `address`, which the caller frees. The loader has none for the program, and
 * for a library may have one that is relative to a folder that the program has left. */
static char *mapped_path(uintptr_t address)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return NULL;
    char *line = NULL, *path = NULL;
    for (size_t capacity = 0; !path && getline(&line, &capacity, maps) > 0;) {
        char *rest = NULL;
        uintptr_t start = strtoumax(line, &rest, 16), end = strtoumax(rest + 1, &rest, 16);
        if (start <= address && address < end && (rest = strchr(rest, '/')))
            path = strndup(rest, strcspn(rest, "\n"));
    }
    free(line);
    fclose(maps);
    return path;
}

/* The kernel marks a file that has been removed or replaced since it was mapped. */
static bool cut_deleted_mark(char *path)
{
    static const char mark[] = " (deleted)";
    size_t length = strlen(path), mark_length = sizeof mark - 1;
    if (length < mark_length || strcmp(path + length - mark_length, mark) != 0)
        return false;
    path[length - mark_length] = '\0';
    return true;
}

/* A library that is loaded again where it was keeps its number. */
static uint32_t number_of(struct spool_module facts, uint64_t name_hash)
{
    for (facts.number = first; facts.number < count; facts.number++)
        if (known[facts.number].name_hash == name_hash && memcmp(&known[facts.number].facts, &facts, sizeof facts) == 0)
            return facts.number;
    return 0;
}

static uint32_t define(struct search *search, uint64_t name_hash)
{
    struct spool_module *facts = &search->facts;
    char *path = mapped_path(search->address);
    struct stat status;
    if (path && !cut_deleted_mark(path) && !facts->build_id_size && stat(path, &status) == 0) {
        facts->file_size = (uint64_t)status.st_size;
        facts->modified_ns = (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
    }
    uint32_t number = number_of(*facts, name_hash);
    if (!number && count < SPOOL_MODULE_LIMIT) {
        number = facts->number = count++;
        known[number] = (struct known_module){.facts = *facts, .name_hash = name_hash};
        const char *name = *search->name ? search->name : program_invocation_name;
        recorder_define(SPOOL_PROCESS, SPOOL_MODULE, facts, sizeof *facts / sizeof(uint64_t), path ? path : name);
    } else if (!number) {
        recorder_notice("some calls lack their place in the code: the program loaded over %d libraries",
                        SPOOL_MODULE_LIMIT - 1);
    }
    free(path);
    return number;
}

static uint32_t find_checked(uintptr_t address)
{
    for (uint32_t i = first; i < count; i++)
        if (known[i].checked_epoch == modules_epoch && address - known[i].facts.start < known[i].facts.size)
            return i;
    return 0;
}

static uint32_t find_loaded(uintptr_t address)
{
    /* Not dladdr(): it waits for a dlopen() in progress, whose constructors may be waiting for this thread. */
    struct search search = {.address = address};
    if (!dl_iterate_phdr(match_object, &search))
        return 0;
    uint64_t name_hash = hash_text(0, search.name);
    uint32_t number = search.facts.build_id_size ? number_of(search.facts, name_hash) : 0;
    if (!number)
        number = define(&search, name_hash);
    if (number && !closing)
        known[number].checked_epoch = modules_epoch;
    return number;
}

static void forget_addresses(void)
{
    __atomic_fetch_add(&modules_epoch, 1, __ATOMIC_RELAXED);
    for (size_t i = 0; is_cache_used && i < MODULES_CACHE_SIZE; i++)
        if (modules_cache[i])
            __atomic_store_n(&modules_cache[i], 0, __ATOMIC_RELAXED);
    is_cache_used = false;
}

/* The lock is held across a fork, where other libraries' handlers may call dlclose(). A recursive mutex would not
 * know its owner in the child. */
static FAST_THREAD_LOCAL unsigned lock_depth;

static void take_lock(void)
{
    if (lock_depth++ == 0)
        pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    if (--lock_depth == 0)
        pthread_mutex_unlock(&lock);
}

static void start_afresh(void)
{
    forget_addresses();
    first = count;
    closing = 0;
    drop_lock();
}

/* A fork in the middle of dl_iterate_phdr() would leave the loader locked in the child. */
static void watch_forks(void)
{
    pthread_atfork(take_lock, drop_lock, start_afresh);
}

/* A process that is not being traced has modules too: the wrappers pass its calls on by them. */
static void enter(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    recorder_control(); /* starts the recorder, whose handlers for a fork must come first */
    pthread_once(&once, watch_forks);
    take_lock();
}

uint32_t modules_find(uintptr_t address)
{
    int saved_errno = errno;
    if (!address)
        return 0;
    enter();
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    uint32_t number = find_checked(address);
    if (!number)
        number = find_loaded(address);
    if (!closing) {
        uint64_t page = address >> MODULES_PAGE_BITS;
        __atomic_store_n(&modules_cache[page % MODULES_CACHE_SIZE], page * SPOOL_MODULE_LIMIT + number,
                         __ATOMIC_RELEASE);
        is_cache_used = true;
    }
    drop_lock();
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
    return number;
}

/* The next library may be loaded where this one was. */
ENTRY_POINT int dlclose(void *handle)
{
    static int (*next)(void *);
    int (*close_library)(void *) = __atomic_load_n(&next, __ATOMIC_RELAXED);
    if (!close_library) {
        close_library = dlsym(RTLD_NEXT, "dlclose");
        __atomic_store_n(&next, close_library, __ATOMIC_RELAXED);
    }
    enter();
    forget_addresses();
    closing++;
    drop_lock();

    int result = close_library(handle);
    take_lock();
    if (closing) /* unless a destructor forked */
        closing--;
    forget_addresses();
    drop_lock();
    return result;
}
