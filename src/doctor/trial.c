#include "doctor/trial.h"

#include "base/array.h"
#include "base/files.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <link.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_S = 60, OUTPUT_LIMIT = 1 << 20 };

#define FACT_MARK "weft-trial: "
#define WARNING_MARK "weft: warning: "

void trial_tell(const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("\n" FACT_MARK "%s ", key);
    vprintf(format, arguments);
    va_end(arguments);
    puts("");
    fflush(stdout);
}

int trial_ask(void *library, const char *name)
{
    int (*function)(int *) = (int (*)(int *))dlsym(library, name), answer = 0;
    return function && function(&answer) == 0 ? answer : 0;
}

_Noreturn void trial_exercise(const struct check *check, char *const *libraries)
{
    alarm(PATIENCE_S);
    void *library = NULL;
    for (; *libraries && !(library = dlopen(*libraries, RTLD_LAZY)); libraries++) {
        const char *cause = dlerror();
        bool is_absent = !strchr(*libraries, '/') && strncmp(cause, *libraries, strlen(*libraries)) == 0;
        if (!is_absent) {
            trial_tell("path", "%s", *libraries);
            trial_tell("unloadable", "%s", cause);
            _exit(0);
        }
    }
    struct link_map *loaded;
    if (library && dlinfo(library, RTLD_DI_LINKMAP, &loaded) == 0) {
        trial_tell("path", "%s", loaded->l_name);
        check->exercise(library, loaded->l_name);
    }
    trial_tell("finished", "yes");
    _exit(0);
}

bool trial_recorded(const struct trial *trial, const char *stem)
{
    char *path = xasprintf("%s/trial_%s_trace.csv", trial->folder, stem);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

static void run_child(const struct check *check, const char *const *libraries, const char *folder, const char *log)
{
    char *self = realpath("/proc/self/exe", NULL);
    const char **arguments = NULL, *middle[] = {"-f", "csv", "-d",     folder,    "-o",         "trial",
                                                "--", self,  "doctor", "--trial", check->title, "--"};
    arrput(arguments, self);
    for (const char *const *option = check->options; *option; option++)
        arrput(arguments, *option);
    memcpy(arraddnptr(arguments, COUNT_OF(middle)), middle, sizeof middle);
    do
        arrput(arguments, *libraries);
    while (*libraries++);

    /* A job's ROCPROF_ settings would move or filter the trial's trace. */
    char **variables = NULL;
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, "ROCPROF_", strlen("ROCPROF_")) != 0)
            arrput(variables, *entry);
    arrput(variables, NULL);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_APPEND, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child;
    if (self && posix_spawn(&child, self, &actions, NULL, (char *const *)arguments, variables) == 0)
        waitpid(child, NULL, 0);
    posix_spawn_file_actions_destroy(&actions);
    arrfree(variables);
    arrfree(arguments);
    free(self);
}

static void read_output(struct trial *trial, char *output)
{
    for (char *line; (line = strsep(&output, "\n"));) {
        if (strncmp(line, WARNING_MARK, strlen(WARNING_MARK)) == 0) {
            arrput(trial->warnings, line + strlen(WARNING_MARK));
        } else if (strncmp(line, FACT_MARK, strlen(FACT_MARK)) == 0) {
            char *value = line + strlen(FACT_MARK), *key = strsep(&value, " ");
            arrput(trial->facts, ((struct fact){key, value ? value : ""}));
        } else if (*line && strncmp(line, "weft: wrote", strlen("weft: wrote")) != 0) {
            trial->last_words = line;
        }
    }
}

/* Adds the file to `seen`, an array; false if it was there. */
static bool is_new(char ***seen, const char *path)
{
    char *real = realpath(path, NULL);
    real = real ? real : xstrdup(path);
    bool is_known = array_has_string(*seen, real);
    arrput(*seen, real);
    return !is_known;
}

static void judge(struct checkup *checkup, const struct check *check, const struct trial *trial)
{
    const char *unloadable = facts_find(trial->facts, "unloadable");
    if (unloadable) {
        checkup_report(checkup, VERDICT_LIMITED, "%s cannot be loaded: %s", trial->path, unloadable);
        checkup_advise(checkup, "put the folders of the libraries that it needs on LD_LIBRARY_PATH");
    } else if (!facts_find(trial->facts, "finished")) {
        checkup_report(checkup, VERDICT_LIMITED, "a short run with %s crashed, or hung for %d s%s%s",
                       trial->path ? trial->path : check->names[0], PATIENCE_S, trial->last_words ? ": " : "",
                       trial->last_words ? trial->last_words : "");
        checkup_advise(checkup, "see whether a program that uses it runs without weft");
    } else {
        check->judge(checkup, trial);
    }
}

/* `libraries` ends with NULL. Adds to `seen`, an array of the files that have been reported. */
static void try_first(struct checkup *checkup, const struct check *check, const char *const *libraries, char ***seen)
{
    char *folder = path_join(checkup->store.kept, "trial"), *log = path_join(checkup->store.kept, "trial.log");
    run_child(check, libraries, folder, log);
    struct trial trial = {.folder = folder};
    char *output = file_read_all(log, OUTPUT_LIMIT, NULL);
    read_output(&trial, output);
    trial.path = facts_find(trial.facts, "path");
    if (trial.path ? is_new(seen, trial.path) : !facts_find(trial.facts, "finished") && is_new(seen, libraries[0]))
        judge(checkup, check, &trial);
    arrfree(trial.facts);
    arrfree(trial.warnings);
    path_remove(folder);
    path_remove(log);
    free(output);
    free(folder);
    free(log);
}

/* "libfoo" of "libfoo.so.1". */
static int stem_length(const struct check *check)
{
    return (int)strcspn(check->names[0], ".");
}

bool trial_suits(const struct check *check, const char *path)
{
    const char *name = path_base_name(path);
    for (const char *const *known = check->names; *known; known++) {
        size_t length = strcspn(*known, ".");
        if (strncmp(name, *known, length) == 0 && (name[length] == '.' || name[length] == '-'))
            return true;
    }
    return false;
}

/* Where the loader may not look: in ROCm, and in the active Python environment, whose wheels bring their own. */
static void find_copies(const struct check *check, glob_t *found)
{
    static const struct {
        const char *variable, *fallback;
    } roots[] = {{"ROCM_PATH", "/opt/rocm"}, {"VIRTUAL_ENV", NULL}, {"CONDA_PREFIX", NULL}};
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        const char *root = getenv(roots[i].variable) ? getenv(roots[i].variable) : roots[i].fallback;
        if (!root || !*root)
            continue;
        char *literal = path_as_pattern(root);
        char *pattern = xasprintf("%s/lib{,/llvm/lib,/python*/site-packages/*{/lib,.libs}}/%.*s{,-*}.so*", literal,
                                  stem_length(check), check->names[0]);
        glob(pattern, GLOB_BRACE | (found->gl_pathv ? GLOB_APPEND : 0), NULL, found);
        free(pattern);
        free(literal);
    }
}

void trial_run_all(struct checkup *checkup, const struct check *check)
{
    char **seen = NULL, **tried = NULL;
    glob_t found = {0};
    if (!*checkup->libraries) {
        try_first(checkup, check, check->names, &seen);
        find_copies(check, &found);
    }
    for (char *const *path = found.gl_pathc ? found.gl_pathv : checkup->libraries; *path; path++) {
        char *real = trial_suits(check, *path) && is_new(&tried, *path) ? realpath(*path, NULL) : NULL;
        if (real)
            try_first(checkup, check, (const char *[]){real, NULL}, &seen);
        free(real);
    }
    if (!seen)
        checkup_report(checkup, VERDICT_ABSENT, "no %s on the library path or in the usual folders", check->names[0]);
    if (found.gl_pathv)
        globfree(&found);
    array_free_strings(seen);
    array_free_strings(tried);
}
