/*
 * A spool, through `weft recover`. The parts are its files, less the zeros that would soak up the mutations:
 *
 *   control, clock, host   as they are; the control page is filled up with zeros
 *   process                begins a process's file. A `claimed` of 0 stands for the file's length.
 *   chunk                  adds to it. A `size` or `committed` of 0 stands for what the part's length implies.
 *
 * The run's settings are the harness's own, since they say where to write; fuzz_options.c reads hostile ones.
 */
#include "base/array.h"
#include "base/files.h"
#include "cli/finish/traced_run.h"
#include "harness.h"
#include "spool/process.h"

#include <sys/stat.h>
#include <unistd.h>

#define SPOOL INPUT_FOLDER "/.weft-spool-fuzz"
#define DATABASE OUTPUT_FOLDER "/run_results.db"

enum { PAGE = 4096, LARGEST_HEADER = 1 << 17 };

static const struct recipe {
    unsigned percent;
    char *options[6];
    const struct command *next; /* reads the database */
    const char *next_words;
} recipes[] = {
    {.percent = 30, {"-f", "csv"}},
    {.percent = 8, {"-f", "csv", "--stats", "--summary", "--truncate-kernels"}},
    {.percent = 28, {"-f", "json"}},
    {.percent = 22, {"-f", "pftrace"}},
    {.percent = 3, {"-f", "pftrace", "--kernel-rename", "--group-by-queue", "--output-config"}},
    {.percent = 5, {"-f", "otf2"}},
    {.percent = 3, {"-f", "rocpd"}, &report_command, OUTPUT_FOLDER " -d " OUTPUT_FOLDER},
    {.percent = 1, {"-f", "rocpd"}, &convert_command, OUTPUT_FOLDER " -d " OUTPUT_FOLDER " -f pftrace otf2"},
};

static void write_buffer(const char *name, struct buffer *content)
{
    harness_write(SPOOL, name, (struct text_span){buffer_text(content), content->length});
    buffer_free(content);
}

static void write_settings(const struct recipe *recipe)
{
    char *arguments[5 + COUNT_OF(recipe->options)] = {"--sys-trace", "-d", OUTPUT_FOLDER, "-o", "run"};
    memcpy(arguments + 5, recipe->options, sizeof recipe->options);
    struct invocation call;
    struct error err;
    struct buffer saved = {0};
    char *here = getcwd(NULL, 0);
    harness_require(options_parse(&call, &trace_command, arguments, &err), "%s", err.text);
    traced_run_save_options(&saved, &call);
    traced_run_save_facts(&saved, &(struct traced_run){.start_folder = here, .home = here, .job.rank = NO_RANK});
    write_buffer("settings", &saved);
    options_free(&call);
    free(here);
}

/* Appends the part and zeros, `size` bytes in all, and returns where they are. */
static void *put_padded(struct buffer *out, struct text_span part, size_t size)
{
    char *start = memset(buffer_reserve(out, size), 0, size);
    out->length += size;
    return memcpy(start, part.text, MIN(part.length, size));
}

static void put_chunk(struct buffer *file, struct text_span part)
{
    size_t size = ROUND_UP(MAX(part.length, 1), PAGE);
    struct spool_chunk *chunk = put_padded(file, part, size);
    chunk->size = chunk->size ? chunk->size : (uint32_t)size;
    chunk->committed = chunk->committed ? chunk->committed : (uint32_t)part.length / 4 * 4;
}

static void write_process(const struct part *first, const struct part *end, size_t number)
{
    struct buffer file = {0};
    struct spool_process stated = {0};
    memcpy(&stated, first->content.text, MIN(first->content.length, sizeof stated));
    put_padded(&file, first->content, ROUND_UP(MAX(MIN(stated.header_size, LARGEST_HEADER), 1), PAGE));
    for (const struct part *part = first + 1; part < end && strcmp(part->name, "process") != 0; part++)
        if (strcmp(part->name, "chunk") == 0)
            put_chunk(&file, part->content);
    if (!stated.claimed)
        ((struct spool_process *)file.data)->claimed = file.length;
    char *name = xasprintf("%zu-0" SPOOL_PROCESS_SUFFIX, number + 1);
    write_buffer(name, &file);
    free(name);
}

static void write_spool(const struct part *parts, const struct recipe *recipe)
{
    static char *boot_id;
    boot_id = boot_id ? boot_id : file_read_all("/proc/sys/kernel/random/boot_id", 64, NULL);
    mkdir(SPOOL, 0700);
    harness_write(SPOOL, "lock", span_of(boot_id));
    write_settings(recipe);
    for (size_t i = 0; i < arrlenu(parts); i++) {
        const char *name = parts[i].name;
        if (strcmp(name, SPOOL_CONTROL_FILE) == 0) {
            struct buffer page = {0};
            put_padded(&page, parts[i].content, sizeof(struct spool_control));
            write_buffer(name, &page);
        } else if (strcmp(name, SPOOL_CLOCK_FILE) == 0 || strcmp(name, SPOOL_HOST_FILE) == 0) {
            harness_write(SPOOL, name, parts[i].content);
        } else if (strcmp(name, "process") == 0) {
            write_process(parts + i, parts + arrlenu(parts), i);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct part *parts = harness_begin(data, size);
    for (const struct recipe *recipe = recipes; recipe < recipes + COUNT_OF(recipes); recipe++) {
        if (!harness_draws(recipe->percent))
            continue;
        path_remove(OUTPUT_FOLDER);
        write_spool(parts, recipe);
        /* Whatever the spool held, weft must be able to read what it wrote. */
        if (harness_run(&recover_command, SPOOL, SPOOL) && recipe->next && access(DATABASE, F_OK) == 0)
            harness_require(harness_run(recipe->next, recipe->next_words, "\n"), "the database cannot be read");
    }
    arrfree(parts);
    return 0;
}
