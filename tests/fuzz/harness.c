#include "harness.h"

#include "base/array.h"
#include "base/files.h"
#include "base/source.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#define PART_MARK "\n==> "

enum { MOST_PARTS = 16 };

static char *working_folder;
static bool draws_all;
static uint64_t input_hash;
static unsigned percent_drawn, error_count;
static struct error last_error;

/* libFuzzer has closed stderr, and kept a copy for this. */
void __sanitizer_report_error_summary(const char *line); /* NOLINT(bugprone-reserved-identifier) */

void harness_require(bool holds, const char *format, ...)
{
    if (holds)
        return;
    va_list arguments;
    va_start(arguments, format);
    __sanitizer_report_error_summary(xasprintf("BROKEN PROMISE: %s", xvasprintf(format, arguments)));
    va_end(arguments);
    abort();
}

static void remove_working_folder(void)
{
    path_remove(working_folder);
}

static void enter_working_folder(void)
{
    working_folder = path_join(folder_for_scratch(), "weft-fuzz-XXXXXX");
    harness_require(mkdtemp(working_folder) && chdir(working_folder) == 0, "cannot work in %s", working_folder);
    atexit(remove_working_folder);
    draws_all = getenv("WEFT_FUZZ_ALL");
}

/* libotf2 leaves a file open when it cannot make sense of it. */
static void close_abandoned_files(void)
{
    enum { MOST_AT_ONCE = 32 };
    struct stat file;
    for (int fd = STDERR_FILENO + 1; fd < MOST_AT_ONCE; fd++)
        if (fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && !file.st_nlink && fcntl(fd, F_GETFD) == 0)
            close(fd);
}

static const char *find_mark(const char *from, const char *end)
{
    const char *mark = from < end ? memmem(from, (size_t)(end - from), PART_MARK, strlen(PART_MARK)) : NULL;
    return mark ? mark : end;
}

struct part *harness_split(const uint8_t *data, size_t size)
{
    struct part *parts = NULL;
    const char *end = (const char *)data + size;
    for (const char *at = find_mark((const char *)data, end); at < end && arrlenu(parts) < MOST_PARTS;) {
        struct part part = {0};
        at += strlen(PART_MARK);
        for (size_t length = 0; at < end && *at++ != '\n';)
            if (length + 1 < sizeof part.name && (isalnum((unsigned char)at[-1]) || (length && strchr("._-", at[-1]))))
                part.name[length++] = at[-1];
        part.content = (struct text_span){at, (size_t)(find_mark(at, end) - at)};
        at += part.content.length;
        if (part.name[0])
            arrput(parts, part);
    }
    return parts;
}

struct part *harness_begin(const uint8_t *data, size_t size)
{
    if (!working_folder)
        enter_working_folder();
    path_remove(INPUT_FOLDER);
    path_remove(OUTPUT_FOLDER);
    if (strstr(last_error.text, ".otf2"))
        close_abandoned_files();
    last_error.text[0] = '\0';
    mkdir(INPUT_FOLDER, 0700);
    input_hash = XXH3_64bits(data, size);
    percent_drawn = 0;
    return harness_split(data, size);
}

void harness_write(const char *folder, const char *name, struct text_span content)
{
    char *path = path_join(folder, name);
    FILE *file = fopen(path, "we");
    harness_require(file && fwrite(content.text, 1, content.length, file) == content.length && fclose(file) == 0,
                    "cannot write %s", path);
    free(path);
}

bool harness_draws(unsigned percent)
{
    unsigned ticket = (unsigned)(input_hash % 100) - percent_drawn;
    percent_drawn += percent;
    return draws_all || ticket < percent;
}

static size_t count_outputs(void)
{
    char **names = NULL;
    folder_list(OUTPUT_FOLDER, &names, &(struct error){0});
    size_t count = arrlenu(names);
    array_free_strings(names);
    return count;
}

bool harness_run(const struct command *command, const char *words, const char *culprit)
{
    char *text = xstrdup(words), **arguments = NULL;
    for (char *rest = text; rest;)
        arrput(arguments, strsep(&rest, " "));
    arrput(arguments, NULL);

    struct invocation call;
    struct error err = {0};
    size_t earlier_outputs = count_outputs();
    error_count = 0;
    harness_require(options_parse(&call, command, arguments, &err), "%s", err.text);
    bool ok = command->run(&call, &err) == EXIT_SUCCESS;
    if (!ok && err.text[0]) {
        last_error = err;
        error_count++;
    }
    harness_require(error_count == !ok, "%s %s: %u errors were told", command->name, words, error_count);
    harness_require(ok || !culprit || strstr(last_error.text, culprit) || strstr(last_error.text, "_results.otf2: "),
                    "%s %s: no file is named: %s", command->name, words, last_error.text);
    harness_require(ok || count_outputs() == earlier_outputs, "%s %s: output was left", command->name, words);
    options_free(&call);
    arrfree(arguments);
    free(text);
    return ok;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap gives these names */
unsigned __wrap_processors_available(void);
void __wrap_log_error(const char *format, ...) PRINTF_LIKE(1);
bool __real_source_window_extend(struct source_window *window, struct error *err);
bool __wrap_source_window_extend(struct source_window *window, struct error *err);

/* Threads would cost time, and make an input's coverage vary. */
unsigned __wrap_processors_available(void)
{
    return 1;
}

void __wrap_log_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_error.text, sizeof last_error.text, format, arguments);
    va_end(arguments);
    error_count++;
}

/* The window moves each time, so that ASan catches a pointer that was kept. */
bool __wrap_source_window_extend(struct source_window *window, struct error *err)
{
    if (!__real_source_window_extend(window, err))
        return false;
    size_t length = (size_t)(window->end - window->data);
    window->capacity = length + SOURCE_PADDING;
    char *moved = memcpy(xmalloc(window->capacity), window->data, window->capacity);
    free(window->data);
    window->data = window->next = moved;
    window->end = moved + length;
    return true;
}
/* NOLINTEND(bugprone-reserved-identifier) */
