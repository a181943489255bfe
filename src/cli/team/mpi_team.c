#include "cli/team/mpi_team.h"

#include "base/log.h"
#include "base/terminal.h"
#include "cli/team/launched_together.h"

#include <dlfcn.h>
#include <signal.h>
#include <unistd.h>

const struct option_group mpi_team_options = {
    "Under mpirun",
    (const struct command_option[]){
        {"mpi", 0, OPTION_CHOICE, .field = {0, sizeof(enum mpi_use)},
         .choices = (const char *const[]){"auto", "always", "never", NULL}, .fallback = "auto",
         .help = "share the inputs among the ranks; auto does so if the launcher started this command on all of them"},
        {0},
    },
};

/* A pointer in Open MPI's ABI and an int in MPICH's. Either is passed in one register. */
typedef uintptr_t mpi_handle;

static const struct abi {
    const char *rank_variable, *size_variable, *local_size_variable;
    const char *libraries[3];
    const char *world_symbol, *byte_symbol; /* NULL where these two are the constants that follow */
    mpi_handle world, byte, no_status;
} abis[] = {
    {"OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     "OMPI_COMM_WORLD_LOCAL_SIZE",
     {"libmpi.so.40"},
     "ompi_mpi_comm_world",
     "ompi_mpi_byte",
     0,
     0,
     0},
    {"PMI_RANK",
     "PMI_SIZE",
     "MPI_LOCALNRANKS",
     {"libmpich.so.12", "libmpi.so.12"},
     NULL,
     NULL,
     0x44000000,
     0x4c00010d,
     1},
};

struct mpi {
    struct team team;
    mpi_handle world, byte, no_status;
    int (*init_thread)(int *count, char ***arguments, int required, int *provided);
    int (*finalize)(void);
    int (*comm_rank)(mpi_handle communicator, int *rank);
    int (*comm_size)(mpi_handle communicator, int *size);
    int (*send)(const void *data, int count, mpi_handle type, int to, int tag, mpi_handle communicator);
    int (*recv)(void *data, int count, mpi_handle type, int from, int tag, mpi_handle communicator, mpi_handle status);
    int (*iprobe)(int from, int tag, mpi_handle communicator, int *found, mpi_handle status);
};

enum { THREAD_FUNNELED = 1, LARGEST_PIECE = 1 << 30, LONGEST_PAUSE_US = 2000 };

static void send_message(const struct team *team, uint32_t to, const struct buffer *message)
{
    const struct mpi *mpi = (const struct mpi *)team;
    mpi->send(&message->length, sizeof message->length, mpi->byte, (int)to, 0, mpi->world);
    for (size_t done = 0; done < message->length; done += LARGEST_PIECE)
        mpi->send(message->data + done, (int)MIN(message->length - done, LARGEST_PIECE), mpi->byte, (int)to, 0,
                  mpi->world);
}

/* MPI_Recv() spins, on processors that the ranks still at work could use. */
static void receive_message(const struct team *team, uint32_t from, struct buffer *message)
{
    const struct mpi *mpi = (const struct mpi *)team;
    int found = 0;
    for (unsigned pause_us = 1; mpi->iprobe((int)from, 0, mpi->world, &found, mpi->no_status), !found; pause_us *= 2)
        usleep(pause_us = MIN(pause_us, LONGEST_PAUSE_US));
    size_t size;
    mpi->recv(&size, sizeof size, mpi->byte, (int)from, 0, mpi->world, mpi->no_status);
    message->length = 0;
    char *data = buffer_reserve(message, size);
    for (size_t done = 0; done < size; done += LARGEST_PIECE)
        mpi->recv(data + done, (int)MIN(size - done, LARGEST_PIECE), mpi->byte, (int)from, 0, mpi->world,
                  mpi->no_status);
    message->length = size;
}

static bool load(struct mpi *mpi, const struct abi *abi)
{
    void *library = NULL;
    for (const char *const *name = abi->libraries; *name && !library; name++)
        library = dlopen(*name, RTLD_NOW | RTLD_GLOBAL);
    if (!library)
        return false;
    *mpi = (struct mpi){.team = {.send = send_message, .receive = receive_message},
                        .world = abi->world_symbol ? (mpi_handle)dlsym(library, abi->world_symbol) : abi->world,
                        .byte = abi->byte_symbol ? (mpi_handle)dlsym(library, abi->byte_symbol) : abi->byte,
                        .no_status = abi->no_status,
                        .init_thread = dlsym(library, "MPI_Init_thread"),
                        .finalize = dlsym(library, "MPI_Finalize"),
                        .comm_rank = dlsym(library, "MPI_Comm_rank"),
                        .comm_size = dlsym(library, "MPI_Comm_size"),
                        .send = dlsym(library, "MPI_Send"),
                        .recv = dlsym(library, "MPI_Recv"),
                        .iprobe = dlsym(library, "MPI_Iprobe")};
    return mpi->world && mpi->byte && mpi->init_thread;
}

/* MPI's threads must not take the signals on which unfinished output is discarded. */
static void start(struct mpi *mpi)
{
    sigset_t endings, before;
    sigemptyset(&endings);
    for (const int *number = (const int[]){SIGINT, SIGTERM, SIGHUP, 0}; *number; number++)
        sigaddset(&endings, *number);
    int provided, rank = 0, size = 1;
    pthread_sigmask(SIG_BLOCK, &endings, &before);
    mpi->init_thread(NULL, NULL, THREAD_FUNNELED, &provided);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    mpi->comm_rank(mpi->world, &rank);
    mpi->comm_size(mpi->world, &size);
    mpi->team.rank = (uint32_t)rank;
    mpi->team.size = (uint32_t)size;
}

static bool all_run_the_same(const struct team *team)
{
    struct buffer leaders = {0};
    struct error ignored = {""};
    uint64_t own = launched_command_hash();
    pack_number(&leaders, own);
    team_broadcast(team, &leaders);
    bool is_same = unpack_number(&(const char *){leaders.data}) == own;
    buffer_free(&leaders);
    return team_agree(team, is_same, &ignored);
}

static uint64_t number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : 0;
}

static int run_ranks(struct mpi *mpi, team_command *command, struct invocation *call, struct error *err)
{
    start(mpi);
    if (mpi->team.size < 2 || !all_run_the_same(&mpi->team)) {
        mpi->finalize();
        return command(call, NULL, err);
    }
    terminal_assume_none();
    if (mpi->team.rank)
        log_set_level(LOG_ERROR);
    int status = command(call, &mpi->team, err);
    mpi->finalize();
    return mpi->team.rank ? EXIT_SUCCESS : status;
}

int mpi_team_run(team_command *command, enum mpi_use use, struct invocation *call, struct error *err)
{
    const struct abi *abi = abis;
    while (abi < abis + COUNT_OF(abis) && !(getenv(abi->rank_variable) && number_in(abi->size_variable) > 1))
        abi++;
    if (use == MPI_USE_NEVER || abi == abis + COUNT_OF(abis))
        return command(call, NULL, err);
    uint64_t local_count = number_in(abi->local_size_variable);
    if (use == MPI_USE_AUTO && !launched_together(abi->rank_variable, local_count))
        return command(call, NULL, err);
    struct mpi mpi;
    if (load(&mpi, abi))
        return run_ranks(&mpi, command, call, err);

    /* Ranks on other hosts may have other work, and there is no way to ask. */
    bool is_first = !number_in(abi->rank_variable);
    if (is_first)
        log_warning("the ranks cannot share the work, since %s is not on the library path", abi->libraries[0]);
    bool may_rest = use == MPI_USE_ALWAYS || local_count == number_in(abi->size_variable);
    return is_first || !may_rest ? command(call, NULL, err) : EXIT_SUCCESS;
}
