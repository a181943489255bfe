/* Finds out which ABI the program's MPI has. */
#include "probes/mpi/library.h"

#include "probes/calls/call.h"
#include "probes/calls/linker.h"
#include "probes/common/redirect.h"

#include <dlfcn.h>
#include <pthread.h>

struct mpi_library mpi;
uint64_t mpi_type_cache[1 << MPI_TYPE_CACHE_BITS];

static const struct mpi_library open_mpi = {
    .handle_mask = UINT64_MAX,
    .handle_size = 8,
    .status_size = 24,
    .ignored_status = 0,
    .in_place = 1,
    .constants = {.no_process = -2, .own_root = -4},
    .truncation = 15,
};

static const struct mpi_library mpich = {
    .is_mpich = true,
    .handle_mask = UINT32_MAX,
    .handle_size = 4,
    .status_size = 20,
    .ignored_status = 1,
    .in_place = UINT64_MAX,
    .constants = {.no_process = -1, .own_root = -3},
    .truncation = 14,
    .world = 0x44000000,
    .self = 0x44000001,
    .no_communicator = 0x04000000,
};

/* Both can also be built with the ABI of MPI 5.0, and then give its version here. */
static bool has_standard_abi(const void *library)
{
    int (*get_version)(int *, int *) = linker_find_beside("PMPI_Abi_get_version", library);
    int major = -1, minor = -1;
    return get_version && get_version(&major, &minor) == 0 && major >= 0;
}

/* Each mpi.h spells MPI_COMM_DUP_FN as a function of its own, which every library of that ABI must therefore have. */
static bool describe(const void *library, struct mpi_library *found)
{
    if (linker_find_beside("OMPI_C_MPI_COMM_DUP_FN", library))
        *found = open_mpi;
    else if (linker_find_beside("MPIR_Dup_fn", library))
        *found = mpich;
    else
        return false;
#define FIND(name) (found->name = linker_find_beside("PMPI_" #name, library))
    return !has_standard_abi(library) && FIND(Type_size_x) && FIND(Comm_rank) && FIND(Comm_size) &&
           FIND(Comm_remote_size) && FIND(Comm_test_inter) && FIND(Comm_group) && FIND(Comm_remote_group) &&
           FIND(Group_translate_ranks) && FIND(Group_free) && (found->is_mpich || FIND(Comm_f2c));
}

/* The first known library that the program calls is the one that is traced. */
static bool adopt(const void *library)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static const void *adopted;
    if (__atomic_load_n(&adopted, __ATOMIC_ACQUIRE))
        return adopted == library;
    struct mpi_library found;
    if (!describe(library, &found))
        return false;
    pthread_mutex_lock(&lock);
    if (!adopted) {
        mpi = found;
        recorder_define(SPOOL_MPI, MPI_NOTE_CONSTANTS, &mpi.constants, 1, NULL);
        __atomic_store_n(&adopted, library, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&lock);
    return adopted == library;
}

/* The library's PMPI_Init. Without one beside it, `next` is a tool in front of the library, or a serial stand-in. */
static const void *library_behind(const char *symbol, call_code *next)
{
    const void *own = linker_find_beside("PMPI_Init", (void *)next);
    if (own)
        return own;
    void *global = redirect_plain_dlsym(RTLD_NEXT, symbol);
    if (!global)
        dlerror();
    return global == (void *)next ? linker_resolve("PMPI_Init", (void *)next).code : NULL;
}

bool mpi_accepts(const struct call_function *function, call_code *next)
{
    static bool has_told;
    const void *library = library_behind(call_symbols + function->symbol, next);
    if (library && adopt(library))
        return true;
    if (!__atomic_exchange_n(&has_told, true, __ATOMIC_RELAXED))
        recorder_notice("MPI calls were not traced: the library has neither Open MPI's nor MPICH's ABI, or is not the "
                        "first MPI in its process");
    return false;
}

REGISTER_REDIRECT(mpi_redirect, "MPI_", call_bind_symbol);
REGISTER_REDIRECT(mpi_shifted_redirect, "PMPI_", call_bind_symbol);

uint64_t mpi_ask_type_size(mpi_word type)
{
    int64_t size = 0;
    if (mpi.Type_size_x(type, &size) != 0 || size < 0)
        return 0;
    if (!(size >> MPI_TYPE_SIZE_BITS) && !(type >> (64 - MPI_TYPE_SIZE_BITS)))
        __atomic_store_n(mpi_type_entry(type), type << MPI_TYPE_SIZE_BITS | (uint64_t)size, __ATOMIC_RELAXED);
    return (uint64_t)size;
}
