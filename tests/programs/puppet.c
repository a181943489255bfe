/* Does what its arguments say, one step after another; see `steps`. Whatever it prints is a line on stdout. */
#include <weft/roctx.h>

#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static char **next;

static long number(void)
{
    return strtol(*next++, NULL, 10);
}

static void range(void)
{
    roctxRangePush(*next++);
    roctxRangePop();
}

static void ranges(void)
{
    for (long count = number(); count > 0; count--) {
        roctxRangePush("one of many");
        roctxRangePop();
    }
}

static void push(void)
{
    roctxRangePush(*next++);
}

static void pause_recording(void)
{
    roctxProfilerPause(0);
}

static void resume_recording(void)
{
    roctxProfilerResume(0);
}

static void say(void)
{
    puts(*next++);
}

static void say_pids(void)
{
    printf("%d %d\n", getpid(), getppid());
}

/* Repeats a line of stdin. */
static void echo(void)
{
    char line[256];
    if (fgets(line, sizeof line, stdin))
        printf("heard %s", line);
}

static void await_file(void)
{
    for (const char *path = *next++; access(path, F_OK) != 0;)
        usleep(2000);
}

static void touch(void)
{
    close(creat(*next++, 0600));
}

static void flood(void)
{
    for (;;)
        puts("more");
}

static void close_descriptor(void)
{
    close((int)number());
}

static void leave(void)
{
    _exit((int)number());
}

static void leave_quickly(void)
{
    quick_exit(0);
}

static void raise_signal(void)
{
    raise((int)number());
}

static void lead_group(void)
{
    setpgid(0, 0);
}

/* The child takes the steps up to "end"; the parent goes on after it. */
static void fork_child(void)
{
    if (fork() != 0)
        while (strcmp(*next++, "end") != 0)
            continue;
}

static void end_child(void)
{
    exit(0);
}

static void reap(void)
{
    while (wait(NULL) > 0)
        continue;
}

static void exec(void)
{
    execvp(next[0], next);
    abort();
}

static void tell_signal(int caught, siginfo_t *info, void *context)
{
    (void)context;
    const char *format = info->si_code == SI_QUEUE ? "signal %d value %d\n" : "signal %d\n";
    if (dprintf(STDOUT_FILENO, format, caught, info->si_int) < 0)
        _exit(1);
}

/* Reports every signal but those that stop and continue it. */
static void handle_signals(void)
{
    struct sigaction action = {.sa_sigaction = tell_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigfillset(&action.sa_mask);
    for (int each = 1; each <= SIGRTMAX; each++)
        if (each != SIGTSTP && each != SIGCONT && each != SIGTTIN && each != SIGTTOU)
            sigaction(each, &action, NULL);
}

/* Records ranges, and counts in a file those that have returned. After as many as asked, takes the next step. */
static void acknowledge(void)
{
    int fd = open(*next++, O_RDWR | O_CREAT, 0600);
    if (ftruncate(fd, sizeof(uint64_t)) != 0)
        abort();
    volatile uint64_t *done = mmap(NULL, sizeof *done, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    for (long count = number(); count > 0; count--) {
        roctxRangePush("acknowledged");
        roctxRangePop();
        ++*done;
        if (*done == 1)
            puts("started");
        if (*done % 64 == 0)
            usleep(20);
    }
}

static const struct {
    const char *name;
    void (*take)(void);
} steps[] = {
    {"range", range},
    {"ranges", ranges},
    {"push", push},
    {"pause", pause_recording},
    {"resume", resume_recording},
    {"say", say},
    {"pids", say_pids},
    {"echo", echo},
    {"await", await_file},
    {"touch", touch},
    {"flood", flood},
    {"close", close_descriptor},
    {"exit", leave},
    {"quick_exit", leave_quickly},
    {"raise", raise_signal},
    {"setpgid", lead_group},
    {"fork", fork_child},
    {"end", end_child},
    {"reap", reap},
    {"exec", exec},
    {"handle", handle_signals},
    {"acknowledge", acknowledge},
};

int main(int argc, char **argv)
{
    (void)argc;
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (next = argv + 1; *next;) {
        size_t i = 0;
        while (strcmp(steps[i].name, *next) != 0)
            if (++i == sizeof steps / sizeof *steps)
                abort();
        next++;
        steps[i].take();
    }
    return 0;
}
