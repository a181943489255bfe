/*
 * weft package. No database may be lost, wherever the command is stopped; so the order is: make a second link or copy
 * of each in a hidden folder, move those into the package, write the index, sync, and only then remove the originals.
 */
#include "base/array.h"
#include "base/file_copy.h"
#include "base/files.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/input/input_content.h"
#include "cli/input/inputs.h"
#include "cli/input/package_index.h"
#include "cli/options/placeholders.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct package_settings {
    struct input_options input;
    const char *folder;
    bool consolidate, copy;
};

struct member {
    const char *source;
    char *entry;     /* what the index says */
    bool is_staged;  /* it waits in the hidden folder, under that name */
    bool is_brought; /* the package has it, and `source` is another link or copy */
};

struct package {
    const struct package_settings *settings;
    char *folder, *real_folder, *index_path;
    int folder_fd;
    struct destination *destination;
    struct member *members;         /* array */
    struct string_pool input_paths; /* real paths */
    struct string_pool stems;       /* of the names in the package */
    struct map numbers;             /* stem -> how many names with it have been tried */
    struct package_index index;
};

/* Part of such a database's content is in the file beside it. */
static bool check_at_rest(const char *path, struct error *err)
{
    for (const char *const *ending = (const char *const[]){"-wal", "-journal", NULL}; *ending; ending++) {
        char *companion = xasprintf("%s%s", path, *ending);
        struct stat status;
        bool in_use = stat(companion, &status) == 0 && status.st_size > 0;
        free(companion);
        if (in_use)
            return error_set(err, "it has a %s file, so a program is writing it or did not close it", *ending);
    }
    return true;
}

static bool check_inputs(const struct input_file *files, struct error *err)
{
    for (size_t i = 0; i < arrlenu(files); i++) {
        if (files[i].parts || (arrlenu(files[i].processes) && files[i].processes->size))
            return error_set(err, "%s: a trace of many files cannot go into a package; convert it with -f rocpd first",
                             files[i].path);
        if (!check_at_rest(files[i].path, err))
            return error_wrap(err, "%s", files[i].path);
    }
    return true;
}

static bool brings_files(const struct package_settings *settings)
{
    return settings->consolidate || settings->copy;
}

static char *choose_folder(const struct package_settings *settings, struct error *err)
{
    if (!settings->folder && !brings_files(settings))
        return xstrdup(".");
    char dated[32];
    struct tm now;
    strftime(dated, sizeof dated, "rocpd-%Y%m%d-%H%M%S", localtime_r(&(time_t){time(NULL)}, &now));
    char *name = placeholders_expand_here(settings->folder ? settings->folder : dated, err);
    if (!name)
        return NULL;
    for (size_t length = strlen(name); length > 1 && name[length - 1] == '/'; length--)
        name[length - 1] = '\0';
    const char *base = path_base_name(name);
    bool is_unnamed = strspn(base, ".") == strlen(base);
    char *folder = is_unnamed ? xasprintf("%s/%s%s", *name ? name : ".", dated, PACKAGE_ENDING)
                              : xasprintf("%s%s", name, path_ends_with(name, PACKAGE_ENDING) ? "" : PACKAGE_ENDING);
    free(name);
    return folder;
}

static bool open_folder(struct package *package, struct error *err)
{
    package->folder = choose_folder(package->settings, err);
    package->destination = package->folder ? destination_open(package->folder, "index", err) : NULL;
    if (!package->destination)
        return false;
    destination_discard_on_signal(package->destination);
    package->index_path = path_join(package->folder, PACKAGE_INDEX_NAME);
    package->real_folder = realpath(package->folder, NULL);
    package->folder_fd = open(package->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!package->real_folder || package->folder_fd < 0)
        return error_from_errno(err, "%s", package->folder);
    /* Ranks that each add their own database take turns, where the file system has locks. */
    flock(package->folder_fd, LOCK_EX);
    return true;
}

static bool exists_in(const char *folder, const char *name)
{
    char *path = path_join(folder, name);
    struct stat status;
    bool exists = lstat(path, &status) == 0;
    free(path);
    return exists;
}

/* NAME.db, NAME_2.db and so on: the first that is free, or that an earlier run filled with this very content. */
static void choose_entry(struct package *package, struct member *member)
{
    const char *name = path_base_name(member->source), *dot = strrchr(name, '.');
    const char *ending = dot ? dot : "";
    int stem_length = (int)(strlen(name) - strlen(ending));
    string_id stem = string_pool_add_text(&package->stems, name);
    for (uint64_t number = map_get(&package->numbers, stem) + 1; !member->entry; number++) {
        char *entry = number == 1 ? xstrdup(name)
                                  : xasprintf("%.*s_%llu%s", stem_length, name, (unsigned long long)number, ending);
        char *path = path_join(package->folder, entry);
        member->is_staged = strcmp(entry, PACKAGE_INDEX_NAME) != 0 && !exists_in(package->folder, entry) &&
                            !exists_in(destination_staging_folder(package->destination), entry);
        if (member->is_staged || file_is_copy(path, member->source))
            member->entry = entry;
        else
            free(entry);
        free(path);
        map_put(&package->numbers, stem, number);
    }
}

/* A second mount of the package's folder has another path and device, yet what seems a copy there is the file itself.
 */
static bool may_be_same_folder(const struct package *package, const char *source)
{
    char *folder = path_folder(source);
    struct stat ours, theirs;
    bool differs = fstat(package->folder_fd, &ours) == 0 && stat(folder, &theirs) == 0 && ours.st_ino != theirs.st_ino;
    free(folder);
    return !differs;
}

static bool bring(struct package *package, struct member *member, struct error *err)
{
    choose_entry(package, member);
    member->is_brought = member->is_staged || !may_be_same_folder(package, member->source);
    if (!member->is_staged)
        return true;
    char *staged = path_join(destination_staging_folder(package->destination), member->entry);
    bool linked =
        !package->settings->copy && linkat(AT_FDCWD, member->source, AT_FDCWD, staged, AT_SYMLINK_FOLLOW) == 0;
    bool ok = linked || file_copy(member->source, staged) ||
              error_from_errno(err, "cannot copy %s into %s", member->source, package->folder);
    free(staged);
    return ok;
}

static bool add_member(struct package *package, const struct input_file *file, struct error *err)
{
    char *real = realpath(file->path, NULL);
    if (!real)
        return error_from_errno(err, "%s", file->path);
    string_pool_add_text(&package->input_paths, real);
    const char *inside = path_within(package->real_folder, real);
    struct member member = {.source = file->path};
    bool ok = true;
    if (inside || !brings_files(package->settings))
        member.entry = xstrdup(inside ? inside + 1 : real);
    else
        ok = bring(package, &member, err);
    arrput(package->members, member);
    progress_advance(file->size);
    free(real);
    return ok;
}

/* Whether the text was new to the pool. */
static bool add_if_new(struct string_pool *pool, const char *text)
{
    uint32_t count = pool->strings.count;
    return string_pool_add_text(pool, text) >= count;
}

static void list_in_index(struct package *package, struct string_pool *listed, const char *entry)
{
    if (add_if_new(listed, entry))
        arrput(package->index.files, xstrdup(entry));
}

/* What a package held before stays in it, unless it is gone or has just been added anew. */
static void keep_earlier(struct package *package, struct string_pool *listed, const char *entry)
{
    char *path = path_join(package->folder, entry), *real = realpath(path, NULL);
    if (real ? add_if_new(&package->input_paths, real) : strpbrk(entry, "*?[") != NULL)
        list_in_index(package, listed, entry);
    free(real);
    free(path);
}

static bool compose_index(struct package *package, struct error *err)
{
    struct package_index earlier = {0};
    bool has_index = exists_in(package->folder, PACKAGE_INDEX_NAME);
    bool ok = has_index ? package_index_read(&earlier, package->index_path, err) ||
                              error_wrap(err, "will not replace %s", package->index_path)
                        : folder_list(package->folder, &earlier.files, err);
    struct string_pool listed;
    string_pool_init(&listed);
    for (size_t i = 0; ok && path_ends_with(package->folder, PACKAGE_ENDING) && i < arrlenu(earlier.files); i++)
        if (has_index || input_promise_of_name(earlier.files[i]) == NAME_OF_TRACE)
            keep_earlier(package, &listed, earlier.files[i]);
    for (size_t i = 0; i < arrlenu(package->members); i++)
        list_in_index(package, &listed, package->members[i].entry);
    package->index.folder = xstrdup(".");
    string_pool_free(&listed);
    package_index_free(&earlier);
    return ok;
}

static bool stage_index(const struct package *package, struct error *err)
{
    char *path = path_join(destination_staging_folder(package->destination), PACKAGE_INDEX_NAME);
    struct buffer out = {0};
    bool ok =
        buffer_open(&out, path, err) && package_index_write(&package->index, &out, err) && buffer_close(&out, err);
    buffer_free(&out);
    free(path);
    return ok;
}

static bool move_in(const struct package *package, const char *name, struct error *err)
{
    char *staged = path_join(destination_staging_folder(package->destination), name);
    bool ok = renameat(AT_FDCWD, staged, package->folder_fd, name) == 0 ||
              error_from_errno(err, "cannot write %s/%s", package->folder, name);
    free(staged);
    return ok;
}

static bool remove_originals(const struct package *package, struct error *err)
{
    /* Some file systems cannot sync a folder. */
    if (fsync(package->folder_fd) != 0 && errno != EINVAL)
        return error_from_errno(err, "%s", package->folder);
    for (size_t i = 0; i < arrlenu(package->members); i++) {
        const struct member *member = &package->members[i];
        char *path = path_join(package->folder, member->entry);
        bool ok = !member->is_brought || file_sync(path) || error_from_errno(err, "%s", path);
        free(path);
        if (!ok)
            return false;
        if (member->is_brought && unlink(member->source) != 0)
            log_warning("%s is in the package, but the original stays too: %s", member->source, strerror(errno));
    }
    return true;
}

static bool build(struct package *package, const struct input_file *files, struct error *err)
{
    progress_begin("packaging", input_files_size(files));
    bool ok = open_folder(package, err);
    for (size_t i = 0; ok && i < arrlenu(files); i++)
        ok = add_member(package, &files[i], err);
    progress_end();

    ok = ok && compose_index(package, err) && stage_index(package, err);
    for (size_t i = 0; ok && i < arrlenu(package->members); i++)
        ok = !package->members[i].is_staged || move_in(package, package->members[i].entry, err);
    if (!ok || !move_in(package, PACKAGE_INDEX_NAME, err))
        return false;
    log_notice("wrote %s", package->index_path);
    return !package->settings->consolidate || package->settings->copy || remove_originals(package, err);
}

static bool make_package(const struct package_settings *settings, const struct input_file *files, struct error *err)
{
    struct package package = {.settings = settings, .folder_fd = -1};
    string_pool_init(&package.input_paths);
    string_pool_init(&package.stems);
    bool ok = build(&package, files, err);

    destination_close(package.destination);
    if (package.folder_fd >= 0)
        close(package.folder_fd);
    for (size_t i = 0; i < arrlenu(package.members); i++)
        free(package.members[i].entry);
    arrfree(package.members);
    package_index_free(&package.index);
    string_pool_free(&package.input_paths);
    string_pool_free(&package.stems);
    map_free(&package.numbers);
    free(package.folder);
    free(package.real_folder);
    free(package.index_path);
    return ok;
}

static int run_package(struct invocation *call, struct error *err)
{
    const struct package_settings *settings = call->settings;
    struct input_file *files;
    int status = input_files_find(&files, call, settings->input.paths, err);
    if (status == EXIT_SUCCESS && !(check_inputs(files, err) && make_package(settings, files, err)))
        status = EXIT_FAILURE;
    input_files_free(files);
    return status;
}

#define SETTING(member) OPTION_FIELD(struct package_settings, member)

static const struct option_group package_options = {
    "Output",
    (const struct command_option[]){
        {"output-path", 'd', OPTION_TEXT, SETTING(folder), .argument = "NAME", .variable = "ROCPD_OUTPUT_PATH",
         .help = "make, or add to, the package NAME.rpdb"},
        {"consolidate", 'c', OPTION_FLAG, SETTING(consolidate), .help = "move the databases into the package"},
        {"copy", 0, OPTION_FLAG, SETTING(copy), .help = "copy the databases into the package"},
        {0},
    },
};

const struct command package_command = {
    .name = "package",
    .usage = "[options] INPUT...",
    .summary = "list databases in an index.yaml, or gather them in an .rpdb folder",
    .description =
        "Makes a set of databases one input for the other commands. Without options it writes ./index.yaml,\n"
        "which refers to the databases where they lie.",
    .groups =
        (const struct group_use[]){
            {&input_path_options, offsetof(struct package_settings, input)},
            {&package_options, 0},
            {0},
        },
    .settings_size = sizeof(struct package_settings),
    .operands = OPERANDS_FILES,
    .run = run_package,
};
