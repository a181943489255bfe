/* recorder STORY [COUNT]: uses ROCTx in the ways that strain the recorder. Exits 1 if anything misbehaves. */
#include <weft/roctx.h>

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(1)))

static long count;
static volatile sig_atomic_t handled;

static void range(const char *name)
{
    roctxRangePush(name);
    roctxRangePop();
}

static void ranges(const char *name, long how_many)
{
    for (long i = 0; i < how_many; i++)
        range(name);
}

static void await(pid_t child)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void plain(void)
{
    roctxRangePush("outer");
    for (long i = 0; i < count; i++) {
        errno = EDOM;
        range("step");
        CHECK(errno == EDOM);
    }
    roctxRangePop();
    puts("done");
}

static pthread_barrier_t barrier;

static void *one_of_many(void *unused)
{
    roctxRangePush("thread");
    pthread_barrier_wait(&barrier);
    ranges("step", 50);
    roctxRangePop();
    return unused;
}

static void threads(void)
{
    pthread_t *all = calloc((size_t)count, sizeof *all);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    pthread_barrier_init(&barrier, NULL, (unsigned)count);
    for (long i = 0; i < count; i++)
        CHECK(pthread_create(&all[i], &small, one_of_many, NULL) == 0);
    for (long i = 0; i < count; i++)
        pthread_join(all[i], NULL);
    free(all);
}

static void *leave_open(void *unused)
{
    roctxRangePush("left open");
    return unused;
}

static void thread_exit(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, leave_open, NULL);
    pthread_join(thread, NULL);
    range("afterwards");
}

static void *visit(void *unused)
{
    char name[16];
    snprintf(name, sizeof name, "%ld", syscall(SYS_gettid));
    CHECK(roctxRangePush(name) == 0);
    range(name);
    return unused;
}

/* Threads come in pairs, name their ranges after themselves, and leave the outer one open. */
static void visitors(void)
{
    for (long i = 0; i < count; i += 2) {
        pthread_t pair[2];
        CHECK(pthread_create(&pair[0], NULL, visit, NULL) == 0 && pthread_create(&pair[1], NULL, visit, NULL) == 0);
        CHECK(pthread_join(pair[0], NULL) == 0 && pthread_join(pair[1], NULL) == 0);
    }
}

static void *keep_busy(void *unused)
{
    ranges("busy", 100000);
    return unused;
}

/* Every other child skips the C library's fork handlers. */
static void forks(void)
{
    pthread_t thread;
    roctxRangePush("parent");
    pthread_create(&thread, NULL, keep_busy, NULL);
    for (long i = 0; i < count; i++) {
        pid_t child = i % 2 ? (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork();
        if (child == 0) {
            CHECK(roctxRangePush("child") == 1 && roctxRangePop() == 1 && roctxRangePop() == 0);
            ranges("child", 999);
            _exit(0);
        }
        await(child);
    }
    pthread_join(thread, NULL);
    roctxRangePop();
}

static void on_timer(void (*handler)(int))
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
}

static void stop_timer(void)
{
    signal(SIGALRM, SIG_IGN);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static void push_in_handler(int number)
{
    (void)number;
    roctxRangePush("handler");
    range("inside handler");
    roctxRangePop();
    handled++;
}

static void handlers(void)
{
    long steps = 0;
    on_timer(push_in_handler);
    for (; handled < count; steps++)
        CHECK(roctxRangePush("step") == 0 && roctxRangePop() == 0);
    stop_timer();
    printf("%ld %ld\n", steps, (long)handled);
}

static sigjmp_buf escape;

static void jump_out(int number)
{
    handled++;
    siglongjmp(escape, number);
}

static void jumps(void)
{
    if (!sigsetjmp(escape, 1))
        on_timer(jump_out);
    while (handled < count)
        roctxMark("interrupted");
    stop_timer();
    ranges("afterwards", 1000);
}

/* Every third range begins while paused. */
static void deep(void)
{
    for (int depth = 0; depth < count; depth++) {
        if (depth % 3 == 2)
            roctxProfilerPause(0);
        char name[16];
        snprintf(name, sizeof name, "%d", depth);
        CHECK(roctxRangePush(name) == depth);
        if (depth % 3 == 2)
            roctxProfilerResume(0);
    }
    for (int depth = (int)count; depth-- > 0;)
        CHECK(roctxRangePop() == depth);
}

/* As a server does that has forgotten a pop for each request. */
static void leaks(void)
{
    roctxProfilerPause(0);
    for (long i = 0; i < count; i++) {
        roctxRangePush("leaked");
        range("unseen");
    }
    roctxProfilerResume(0);
    roctxRangePush("outer");
    ranges("inner", 10);
    roctxProfilerPause(0);
    ranges("unseen", count);
    roctxProfilerResume(0);
    for (int i = 0; i < 100; i++)
        roctxRangePop();
    range("afterwards");
}

/* Range N is stopped just before range N + 1000 starts. */
static void overlaps(void)
{
    enum { OPEN = 1000 };
    roctx_range_id_t ids[OPEN];
    for (long i = 0; i < count + OPEN; i++) {
        char name[16];
        snprintf(name, sizeof name, "%ld", i % 5000);
        if (i >= OPEN)
            roctxRangeStop(ids[i % OPEN]);
        if (i < count)
            ids[i % OPEN] = roctxRangeStart(name);
    }
}

/* One buffer, with another name each time. */
static void names(void)
{
    char name[64];
    for (int round = 0; round < 2; round++) {
        for (long i = 0; i < count; i++) {
            snprintf(name, sizeof name, "layer %ld of the model", i);
            range(name);
        }
    }
}

static void long_name(void)
{
    char *name = calloc((size_t)count + 1, 1);
    memset(name, 'n', (size_t)count);
    roctxRangePush(name);
    ranges("step", 100000);
    roctxRangePop();
    free(name);
}

static void changes_its_world(void)
{
    range("before");
    for (int fd = 3; fd < 1024; fd++)
        close(fd);
    CHECK(chdir("/") == 0 && clearenv() == 0);
    CHECK(geteuid() != 0 || setuid(65534) == 0);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0);
    ranges("after", count);
}

static long long boot_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* Prints the time before and after each mark. The pauses double, up to COUNT microseconds. */
static void times(void)
{
    for (long pause = 1; pause <= count; pause *= 2) {
        long long before = boot_ns();
        roctxMark("now");
        printf("%lld %lld\n", before, boot_ns());
        usleep((useconds_t)pause);
    }
}

static void execs(void)
{
    roctxRangePush("before exec");
    execl("/proc/self/exe", "recorder", "plain", "3", NULL);
}

/* Kills the tracer too, so that the spool stays. */
static void all_die(void)
{
    roctxRangePush("outer");
    roctxRangePush("first half");
    ranges("early", count);
    roctxRangePop();
    roctxRangePush("second half");
    ranges("late", count);
    roctxRangePop();
    roctxRangePop();
    kill(0, SIGKILL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*tell)(void);
    } stories[] = {
#define STORY(name) {#name, name}
        STORY(plain),    STORY(threads), STORY(thread_exit), STORY(forks),     STORY(handlers),
        STORY(jumps),    STORY(deep),    STORY(names),       STORY(long_name), STORY(changes_its_world),
        STORY(times),    STORY(execs),   STORY(all_die),     STORY(visitors),  STORY(leaks),
        STORY(overlaps),
    };
    count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    for (size_t i = 0; argc > 1 && i < sizeof stories / sizeof *stories; i++) {
        if (strcmp(argv[1], stories[i].name) == 0) {
            stories[i].tell();
            return 0;
        }
    }
    return 2;
}
