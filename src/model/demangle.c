/* This form of libiberty's demangler takes no memory and no lock, so a jump may leave it at any point. */
#include "model/demangle.h"

#include "base/memory.h"
#include "model/symbol_text.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int cplus_demangle_v3_callback(const char *mangled, int options, void (*put)(const char *, size_t, void *), void *out);

enum { LONGEST_NAME = 128 << 10, PATIENCE_NS = 200000000 };

struct spelling {
    sigjmp_buf give_up;
    volatile sig_atomic_t is_under_way;
    size_t length;
    char text[LONGEST_NAME];
};

static void put_piece(const char *piece, size_t length, void *out)
{
    struct spelling *spelling = out;
    if (length > LONGEST_NAME - spelling->length)
        siglongjmp(spelling->give_up, 1);
    memcpy(spelling->text + spelling->length, piece, length);
    spelling->length += length;
}

static bool spell(struct spelling *spelling, const char *symbol, int options)
{
    if (sigsetjmp(spelling->give_up, 0)) {
        spelling->is_under_way = false;
        return false;
    }
    spelling->length = 0;
    spelling->is_under_way = true;
    bool ok = cplus_demangle_v3_callback(symbol, options, put_piece, spelling);
    spelling->is_under_way = false;
    return ok;
}

static void lose_patience(int number, siginfo_t *cause, void *context)
{
    (void)number, (void)context;
    struct spelling *spelling = cause->si_code == SI_TIMER ? cause->si_value.sival_ptr : NULL;
    if (spelling && spelling->is_under_way)
        siglongjmp(spelling->give_up, 1);
}

/* The limit is on this thread's processor time, of which a real symbol takes microseconds. */
static bool spell_in_time(struct spelling *spelling, const char *symbol, int options)
{
    struct sigevent alarm = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM, .sigev_value.sival_ptr = spelling};
    alarm._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    timer_t timer;
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &alarm, &timer) != 0)
        return spell(spelling, symbol, options);
    sigset_t only, before;
    sigemptyset(&only);
    sigaddset(&only, SIGVTALRM);
    sigaction(SIGVTALRM, &(struct sigaction){.sa_sigaction = lose_patience, .sa_flags = SA_SIGINFO}, NULL);
    pthread_sigmask(SIG_UNBLOCK, &only, &before);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = PATIENCE_NS}, NULL);
    bool ok = spell(spelling, symbol, options);
    timer_delete(timer);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return ok;
}

/* Looking for a parameter pack, libiberty walks a type without writing anything, and each reference to an earlier
 * type (S_, S0_...) can double the walk. */
static bool may_stall(const char *symbol)
{
    enum { HARMLESS_REFERENCES = 20 };
    size_t references = 0;
    for (const char *at = symbol; (at = strchr(at, 'S')); at++)
        references++;
    return references > HARMLESS_REFERENCES &&
           (strstr(symbol, "Dp") || strstr(symbol, "sp") || strstr(symbol, "sZ") || strstr(symbol, "sP"));
}

static char *demangle(const char *symbol, int options)
{
    struct spelling spelling;
    spelling.is_under_way = false;
    bool ok = *symbol == '_' && (may_stall(symbol) ? spell_in_time : spell)(&spelling, symbol, options);
    return ok ? xstrndup(spelling.text, spelling.length) : xstrdup(symbol);
}

char *symbol_demangle(const char *symbol)
{
    return demangle(symbol, DMGL_PARAMS | DMGL_ANSI);
}

char *symbol_demangle_name(const char *symbol)
{
    return demangle(symbol, DMGL_ANSI);
}
