#include "cli/input/input_content.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/source.h"
#include "base/text_span.h"
#include "formats/csv/scanner.h"

enum { HEAD_SIZE = 64 << 10 };

static void reject_content(const char *path, struct text_span head, struct error *err)
{
    static const struct {
        const char *magic, *what;
    } packers[] = {{"\3757zXZ", "xz"}, {"BZh", "bzip2"}, {"PK\3\4", "zip"}};
    struct buffer names = {0};
    for (const struct input_format *format = input_formats; format->name; format++)
        buffer_printf(&names, "%s%s", format == input_formats ? "" : ", ", format->name);
    error_set(err, "%s: not a trace in a format that weft reads (%s)", path, buffer_text(&names));
    buffer_free(&names);
    if (path_ends_with(path, ".csv"))
        error_set(err, "%s: not a trace: its first %d lines lack rocprofv3's headings, such as Start_Timestamp", path,
                  CSV_LINES_SEARCHED);
    if (!head.length)
        error_set(err, "%s: the file is empty", path);
    if (head.length && (path_ends_with(path, ".nsys-rep") || path_ends_with(path, ".qdrep")))
        error_set(err, "%s: weft reads Nsight Systems' export; make it with nsys export --type sqlite", path);
    if (span_starts_with(head, "\xff\xfe") || span_starts_with(head, "\xfe\xff"))
        error_set(err, "%s: it is UTF-16 text; save it as UTF-8", path);
    for (size_t i = 0; i < COUNT_OF(packers); i++)
        if (span_starts_with(head, packers[i].magic))
            error_set(err, "%s: it is compressed with %s; unpack it first", path, packers[i].what);
}

static enum content recognise_head(const char *path, struct text_span head, const struct input_format **found,
                                   struct error *err)
{
    for (*found = input_formats; (*found)->name; ++*found) {
        const struct input_format *format = *found;
        if (format->recognise(path, head.text, head.length))
            return CONTENT_TRACE;
        if (format->recognise_companion && format->recognise_companion(path, head.text, head.length)) {
            error_set(err, "%s: it comes with a trace, but holds no events; name the trace, or its folder", path);
            return CONTENT_COMPANION;
        }
    }
    reject_content(path, head, err);
    return CONTENT_UNKNOWN;
}

enum content input_recognise(const char *path, const struct input_format **format, struct error *err)
{
    struct buffer head = {0};
    const char *packer;
    enum content content = CONTENT_UNREADABLE;
    if (source_read_head(path, HEAD_SIZE, &head, &packer, err))
        content = recognise_head(path, (struct text_span){buffer_text(&head), head.length}, format, err);
    else
        error_wrap(err, "%s", path);
    buffer_free(&head);
    if (content != CONTENT_TRACE || !packer || (*format)->may_be_packed)
        return content;
    error_set(err, "%s: it is compressed with %s; unpack it first", path, packer);
    return CONTENT_UNREADABLE;
}

static bool has_ending(const char *path, const char *ending, bool may_be_packed)
{
    char *bare = may_be_packed ? source_plain_name(path) : xstrdup(path);
    bool has = ending && path_ends_with(bare, ending);
    free(bare);
    return has;
}

enum name_promise input_promise_of_name(const char *path)
{
    enum name_promise promise = NAME_OF_NO_TRACE;
    for (const struct input_format *format = input_formats; format->name; format++) {
        if (has_ending(path, format->ending, format->may_be_packed))
            return NAME_OF_TRACE;
        if (has_ending(path, format->loose_ending, format->may_be_packed))
            promise = NAME_OF_POSSIBLE_TRACE;
    }
    return promise;
}
