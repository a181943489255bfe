#include "base/escape.h"
#include "base/files.h"
#include "formats/spool/image.h"
#include "formats/spool/replay.h"
#include "formats/spool/secrets.h"
#include "formats/spool/spool.h"
#include "model/shortfalls.h"
#include "spool/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>
#include <xxhash.h>

static const char *const loss_causes[SPOOL_LOSS_COUNT] = {
    [SPOOL_LOSS_DISK_FULL] = "the disk was full",
    [SPOOL_LOSS_FILE_LIMIT] = "the spool reached the limit on a file's size (ulimit -f)",
    [SPOOL_LOSS_NO_MEMORY] = "the process was out of memory or address space",
    [SPOOL_LOSS_REENTERED] = "they were raised from inside the recorder",
    [SPOOL_LOSS_NAME_CUT] = "their names or arguments were too long, and are cut (the events are kept)",
    [SPOOL_LOSS_UNTIMED] = "the runtime gave no way to time them",
    [SPOOL_LOSS_RING_FULL] = "--keep-last is too small for so many threads or definitions, or for so long a name",
    [SPOOL_LOSS_OUT_OF_REACH] = "neither the process nor weft could lengthen its file in the spool",
};

static void describe_command(struct trace *trace, struct process *process, char **arguments, bool keep_secrets)
{
    struct buffer command = {0};
    enum secret_hint next = SECRET_NONE;
    for (size_t i = 0; arguments[i]; i++) {
        buffer_put_text(&command, i ? " " : "");
        size_t start = command.length;
        if (keep_secrets)
            buffer_put_text(&command, arguments[i]);
        else
            secrets_mask(&command, arguments[i], &next);
        arrput(process->arguments, string_pool_add(&trace->strings, command.data + start, command.length - start));
    }
    process->command = trace_intern(trace, buffer_text(&command));
    buffer_free(&command);
}

static string_id describe_environment(struct trace *trace, char **environment, bool keep_secrets)
{
    struct buffer json = {0};
    buffer_put_char(&json, '{');
    for (char **entry = environment; *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        if (!equals || !(keep_secrets || spool_variable_is_public(*entry)))
            continue;
        buffer_put_text(&json, json.length > 1 ? "," : "");
        escape_json(&json, *entry, (size_t)(equals - *entry));
        buffer_put_char(&json, ':');
        escape_json(&json, equals + 1, strlen(equals + 1));
    }
    buffer_put_char(&json, '}');
    string_id id = trace_intern(trace, buffer_text(&json));
    buffer_free(&json);
    return id;
}

struct process *spool_describe(const struct spool *spool, const struct spooled_process *spooled, struct trace *trace)
{
    const struct spool_process *header = &spooled->header;
    struct clock clock = clock_for_process(spool->clock_table, &spool->control, header);
    struct process *process = trace_add_process(trace);
    process->pid = header->pid;
    process->rank = (int64_t)header->rank_plus_1 - 1;
    process->parent_pid = header->parent_pid;
    process->start_ns = clock_ns(&clock, spooled->first_ticks);
    process->end_ns = MAX(process->start_ns, clock_ns(&clock, spooled->last_ticks));
    process->environment = describe_environment(trace, spooled->environment, spool->control.store_environment);
    describe_command(trace, process, spooled->arguments, spool->control.store_environment);
    if (header->arguments_size > SPOOL_ARGUMENTS_LIMIT)
        process_add_notice(process, trace_intern(trace, "its command line was too long, and is cut"));
    spool_host_describe(spool->host, trace, process);
    process_add_queue(process, &(struct queue){.name = trace_intern(trace, "Default Queue")});
    process_add_stream(process, &(struct queue){.name = trace_intern(trace, "Default Stream")});

    char *identity = xasprintf("%s %s %u %" PRIu64, spool_hostname(spool), spool_host_fact(spool->host, "boot_id"),
                               header->pid, spooled->first_attach_ticks);
    char whole[GUID_LENGTH + 1];
    guid_make(whole, process->start_ns / 1000000, identity);
    guid_derive(process->guid, whole, header->until_ticks); /* each excerpt has its own, of the same origin */
    free(identity);
    identity = xasprintf("%s %s %" PRIu64, spool_hostname(spool), spool_host_fact(spool->host, "boot_id"),
                         header->time_namespace);
    process->clock = arrlenu(spool->clock_table) ? XXH3_64bits(identity, strlen(identity)) >> 1 : 0;
    free(identity);
    return process;
}

/* An image that called exec ran until the next one began. */
static uint64_t end_ticks_of(const struct spooled_process *spooled, size_t image, const struct spool_process *header)
{
    if (image + 1 == arrlenu(spooled->paths))
        return header->alive_ticks;
    struct spool_process next;
    int fd = file_open_in("", spooled->paths[image + 1], O_RDONLY);
    bool known = image_read_header(fd, &next) == IMAGE_SOUND;
    if (fd >= 0)
        close(fd);
    return known ? next.attached.ticks : header->alive_ticks;
}

static bool read_image(const struct spool *spool, const struct spooled_process *spooled, size_t image,
                       struct replayer *replayer, struct feed *feed, struct error *err)
{
    struct spool_file file = {.fd = open(spooled->paths[image], O_RDONLY | O_CLOEXEC),
                              .strings = &feed->trace->strings};
    if (file.fd < 0) /* the keeper removes empty ones */
        return errno == ENOENT || error_from_errno(err, "%s", spooled->paths[image]);
    struct spool_process header;
    file_faults_forget();
    file.damaged = image_read_header(file.fd, &header) != IMAGE_SOUND;
    if (!file.damaged) {
        struct clock clock = clock_for_process(spool->clock_table, &spool->control, &header);
        replayer_run_image(replayer, &file, &header, &clock, end_ticks_of(spooled, image, &header));
        for (size_t cause = 0; cause < SPOOL_LOSS_COUNT; cause++)
            if (header.losses[cause])
                process_add_loss(feed->process, trace_intern(feed->trace, loss_causes[cause]), header.losses[cause]);
        bool has_ended = image + 1 == arrlenu(spooled->paths) && !spooled->alive && !spool->control.is_excerpt;
        if (header.fatal_signal || (has_ended && !header.has_left))
            process_note_fatal_signal(feed->trace, feed->process, (int)header.fatal_signal);
    }
    close(file.fd);
    if (!file_faults_check(spooled->paths[image], err))
        return false;
    if (file.damaged)
        process_add_loss(feed->process, trace_intern(feed->trace, SPOOL_DAMAGE_CAUSE), 0);
    return true;
}

bool spool_read(const struct spool *spool, const struct spooled_process *spooled, struct process *process,
                enum kernel_naming naming, struct feed *feed, struct error *err)
{
    if (!feed_begin_process(feed, process, err))
        return false;
    struct replayer *replayer = replayer_open((struct replay){
        .feed = feed, .trace = feed->trace, .process = process, .control = &spool->control, .kernel_naming = naming});
    bool ok = true;
    for (size_t image = 0; ok && image < arrlenu(spooled->paths); image++)
        ok = read_image(spool, spooled, image, replayer, feed, err);
    replayer_close(replayer);

    struct clock clock = clock_for_process(spool->clock_table, &spool->control, &spooled->header);
    clock_add_samples(&clock, spool->clock_table, process);
    return ok && feed_end_process(feed, err);
}
