#include "cli/finish/publishing.h"

#include "base/files.h"
#include "base/log.h"
#include "base/memory.h"
#include "cli/output/output_formats.h"
#include "launch/watch.h"

#include <limits.h>
#include <sys/stat.h>

/* 0 if there is no such file. */
static int64_t modified_ns(const char *path)
{
    struct stat status;
    bool is_file = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    return is_file ? status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec : 0;
}

int64_t publishing_start_ns(const struct traced_run *run, const char *kept)
{
    enum { SLACK_S = 2 };
    char *path = path_join(kept, SPOOL_HOST_FILE);
    int64_t made_ns = modified_ns(path);
    free(path);
    /* A spool that was copied looks younger than it is. */
    return made_ns / 1000000000 <= run->launch_time + SLACK_S ? made_ns : (run->launch_time + SLACK_S) * 1000000000;
}

/* A file whose time says that those of the name it holds, unless they are newer, are this process's own. It lets
 * a recovery replace what a killed keeper had just published. */
static char *receipt_path(const struct spooled_process *process)
{
    return xasprintf("%s" HARVEST_RECEIPT_SUFFIX, process->paths[0]);
}

bool publishing_finish(const struct output_name *name, const struct spooled_process *process,
                       struct destination *destination, struct error *err)
{
    char *path = receipt_path(process);
    struct buffer receipt;
    bool ok = buffer_open(&receipt, path, err);
    free(path);
    if (ok)
        buffer_put_text(&receipt, name->prefix);
    return ok && buffer_close(&receipt, err) && destination_publish(destination, err);
}

static int64_t own_until_ns(const struct output_name *name, const struct spooled_process *process, int64_t start_ns)
{
    char *path = receipt_path(process), *prefix = file_read_all(path, PATH_MAX, NULL);
    int64_t published_ns = prefix && strcmp(prefix, name->prefix) == 0 ? modified_ns(path) : 0;
    free(prefix);
    free(path);
    return MAX(published_ns, start_ns);
}

static bool was_written_since(const struct output_name *name, int64_t since_ns)
{
    char *start = path_join(name->folder, name->prefix);
    bool written = false;
    for (size_t i = 0; !written && i < OUTPUT_FORMAT_COUNT; i++) {
        char *path = xasprintf("%s_%s", start, output_writers[i].witness);
        written = modified_ns(path) > since_ns;
        free(path);
    }
    free(start);
    return written;
}

/* Running a command again replaces its files. But those of a run that went on at the same time are not this one's to
 * replace, and nor are those of a later run, when this one is being recovered. */
struct destination *publishing_open(struct output_name *name, const struct spooled_process *process,
                                    int64_t run_start_ns, struct error *err)
{
    size_t length = strlen(name->prefix);
    for (uint64_t attempt = 1;; attempt++) {
        struct destination *destination = destination_open(name->folder, name->prefix, err);
        if (!destination || (!destination_is_shared(destination) &&
                             !was_written_since(name, own_until_ns(name, process, run_start_ns))))
            return destination;
        if (attempt == 1)
            log_warning("another run has used the name %s since this one began, so the pid is added", name->prefix);
        destination_close(destination);
        name->prefix[length] = '\0';
        output_name_add_number(&name->prefix, process->header.pid);
        if (attempt > 1)
            output_name_add_number(&name->prefix, attempt);
    }
}
