#include "cli/input/input_files.h"

#include "base/array.h"
#include "base/files.h"
#include "base/log.h"
#include "base/parallel.h"
#include "base/source.h"
#include "cli/input/input_content.h"
#include "cli/input/package_index.h"
#include "launch/abandoned.h"

#include <errno.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

/* Deep enough for FOLDER/pass_1/HOST/PID_results.db under a folder of runs. */
enum { DEEPEST_FOLDER = 4 };

enum { MOST_INPUTS = 1000000 };

struct search {
    struct input_file **files;
    struct map seen; /* files, by device and inode */
    size_t found;    /* repeats count too */
    bool in_index, in_folder, missing;
    enum store_debt debt;   /* the most pressing of the folder's spools */
    struct error companion; /* why a file that was named is no trace, should there be no other */
};

static bool add_path(struct search *search, const char *path, struct error *err);

static bool add_file(struct search *search, const char *path, const struct stat *status, struct error *err)
{
    if (!S_ISREG(status->st_mode))
        return error_set(err, "%s: not a regular file; save the trace to one first", path);
    if (search->found == MOST_INPUTS)
        return error_set(err, "%s: the inputs are over %d files", path, MOST_INPUTS);
    /* Should two devices have this inode, the second file merely goes unnoticed here: its guids still are. */
    uint64_t device = (uint64_t)status->st_dev + 1;
    if (map_get(&search->seen, status->st_ino) == device) {
        search->found++;
        return true;
    }
    struct input_file file = {
        .size = (uint64_t)status->st_size, .modified = status->st_mtime, .is_named = !search->in_folder};
    enum content content = input_recognise(path, &file.format, err);
    if (content == CONTENT_COMPANION && !search->in_folder)
        search->companion = *err;
    if (content == CONTENT_UNKNOWN && search->in_folder)
        return input_promise_of_name(path) != NAME_OF_TRACE;
    if (content != CONTENT_TRACE)
        return content == CONTENT_COMPANION;
    search->found++;
    map_put(&search->seen, status->st_ino, device);
    file.path = xstrdup(path);
    arrput(*search->files, file);
    return true;
}

/* `folder` is literal, and may be NULL. A name that exists is no pattern, whatever characters it has. */
static bool add_pattern(struct search *search, const char *folder, const char *name, struct error *err)
{
    char *path = folder ? path_join(folder, name) : xstrdup(name);
    char *literal = path_as_pattern(folder ? folder : ""), *pattern = path_join(literal, name);
    glob_t matches = {0};
    bool ok = true;
    if (access(path, F_OK) == 0 || !strpbrk(name, "*?[")) {
        ok = add_path(search, path, err);
    } else if (glob(pattern, 0, NULL, &matches) != 0) {
        search->missing = true;
        ok = error_set(err, "%s: no file matches", path);
    }
    for (size_t i = 0; ok && i < matches.gl_pathc; i++)
        ok = add_path(search, matches.gl_pathv[i], err);
    globfree(&matches);
    free(pattern);
    free(literal);
    free(path);
    return ok;
}

static bool add_index(struct search *search, const char *path, struct error *err)
{
    if (search->in_index)
        return error_set(err, "%s: an index may list only traces, not another index", path);
    struct package_index index;
    bool ok = package_index_read(&index, path, err);
    if (ok && !index.files)
        ok = error_set(err, "it lists no files");
    search->in_index = true;
    for (size_t i = 0; ok && i < arrlenu(index.files); i++)
        ok = add_pattern(search, index.folder, index.files[i], err);
    search->in_index = false;
    package_index_free(&index);
    return ok || error_wrap(err, "%s", path);
}

static bool add_folder_entry(struct search *search, const char *path, struct error *err)
{
    enum name_promise promise = input_promise_of_name(path);
    struct stat status;
    if (promise == NAME_OF_NO_TRACE ||
        (promise == NAME_OF_POSSIBLE_TRACE && (stat(path, &status) != 0 || !S_ISREG(status.st_mode))))
        return true;
    search->in_folder = true;
    bool ok = add_path(search, path, err);
    search->in_folder = false;
    return ok;
}

/* Adds the folder's index, or else its traces, and lists its subfolders. Hidden entries are unfinished output. */
static bool add_folder_entries(struct search *search, const char *folder, char ***subfolders, struct error *err)
{
    char *index = path_join(folder, PACKAGE_INDEX_NAME), **names = NULL;
    bool is_package = path_ends_with(folder, PACKAGE_ENDING), has_index = !search->in_index && access(index, F_OK) == 0;
    bool ok = is_package && has_index ? add_index(search, index, err) : folder_list(folder, &names, err);
    size_t found = search->found;
    for (size_t i = 0; ok && i < arrlenu(names); i++) {
        char *path = path_join(folder, names[i]);
        struct stat status;
        enum store_debt debt = store_is_kept_name(names[i]) ? store_find_debt(path) : DEBT_NONE;
        search->debt = MAX(search->debt, debt);
        if (names[i][0] != '.' && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
            arrput(*subfolders, xstrdup(path));
        else if (names[i][0] != '.')
            ok = add_folder_entry(search, path, err);
        free(path);
    }
    if (ok && has_index && !is_package && search->found == found)
        ok = add_index(search, index, err);
    array_free_strings(names);
    free(index);
    return ok;
}

/* A spool means that some ranks of the job, or all, have no database yet. */
static bool conclude_folder(struct search *search, const char *folder, bool has_traces, struct error *err)
{
    struct error fact;
    if (search->debt)
        store_explain_debt(search->debt, folder, &fact);
    else
        error_set(&fact, "%s: the folder holds no trace", folder);
    if (has_traces && search->debt)
        log_warning("%s", fact.text);
    search->debt = DEBT_NONE;
    search->missing = !has_traces;
    return has_traces || error_set(err, "%s", fact.text);
}

/* Links may lead to one folder many times over, and that again at each level. */
static bool is_first_visit(struct map *visited, const char *folder)
{
    struct stat status;
    if (stat(folder, &status) != 0)
        return true;
    uint64_t device = (uint64_t)status.st_dev + 1, earlier = map_get(visited, status.st_ino);
    map_put(visited, status.st_ino, device);
    return earlier != device;
}

/* A folder stands for the traces at the first level that has any: its own, or else those of HOST/ and so on. */
static bool add_folder(struct search *search, const char *folder, struct error *err)
{
    size_t length = strlen(folder), found = search->found;
    while (length > 1 && folder[length - 1] == '/')
        length--;
    char **level = NULL;
    arrput(level, xstrndup(folder, length));
    struct map visited = {0};
    bool ok = true;
    for (unsigned depth = 0; ok && depth < DEEPEST_FOLDER && search->found == found; depth++) {
        char **below = NULL;
        for (size_t i = 0; ok && i < arrlenu(level); i++)
            ok = !is_first_visit(&visited, level[i]) || add_folder_entries(search, level[i], &below, err);
        array_free_strings(level);
        level = below;
    }
    array_free_strings(level);
    map_free(&visited);
    return ok && conclude_folder(search, folder, search->found > found, err);
}

static bool add_path(struct search *search, const char *path, struct error *err)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        search->missing = errno == ENOENT;
        return error_from_errno(err, "%s", path);
    }
    if (S_ISDIR(status.st_mode))
        return add_folder(search, path, err);
    if (S_ISREG(status.st_mode) && (path_ends_with(path, ".yaml") || path_ends_with(path, ".yml")))
        return add_index(search, path, err);
    return add_file(search, path, &status, err);
}

static void input_file_free(struct input_file *file)
{
    free(file->path);
    array_free_strings(file->parts);
    arrfree(file->processes);
}

/* The run's number, the same for all its files; a file and its compressed twin are of one run in any format. */
static string_id find_run(struct string_pool *names, const struct input_file *file)
{
    char *name = file->format->name_run ? file->format->name_run(file->path) : NULL;
    name = name ? name : source_plain_name(file->path);
    string_id run = string_pool_add_text(names, name);
    free(name);
    return run;
}

/* Running a command again with other formats leaves the first run's files beside the second's. */
static void tell_of_skipping(const struct input_file *file, const struct input_file *best, bool *has_warned)
{
    enum { ONE_RUN_S = 10 };
    if (file->modified > best->modified + ONE_RUN_S && !*has_warned) {
        *has_warned = true;
        log_warning("%s is skipped in favour of %s, which is older; if it is of a later run, name it alone", file->path,
                    best->path);
    } else {
        (file->is_named ? log_notice : log_info)("%s is skipped: %s is of the same run", file->path, best->path);
    }
}

/* Whether `file` is to be read on its own, given the first file of its run in the format that keeps the most. */
static bool gather_file(struct input_file *file, struct input_file *best, bool *has_warned)
{
    if (file != best && (file->format != best->format || !file->format->run_parts)) {
        tell_of_skipping(file, best, has_warned);
        return false;
    }
    if (!file->format->run_parts)
        return true;
    arrput(best->parts, xstrdup(file->path));
    best->size += file == best ? 0 : file->size;
    return file == best;
}

/* A run that was written in several formats is read from one, and one that has parts from all of them together. */
static void gather_runs(struct input_file *files)
{
    struct string_pool names;
    string_pool_init(&names);
    struct input_file **best = NULL;
    size_t count = arrlenu(files), kept = 0;
    for (struct input_file *file = files; file < files + count; file++) {
        string_id run = find_run(&names, file);
        if (!*arrslot(best, run) || file->format < best[run]->format)
            best[run] = file;
    }
    bool *stays = xcalloc(count + 1, sizeof *stays), has_warned = false;
    for (size_t i = 0; i < count; i++) {
        string_id run = find_run(&names, &files[i]);
        stays[i] = gather_file(&files[i], *arrslot(best, run), &has_warned);
    }
    for (size_t i = 0; i < count; i++) {
        if (stays[i])
            files[kept++] = files[i];
        else
            input_file_free(&files[i]);
    }
    if (files)
        stbds_header(files)->length = kept;
    free(stays);
    arrfree(best);
    string_pool_free(&names);
}

static bool list_one(void *files, size_t index, struct error *err)
{
    struct input_file *file = (struct input_file *)files + index;
    progress_advance(1);
    if (file->parts)
        return file->format->list_parts(file->parts, &file->processes, err);
    bool ok = file->format->list(file->path, &file->processes, err) || error_wrap(err, "%s", file->path);
    for (size_t i = 0; i < arrlenu(file->processes); i++)
        file->size += file->processes[i].size;
    return ok;
}

/* Opening a small database costs as much as reading it. The threads are few, since each holds a descriptor. */
static bool list_processes(struct input_file *files, struct error *err)
{
    enum { MOST_THREADS = 16 };
    progress_begin("opening", arrlenu(files));
    bool ok = parallel_for(arrlenu(files), MOST_THREADS, list_one, files, err);
    progress_end();
    return ok;
}

int input_files_find(struct input_file **files, const struct invocation *call, const char *const *more,
                     struct error *err)
{
    *files = NULL;
    if (!call->operand_count && !more) {
        error_set(err, "no input; name a trace file, or a folder of them");
        return EXIT_USAGE;
    }
    struct search search = {.files = files};
    bool ok = true;
    for (size_t i = 0; ok && i < arrlenu(more); i++)
        ok = add_pattern(&search, NULL, more[i], err);
    for (size_t i = 0; ok && i < call->operand_count; i++)
        ok = add_pattern(&search, NULL, call->operands[i], err);
    map_free(&search.seen);
    if (ok && !*files) {
        *err = search.companion;
        return EXIT_FAILURE;
    }
    gather_runs(*files);
    if (ok && list_processes(*files, err))
        return EXIT_SUCCESS;
    return search.missing ? EXIT_USAGE : EXIT_FAILURE;
}

uint64_t input_files_size(const struct input_file *files)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < arrlenu(files); i++)
        bytes += files[i].size;
    return bytes;
}

void input_files_free(struct input_file *files)
{
    for (size_t i = 0; i < arrlenu(files); i++)
        input_file_free(&files[i]);
    arrfree(files);
}
