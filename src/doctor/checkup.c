#include "doctor/checkup.h"

#include "base/escape.h"
#include "base/files.h"
#include "base/memory.h"
#include "doctor/trial.h"

#include <signal.h>
#include <stdarg.h>
#include <unistd.h>

static const struct check *const checks[] = {
    &installation_check, &amd_driver_check, &hip_check,         &cuda_check,       &rccl_check,
    &amd_counters_check, &opencl_check,     &llvm_openmp_check, &gnu_openmp_check, &mpi_check,
};

static volatile sig_atomic_t ending_signal;

static void put_line(struct checkup *checkup, const char *label, const char *prefix, const char *format,
                     va_list arguments)
{
    if (ending_signal) /* it has probably ended the trial too */
        return;
    char *text = xvasprintf(format, arguments);
    buffer_printf(&checkup->out, "  %-8s %s", label, prefix);
    escape_terminal(&checkup->out, text, strlen(text));
    buffer_put_char(&checkup->out, '\n');
    buffer_flush(&checkup->out);
    free(text);
}

void checkup_report(struct checkup *checkup, enum verdict verdict, const char *format, ...)
{
    static const char *const labels[] = {"ok", "absent", "limited", "broken"};
    va_list arguments;
    va_start(arguments, format);
    put_line(checkup, labels[verdict], "", format, arguments);
    va_end(arguments);
    checkup->worst = MAX(checkup->worst, verdict);
}

void checkup_advise(struct checkup *checkup, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_line(checkup, "", "to mend: ", format, arguments);
    va_end(arguments);
}

static bool is_asked_for(const struct check *check, char *const *libraries)
{
    bool is_asked = check->inspect || !*libraries;
    for (; !is_asked && *libraries; libraries++)
        is_asked = trial_suits(check, *libraries);
    return is_asked;
}

static bool check_library(const char *path, struct error *err)
{
    if (access(path, R_OK) != 0)
        return error_from_errno(err, "%s", path);
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        if (checks[i]->names && trial_suits(checks[i], path))
            return true;
    return error_set(err, "%s: not the name of a runtime that weft traces, such as %s", path, hip_check.names[0]);
}

static void make_spool(struct checkup *checkup)
{
    static const struct spool_control control = {0};
    char *home = getcwd(NULL, 0);
    const char *local_parent = getenv("ROCPROF_TMPDIR");
    struct store_plan plan = {home, local_parent && *local_parent ? local_parent : NULL, .control = &control};
    checkup->can_write_here = home ? store_create(&checkup->store, &plan, &checkup->store_error)
                                   : error_from_errno(&checkup->store_error, "the working directory");
    plan = (struct store_plan){.home = folder_for_scratch(), .control = &control};
    checkup->has_store = checkup->can_write_here || store_create(&checkup->store, &plan, &(struct error){0});
    free(home);
}

static void note_ending(int number)
{
    ending_signal = number;
}

/* Ctrl+C, or a reader that has seen enough, must not end the command while its spool is there. The same signal again
 * does. */
static void put_off_endings(void)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        int flags = SA_RESTART | (endings[i] == SIGPIPE ? 0 : (int)SA_RESETHAND);
        if (signal(endings[i], SIG_IGN) != SIG_IGN)
            sigaction(endings[i], &(struct sigaction){.sa_handler = note_ending, .sa_flags = flags}, NULL);
    }
}

bool checkup_run(char *const *libraries, enum verdict *worst, struct error *err)
{
    for (char *const *path = libraries; *path; path++)
        if (!check_library(*path, err))
            return false;
    struct checkup checkup = {.libraries = libraries};
    buffer_attach(&checkup.out, STDOUT_FILENO, "standard output");

    put_off_endings();
    make_spool(&checkup);
    for (size_t i = 0; i < COUNT_OF(checks) && checkup.worst != VERDICT_BROKEN && !ending_signal; i++) {
        if (!is_asked_for(checks[i], libraries))
            continue;
        buffer_printf(&checkup.out, "%s\n", checks[i]->title);
        if (checks[i]->inspect)
            checks[i]->inspect(&checkup);
        else
            trial_run_all(&checkup, checks[i]);
    }
    if (checkup.has_store) {
        store_remove(&checkup.store);
        store_close(&checkup.store);
    }
    if (ending_signal) {
        signal(ending_signal, SIG_DFL);
        raise(ending_signal);
    }
    *worst = checkup.worst;
    return buffer_close(&checkup.out, err);
}

bool checkup_exercise(const char *title, char *const *libraries, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        if (checks[i]->exercise && strcmp(checks[i]->title, title) == 0)
            trial_exercise(checks[i], libraries);
    return error_set(err, "there is no trial of '%s'", title);
}
