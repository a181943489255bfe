#include "cli/finish/output_names.h"

#include "base/array.h"
#include "base/files.h"
#include "cli/options/placeholders.h"
#include "launch/store.h"
#include "spool/environment.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Pairs of strings, each with its NUL: a process's identity, and its FOLDER/PREFIX. A pair goes when its process has
 * left the spool, lest a server's workers pile up. One with an empty identity stays: it holds a name without a pid. */
#define NAMES_FILE "names"

enum { ROOM_FOR_ENDINGS = 64 }; /* _RANK_PID and the longest NAME */

struct output_names {
    const struct traced_run *run;
    const struct spool *spool;
    char *path, *home_now;
    struct string_pool strings;
    struct map by_identity, taken, children; /* string ids; and how many processes each parent has */
    struct buffer pairs;
    bool has_new_pairs;
};

static bool expand_name(const struct traced_run *run, const struct placeholder_context *context,
                        struct output_name *name, struct error *err)
{
    const struct trace_settings *settings = run->settings;
    char *folder = settings->folder ? placeholders_expand(settings->folder, context, err) : xstrdup("");
    *name = (struct output_name){0};
    if (!folder)
        return error_wrap(err, "--output-directory");
    name->folder = *folder ? path_join(run->start_folder, folder) : xstrdup(run->start_folder);
    free(folder);
    name->prefix = placeholders_expand(settings->prefix ? settings->prefix : DEFAULT_OUTPUT_PREFIX, context, err);
    return name->prefix || error_wrap(err, "--output-file");
}

/* FOLDER/PREFIX, which the caller frees; NULL on failure. */
static char *expand_path(const struct traced_run *run, const struct placeholder_context *context, struct error *err)
{
    struct output_name name;
    char *path = expand_name(run, context, &name, err) ? path_join(name.folder, name.prefix) : NULL;
    output_name_free(&name);
    return path;
}

void output_name_free(struct output_name *name)
{
    free(name->folder);
    free(name->prefix);
    *name = (struct output_name){0};
}

/* The deepest folder that holds both absolute paths; the caller frees it. */
static char *common_folder(const char *a, const char *b)
{
    size_t length = 1;
    for (size_t i = 1; a[i] && a[i] == b[i]; i++)
        if (a[i] == '/')
            length = i;
    return xstrndup(a, length);
}

static bool check_writable(const char *path, struct error *err)
{
    char *folder = path_folder(path);
    struct stat status;
    bool exists = stat(folder, &status) == 0, ok;
    if (!exists && (errno == ENOENT || errno == ENOTDIR)) {
        ok = check_writable(folder, err);
    } else {
        if (exists && !S_ISDIR(status.st_mode))
            errno = ENOTDIR;
        ok = (exists && S_ISDIR(status.st_mode) && access(folder, W_OK | X_OK) == 0) ||
             error_from_errno(err, "cannot write in %s", folder);
    }
    free(folder);
    return ok;
}

bool output_names_prepare(struct traced_run *run, char *const *arguments, struct error *err)
{
    struct utsname system = {0};
    uname(&system);
    struct placeholder_context program = {
        .pid = (uint64_t)getpid(),
        .hostname = system.nodename,
        .folder = run->start_folder,
        .arguments = arguments,
        .environment = environ,
        .rank = run->job.rank,
        .world_size = run->job.size,
        .launch_time = run->launch_time,
    };
    /* Whatever may be otherwise for a process that the program starts. */
    struct placeholder_context child = program;
    child.pid = child.parent_pid = child.group_id = child.session_id = child.sibling_count = UINT64_MAX;
    child.arguments = (char *const[]){"?", "?", NULL};
    if (run->job.rank == NO_RANK)
        child.world_size = (uint64_t)(child.rank = INT64_MAX);

    char *path = expand_path(run, &program, err), *other = path ? expand_path(run, &child, err) : NULL;
    bool ok = other && check_writable(path, err);
    if (ok && strlen(path_base_name(path)) > NAME_MAX - ROOM_FOR_ENDINGS)
        ok = error_set(err, "--output-file: %.60s... is too long for the start of a file's name", path_base_name(path));
    if (ok) {
        /* The folder that is named after the host should only appear when there is something to put in it. */
        if (!run->settings->prefix)
            *strrchr(path, '/') = '\0';
        run->home = common_folder(path, other);
    }
    free(path);
    free(other);
    return ok;
}

bool output_names_list_variables(const struct trace_settings *settings, struct spool_control *control,
                                 struct error *err)
{
    char **names = NULL;
    placeholders_list_variables(settings->folder ? settings->folder : "", &names);
    placeholders_list_variables(settings->prefix ? settings->prefix : "", &names);
    if (settings->rank_variables.rank) {
        arrput(names, xstrdup(settings->rank_variables.rank));
        arrput(names, xstrdup(settings->rank_variables.size));
    }
    size_t used = 0;
    for (size_t i = 0; i < arrlenu(names); i++) {
        size_t size = strlen(names[i]) + 1;
        if (used + size < sizeof control->extra_variables)
            memcpy(control->extra_variables + used, names[i], size);
        used += size;
    }
    array_free_strings(names);
    return used < sizeof control->extra_variables || error_set(err, "-d and -o name too many environment variables");
}

/* If weft is killed while it discards a process's images, oldest first, the rest must not pass for the whole. */
static char *identify(const struct spooled_process *process)
{
    return xasprintf("%" PRIu32 " %" PRIu64, process->header.pid, process->first_attach_ns);
}

static void remember(struct output_names *names, const char *identity, const char *path)
{
    if (*identity)
        map_put(&names->by_identity, string_pool_add_text(&names->strings, identity), (uintptr_t)xstrdup(path));
    map_put(&names->taken, string_pool_add_text(&names->strings, path), 1);
    buffer_printf(&names->pairs, "%s%c%s%c", identity, '\0', path, '\0');
}

static bool load(struct output_names *names, const struct map *present, struct error *err)
{
    size_t size = 0;
    char *saved = file_read_all(names->path, SIZE_MAX, &size);
    if (!saved)
        return errno == ENOENT || error_from_errno(err, "cannot read %s", names->path);
    for (size_t at = 0; at < size;) {
        size_t path_at = at + strlen(saved + at) + 1, end = path_at < size ? path_at + strlen(saved + path_at) + 1 : 0;
        if (!end || end > size)
            break;
        if (!saved[at] || map_get(present, string_pool_add_text(&names->strings, saved + at)))
            remember(names, saved + at, saved + path_at);
        at = end;
    }
    free(saved);
    return true;
}

struct output_names *output_names_open(const struct traced_run *run, const struct spool *spool, const char *kept,
                                       struct error *err)
{
    struct output_names *names = xcalloc(1, sizeof *names);
    *names = (struct output_names){run, spool, path_join(kept, NAMES_FILE), .home_now = path_folder(kept)};
    string_pool_init(&names->strings);
    const struct spooled_process *processes = spool_processes(spool);
    struct map present = {0};
    for (size_t i = 0; i < arrlenu(processes); i++) {
        uint32_t parent = processes[i].header.parent_pid;
        map_put(&names->children, parent, map_get(&names->children, parent) + 1);
        char *identity = identify(&processes[i]);
        map_put(&present, string_pool_add_text(&names->strings, identity), 1);
        free(identity);
    }
    bool ok = load(names, &present, err);
    map_free(&present);
    if (ok)
        return names;
    output_names_close(names, err);
    return NULL;
}

static struct placeholder_context context_of(const struct output_names *names, const struct spooled_process *process)
{
    struct job_rank job = job_rank_of(process->environment, names->run->settings->rank_variables);
    /* A child that was started with an empty environment is still part of its rank. */
    if (job.rank == NO_RANK)
        job = names->run->job;
    return (struct placeholder_context){
        .pid = process->header.pid,
        .parent_pid = process->header.parent_pid,
        .group_id = process->header.group_id,
        .session_id = process->header.session_id,
        .sibling_count = map_get(&names->children, process->header.parent_pid),
        .hostname = spool_hostname(names->spool),
        .folder = process->folder,
        .arguments = process->arguments,
        .environment = process->environment,
        .rank = job.rank,
        .world_size = job.size,
        .launch_time = names->run->launch_time,
    };
}

static bool tells_rank(const struct output_names *names, const char *entry)
{
    const char *named = names->run->settings->rank_variables.rank;
    if (named && spool_variable_matches(entry, named))
        return true;
    for (size_t i = 0; i < COUNT_OF(spool_rank_variables); i++)
        if (spool_variable_matches(entry, spool_rank_variables[i][0]))
            return true;
    return spool_variable_matches(entry, "PMIX_RANK") || spool_variable_matches(entry, "RANK");
}

/* Whether a process that differs only in its pid, and perhaps its rank, would expand the patterns to `path` too. */
static bool is_shared(const struct output_names *names, struct placeholder_context other, bool by_ranks,
                      const char *path)
{
    char **environment = NULL;
    for (char *const *entry = other.environment; *entry; entry++)
        arrput(environment, xasprintf("%s%s", *entry, by_ranks && tells_rank(names, *entry) ? "1" : ""));
    arrput(environment, NULL);
    other.environment = environment;
    other.pid++;
    other.rank ^= by_ranks;
    struct error ignored;
    char *other_path = expand_path(names->run, &other, &ignored);
    bool shared = other_path && strcmp(path, other_path) == 0;
    free(other_path);
    array_free_strings(environment);
    return shared;
}

void output_name_add_number(char **path, uint64_t number)
{
    char *longer = xasprintf("%s_%" PRIu64, *path, number);
    free(*path);
    *path = longer;
}

static bool is_taken(struct output_names *names, const char *path)
{
    return map_get(&names->taken, string_pool_add_text(&names->strings, path));
}

/* The path that the process gets unless it is taken. */
static char *first_choice(const struct output_names *names, const struct placeholder_context *context,
                          struct error *err)
{
    char *path = expand_path(names->run, context, err);
    if (path && context->world_size > 1 && is_shared(names, *context, true, path))
        output_name_add_number(&path, (uint64_t)context->rank);
    return path;
}

bool output_names_is_contested(struct output_names *names, const struct spooled_process *process)
{
    struct error ignored;
    struct placeholder_context context = context_of(names, process);
    char *plain = expand_path(names->run, &context, &ignored), *choice = first_choice(names, &context, &ignored);
    bool contested = plain && choice && !is_taken(names, choice) && is_shared(names, context, false, plain);
    free(plain);
    free(choice);
    return contested;
}

static const char *choose_path(struct output_names *names, const struct spooled_process *process, struct error *err)
{
    char *identity = identify(process);
    string_id key = string_pool_add_text(&names->strings, identity);
    struct placeholder_context context = context_of(names, process);
    char *path = map_get(&names->by_identity, key) ? NULL : first_choice(names, &context, err);
    if (path) {
        bool has_no_pid = output_names_is_contested(names, process);
        if (is_taken(names, path))
            output_name_add_number(&path, context.pid);
        /* A long run uses pids more than once. If the earlier holder has left, publishing_open() sees its files. */
        for (size_t length = strlen(path), again = 2; is_taken(names, path); again++) {
            path[length] = '\0';
            output_name_add_number(&path, again);
        }
        remember(names, identity, path);
        if (has_no_pid)
            remember(names, "", path);
        names->has_new_pairs = true;
    }
    free(path);
    free(identity);
    return map_as_pointer(map_get(&names->by_identity, key));
}

/* Outputs stay beside the spool if it was moved, or if this host mounts it elsewhere. */
static void follow_spool(const struct output_names *names, struct output_name *name)
{
    char *home = realpath(names->run->home, NULL), *path = path_join(name->folder, name->prefix);
    const char *rest = path_within(names->run->home, path);
    if (rest && (!home || strcmp(home, names->home_now) != 0)) {
        output_name_free(name);
        *name = (struct output_name){xstrdup(names->home_now), xstrdup(rest + strspn(rest, "/"))};
    }
    free(path);
    free(home);
}

bool output_names_assign(struct output_names *names, const struct spooled_process *process, struct output_name *name,
                         struct error *err)
{
    struct placeholder_context context = context_of(names, process);
    const char *path = expand_name(names->run, &context, name, err) ? choose_path(names, process, err) : NULL;
    if (!path)
        return false;
    const char *rest = name->prefix[0] == '/' ? NULL : path_within(name->folder, path);
    free(name->prefix);
    name->prefix = xstrdup(rest ? rest + strspn(rest, "/") : path);
    follow_spool(names, name);
    return true;
}

bool output_names_close(struct output_names *names, struct error *err)
{
    bool ok = !names->has_new_pairs || store_replace_file("", names->path, names->pairs.data, names->pairs.length, err);
    for (size_t i = 0; i < names->by_identity.capacity; i++)
        free(map_as_pointer(names->by_identity.entries[i].value));
    map_free(&names->by_identity);
    map_free(&names->taken);
    map_free(&names->children);
    string_pool_free(&names->strings);
    buffer_free(&names->pairs);
    free(names->path);
    free(names->home_now);
    free(names);
    return ok;
}
