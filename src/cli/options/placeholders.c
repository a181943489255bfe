#include "cli/options/placeholders.h"

#include "base/array.h"
#include "base/buffer.h"
#include "base/files.h"
#include "cli/options/decimal.h"

#include <limits.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { MOST_ROUNDS = 16, LONGEST_TIME = 256 };

/* One round: each placeholder of a text is replaced once. */
struct round {
    const struct placeholder_context *context;
    struct buffer out;
    char ***variables; /* collects the names that were read; may be NULL */
};

static bool contains(char **names, const char *name, size_t length)
{
    for (size_t i = 0; i < arrlenu(names); i++)
        if (strncmp(names[i], name, length) == 0 && !names[i][length])
            return true;
    return false;
}

static const char *read_variable(struct round *round, const char *name, size_t length)
{
    if (round->variables && !contains(*round->variables, name, length))
        arrput(*round->variables, xstrndup(name, length));
    for (char *const *entry = round->context->environment; entry && *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return "";
}

static const char *variable_or(struct round *round, const char *name, const char *fallback)
{
    const char *value = read_variable(round, name, strlen(name));
    return *value ? value : fallback;
}

/* Drops the `leading` characters from the start, and turns the `unwanted` ones after that into underscores. */
static void put_cleaned(struct buffer *out, const char *text, const char *leading, const char *unwanted)
{
    for (text += strspn(text, leading); *text; text++)
        buffer_put(out, strchr(unwanted, *text) ? "_" : text, 1);
}

static void put_variable(struct buffer *out, const char *value)
{
    put_cleaned(out, value, " \t/", " \t/");
}

static void put_argument(struct buffer *out, const char *argument)
{
    put_cleaned(out, argument + strspn(argument, "."), "_/", "/");
}

/* NULL beyond the last. */
static const char *argument_at(const struct placeholder_context *context, uint64_t index)
{
    for (uint64_t i = 0; context->arguments && context->arguments[i]; i++)
        if (i == index)
            return context->arguments[i];
    return NULL;
}

static void put_arguments(struct round *round, size_t first)
{
    if (!argument_at(round->context, first))
        return;
    for (size_t i = first; round->context->arguments[i]; i++) {
        if (i > first)
            buffer_put_char(&round->out, '_');
        put_argument(&round->out, round->context->arguments[i]);
    }
}

static void put_time(struct round *round, const char *variable, const char *fallback)
{
    const char *format = variable_or(round, variable, fallback);
    struct tm local;
    char text[LONGEST_TIME];
    if (localtime_r(&round->context->launch_time, &local))
        buffer_put(&round->out, text, strftime(text, sizeof text, format, &local));
}

/* Inside one Slurm task, mpirun gives every rank the same SLURM_PROCID; so a rank that is known comes first. */
static void put_rank(struct round *round, uint64_t fallback)
{
    const char *task = variable_or(round, "SLURM_PROCID", NULL);
    if (round->context->rank >= 0)
        buffer_put_i64(&round->out, round->context->rank);
    else if (task)
        put_variable(&round->out, task);
    else
        buffer_put_u64(&round->out, fallback);
}

/* The first five have a short form too: % and their first letter. */
/* clang-format off */
#define KEYS(K) \
    K(hostname) K(pid) K(job) K(rank) K(size) \
    K(ppid) K(pgid) K(psid) K(psize) K(nid) K(cwd) K(launch_date) K(launch_time) K(tag) K(argv) K(args) K(argt)
/* clang-format on */
#define KEY_IDENTIFIER(name) KEY_##name,
#define KEY_NAME(name) #name,
enum key { KEYS(KEY_IDENTIFIER) KEY_COUNT, SHORT_KEY_COUNT = KEY_size + 1 };
static const char *const key_names[KEY_COUNT] = {KEYS(KEY_NAME)};

static uint64_t key_number(const struct placeholder_context *context, enum key key)
{
    const uint64_t numbers[KEY_COUNT] = {
        [KEY_pid] = context->pid,
        [KEY_ppid] = context->parent_pid,
        [KEY_pgid] = context->group_id,
        [KEY_psid] = context->session_id,
        [KEY_psize] = context->sibling_count,
        [KEY_size] = MAX(context->world_size, 1),
    };
    return numbers[key];
}

static void put_key(struct round *round, enum key key)
{
    const struct placeholder_context *context = round->context;
    const char *text = key == KEY_cwd ? context->folder : context->hostname, *program = argument_at(context, 0);
    switch (key) {
    case KEY_hostname:
    case KEY_cwd:
        buffer_put_text(&round->out, text ? text : "");
        break;
    case KEY_job:
        put_variable(&round->out, variable_or(round, "SLURM_JOB_ID", "0"));
        break;
    case KEY_rank:
    case KEY_nid:
        put_rank(round, key == KEY_nid ? context->pid : 0);
        break;
    case KEY_launch_date:
        put_time(round, "ROCPROF_DATE_FORMAT", "%F");
        break;
    case KEY_launch_time:
        put_time(round, "ROCPROF_TIME_FORMAT", "%F_%H.%M");
        break;
    case KEY_tag:
    case KEY_argt:
        buffer_put_text(&round->out, program ? path_base_name(program) : "");
        if (key == KEY_argt)
            put_arguments(round, 1);
        break;
    case KEY_argv:
    case KEY_args:
        put_arguments(round, key == KEY_args);
        break;
    default:
        buffer_put_u64(&round->out, key_number(context, key));
    }
}

/* What follows `prefix` at the start of `text`; NULL if it does not start so. */
static const char *after(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* Each of these expands one form, if it starts at `at`, and returns its end; or else NULL. */

static const char *expand_variable(struct round *round, const char *at)
{
    static const char *const brackets[][2] = {
        {"%env{", "}%"}, {"%ENV{", "}%"}, {"$env{", "}"}, {"$ENV{", "}"}, {"%q{", "}"}};
    for (size_t i = 0; i < COUNT_OF(brackets); i++) {
        const char *name = after(at, brackets[i][0]);
        size_t length = name ? strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_") : 0;
        const char *end = length ? after(name + length, brackets[i][1]) : NULL;
        if (end) {
            put_variable(&round->out, read_variable(round, name, length));
            return end;
        }
    }
    return NULL;
}

static const char *expand_key(struct round *round, const char *at)
{
    if (*at != '%' && *at != '{')
        return NULL;
    const char *closer = *at == '%' ? "%" : "}";
    for (enum key key = 0; key < KEY_COUNT; key++) {
        const char *end = after(after(at + 1, key_names[key]), closer);
        if (end) {
            put_key(round, key);
            return end;
        }
    }
    uint64_t index = 0;
    const char *digits = after(at + 1, "arg"), *end = digits ? after(decimal_whole(digits, &index), closer) : NULL;
    if (!end)
        return NULL;
    const char *argument = argument_at(round->context, index);
    if (!argument)
        return end + strspn(end, "-/_");
    put_argument(&round->out, argument);
    return end;
}

static const char *expand_letter(struct round *round, const char *at)
{
    for (enum key key = 0; *at == '%' && key < SHORT_KEY_COUNT; key++) {
        if (at[1] == key_names[key][0]) {
            put_key(round, key);
            return at + 2;
        }
    }
    return NULL;
}

static char *expand_once(const char *text, const struct placeholder_context *context, char ***variables)
{
    struct round round = {.context = context, .variables = variables};
    for (const char *at = text; *at && round.out.length < PATH_MAX;) {
        const char *end = expand_variable(&round, at);
        end = end ? end : expand_key(&round, at);
        end = end ? end : expand_letter(&round, at);
        if (!end)
            buffer_put_char(&round.out, *at);
        at = end ? end : at + 1;
    }
    return buffer_take(&round.out);
}

static char *expand(const char *pattern, const struct placeholder_context *context, char ***variables,
                    struct error *err)
{
    char *text = xstrdup(pattern);
    for (unsigned rounds = 0; rounds < MOST_ROUNDS && strlen(text) < PATH_MAX; rounds++) {
        char *expanded = expand_once(text, context, variables);
        bool settled = strcmp(expanded, text) == 0;
        free(text);
        text = expanded;
        if (settled)
            return text;
    }
    error_set(err, "%.200s: %s", pattern,
              strlen(text) < PATH_MAX ? "the placeholders never stop expanding"
                                      : "expands to more than a path can hold");
    free(text);
    return NULL;
}

char *placeholders_expand(const char *pattern, const struct placeholder_context *context, struct error *err)
{
    return expand(pattern, context, NULL, err);
}

static uint64_t count_siblings(void)
{
    char *path = xasprintf("/proc/%d/task/%d/children", getppid(), getppid());
    char *pids = file_read_all(path, 1 << 20, NULL);
    uint64_t count = 0;
    for (const char *at = pids; at && *at; at++)
        count += *at == ' ';
    free(pids);
    free(path);
    return MAX(count, 1);
}

char *placeholders_expand_here(const char *pattern, struct error *err)
{
    struct utsname system = {0};
    uname(&system);
    char *folder = getcwd(NULL, 0);
    static time_t launch_time; /* so that a folder and a prefix agree */
    if (!launch_time)
        launch_time = time(NULL);
    struct placeholder_context context = {
        .pid = (uint64_t)getpid(),
        .parent_pid = (uint64_t)getppid(),
        .group_id = (uint64_t)getpgrp(),
        .session_id = (uint64_t)getsid(0),
        .sibling_count = count_siblings(),
        .hostname = system.nodename,
        .folder = folder,
        .arguments = (char *const[]){"weft", NULL},
        .environment = environ,
        .rank = -1,
        .launch_time = launch_time,
    };
    char *text = placeholders_expand(pattern, &context, err);
    free(folder);
    return text;
}

void placeholders_list_variables(const char *pattern, char ***names)
{
    /* With this process's environment, variables that only another's value names are found too. */
    struct error ignored;
    free(expand(pattern, &(struct placeholder_context){.environment = environ}, names, &ignored));
}
