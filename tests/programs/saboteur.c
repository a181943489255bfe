/*
 * saboteur FAULT N COMMAND...: runs a command, and spoils the Nth system call that the fault applies to, counted over
 * all threads and processes that run the command's own executable; with N = 0, none. Waits for all descendants, and
 * says on stdout which call it was and how many there were. Unlike a preloaded shim, it sees calls made inside libc.
 */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define CHECK(condition) ((condition) ? (void)0 : (perror("saboteur: " #condition), exit(125)))

enum kind { OPENS = 1, READS = 2, WRITES = 4, CREATES = 8, REMOVES = 16, MAPS = 32, STARTS_THREAD = 64 };

enum { KILLS_GROUP = -1, DELETES_OUT = -2 }; /* in place of an error; ./out is where the tests have commands write */

static const struct fault {
    const char *name;
    unsigned kinds;
    int error;
    bool lasts; /* spoils all later calls too */
} faults[] = {
    {"full", WRITES | CREATES, ENOSPC, true},
    {"full-once", WRITES | CREATES, ENOSPC, false},
    {"read-only", WRITES | CREATES | REMOVES, EROFS, true},
    {"descriptors", OPENS, EMFILE, true},
    {"descriptors-once", OPENS, EMFILE, false},
    {"unreadable", READS, EIO, false},
    {"memory", MAPS, ENOMEM, true},
    {"threads", STARTS_THREAD, EAGAIN, true},
    {"kill", WRITES | CREATES | REMOVES, KILLS_GROUP, false},
    {"vanish", WRITES | CREATES | REMOVES, DELETES_OUT, false},
};

static const struct call {
    int number;
    unsigned kinds;
    bool takes_descriptor;
} calls[] = {
    {SYS_openat, OPENS, false},    {SYS_read, READS, true},           {SYS_pread64, READS, true},
    {SYS_getdents64, READS, true}, {SYS_write, WRITES, true},         {SYS_pwrite64, WRITES, true},
    {SYS_writev, WRITES, true},    {SYS_pwritev, WRITES, true},       {SYS_ftruncate, WRITES, true},
    {SYS_fdatasync, WRITES, true}, {SYS_fsync, WRITES, true},         {SYS_fallocate, WRITES, true},
    {SYS_mkdirat, CREATES, false}, {SYS_renameat, CREATES, false},    {SYS_renameat2, CREATES, false},
    {SYS_linkat, CREATES, false},  {SYS_unlinkat, REMOVES, false},    {SYS_copy_file_range, WRITES, false},
    {SYS_mmap, MAPS, false},       {SYS_mremap, MAPS, false},         {SYS_brk, MAPS, false},
    {SYS_mprotect, MAPS, false},   {SYS_clone, STARTS_THREAD, false}, {SYS_clone3, STARTS_THREAD, false},
#ifdef SYS_mkdir
    {SYS_mkdir, CREATES, false},   {SYS_rename, CREATES, false},      {SYS_link, CREATES, false},
    {SYS_unlink, REMOVES, false},  {SYS_rmdir, REMOVES, false},
#endif
};

static int listen_to_calls(const struct fault *fault)
{
    struct sock_filter filter[2 * COUNT_OF(calls) + 2], *next = filter;
    *next++ = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr));
    for (const struct call *call = calls; call < calls + COUNT_OF(calls); call++) {
        if (!((call->number == SYS_openat ? OPENS | CREATES : call->kinds) & fault->kinds))
            continue;
        *next++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call->number, 0, 1);
        *next++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF);
    }
    *next++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                        &(struct sock_fprog){(unsigned short)(next - filter), filter});
}

static bool peek(pid_t pid, __u64 address, void *bytes, size_t size)
{
    return process_vm_readv(pid, &(struct iovec){bytes, size}, 1, &(struct iovec){(void *)address, size}, 1, 0) > 0;
}

static bool runs(pid_t pid, const struct stat *executable)
{
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    return stat(path, &status) == 0 && status.st_ino == executable->st_ino && status.st_dev == executable->st_dev;
}

/* Names what the call works on. The loader's files, the kernel's, pipes and standard streams are left alone. */
static bool is_fair_game(const struct seccomp_notif *request, const struct call *call, char subject[PATH_MAX])
{
    const __u64 *arguments = request->data.args;
    char link[64];
    snprintf(link, sizeof link, "/proc/%u/fd/%d", request->pid, (int)arguments[0]);
    if (call->takes_descriptor && (arguments[0] <= STDERR_FILENO || readlink(link, subject, PATH_MAX - 1) < 0 ||
                                   *subject != '/' || !strncmp(subject, "/proc", 5) || !strncmp(subject, "/sys", 4)))
        return false;
    if (call->number == SYS_openat)
        peek((pid_t)request->pid, arguments[1], subject, PATH_MAX - 1);
    __u64 flags = arguments[0];
    if (call->number == SYS_clone3)
        peek((pid_t)request->pid, arguments[0], &flags, sizeof flags);
    return !strstr(subject, ".so.") && strncmp(subject, "/proc/", 6) != 0 &&
           (call->kinds != STARTS_THREAD || flags & CLONE_THREAD) &&
           (call->number != SYS_mmap || (arguments[3] & (MAP_ANONYMOUS | MAP_SHARED) && !(arguments[3] & MAP_FIXED))) &&
           (call->number != SYS_mprotect || arguments[2] & PROT_WRITE) && (call->number != SYS_brk || arguments[0]);
}

static const struct fault *fault;
static long first_spoiled, count;
static struct stat executable;
static pid_t command;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
    (void)status, (void)type, (void)position;
    remove(path);
    return 0;
}

static void answer(int listener)
{
    struct seccomp_notif request = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0)
        return;
    const struct call *call = calls;
    while (call->number != request.data.nr)
        call++;
    unsigned kinds = call->kinds | (call->number == SYS_openat && request.data.args[2] & O_CREAT ? CREATES : 0);
    char subject[PATH_MAX] = "";
    bool applies =
        kinds & fault->kinds && runs((pid_t)request.pid, &executable) && is_fair_game(&request, call, subject);
    count += applies;
    struct seccomp_notif_resp response = {.id = request.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    if (applies && first_spoiled && (count == first_spoiled || (count > first_spoiled && fault->lasts))) {
        if (count == first_spoiled)
            dprintf(STDOUT_FILENO, "saboteur: spoiled call %d %s\n", call->number, subject);
        if (fault->error == KILLS_GROUP)
            kill(-command, SIGKILL);
        if (fault->error == DELETES_OUT)
            nftw("out", remove_entry, 8, FTW_DEPTH | FTW_PHYS);
        else /* brk() fails by returning a lower address than was asked for */
            response = (struct seccomp_notif_resp){request.id, 0, call->number == SYS_brk ? 0 : -abs(fault->error), 0};
    }
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

int main(int argc, char **argv)
{
    CHECK(argc > 3 && stat(argv[3], &executable) == 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    for (fault = faults; strcmp(fault->name, argv[1]) != 0;)
        CHECK(++fault < faults + COUNT_OF(faults));
    first_spoiled = strtol(argv[2], NULL, 10);

    /* Until it calls exec, the child shares this process's descriptors, the listener among them. */
    volatile int *listener = mmap(NULL, sizeof *listener, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    command = (pid_t)syscall(SYS_clone, CLONE_FILES | CLONE_VFORK | SIGCHLD, 0, 0, 0, 0);
    if (command == 0) {
        setpgid(0, 0);
        if ((*listener = listen_to_calls(fault)) >= 0)
            execv(argv[3], argv + 3);
        _exit(125);
    }
    CHECK(command > 0 && *listener > 0);

    int status = 0, ending;
    for (pid_t ended = 0; ended >= 0;) {
        struct pollfd source = {*listener, POLLIN, 0};
        if (poll(&source, 1, 2) > 0 && source.revents & POLLIN)
            answer(*listener);
        else if ((ended = waitpid(-1, &ending, source.revents & POLLHUP ? 0 : WNOHANG)) == command)
            status = ending;
    }
    dprintf(STDOUT_FILENO, "saboteur: counted %ld\n", count);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
