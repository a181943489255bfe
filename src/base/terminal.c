#include "base/terminal.h"

#include "base/escape.h"
#include "base/memory.h"

#include <ctype.h>
#include <locale.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

static const char ellipsis[] = "...";
enum { ELLIPSIS_WIDTH = sizeof ellipsis - 1, USUAL_TERMINAL_WIDTH = 80, SHORTEST_NOTE = 20 };

static bool assumes_none;

void terminal_assume_none(void)
{
    assumes_none = true;
}

size_t terminal_width(const struct buffer *out)
{
    if (assumes_none || !out->label || !isatty(out->fd))
        return 0;
    struct winsize size;
    return ioctl(out->fd, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_TERMINAL_WIDTH;
}

/* weft runs in the C locale, so that numbers look the same everywhere; only wcwidth() needs another. */
static locale_t utf8_locale;

static void load_utf8_locale(void)
{
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!utf8_locale)
        utf8_locale = newlocale(LC_CTYPE_MASK, "en_US.UTF-8", (locale_t)0);
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

/* The width of the character that starts at this byte; 0 if none does. */
static size_t width_at(const char *text)
{
    unsigned char first = (unsigned char)*text;
    if (first < 0xc0)
        return first < 0x80;
    unsigned following = first < 0xe0 ? 1 : first < 0xf0 ? 2 : 3, code = first & 0x3fU >> following;
    for (unsigned i = 1; i <= following; i++)
        code = code << 6 | ((unsigned char)text[i] & 0x3f);

    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_utf8_locale);
    locale_t before = uselocale(utf8_locale);
    int width = wcwidth((wchar_t)code);
    uselocale(before);
    return width < 0 ? 1 : (size_t)width;
}

size_t text_width(const char *text, size_t length)
{
    size_t width = text_plain_length(text, length);
    for (size_t i = width; i < length; i++)
        width += width_at(text + i);
    return width;
}

void text_put_repeated(struct buffer *out, char c, size_t count)
{
    memset(buffer_reserve(out, count), c, count);
    out->length += count;
}

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* The index of the bracket that closes the one at `start`, or 0. */
static size_t find_closing(const char *text, size_t length, size_t start, char closing)
{
    for (size_t i = start, depth = 0; i < length; i++) {
        depth += text[i] == text[start];
        if (text[i] == closing && --depth == 0)
            return i;
    }
    return 0;
}

struct brevity {
    enum { SCOPES_KEPT, SCOPES_KEPT_OUTSIDE_TEMPLATES, SCOPES_DROPPED } scopes;
    size_t template_depth;
};

/* Parameters, or template arguments. A bracket after a space is not C++'s, and stays: "(file.c:12)". */
static bool opens_detail(const char *text, size_t i, size_t depth, struct brevity brevity)
{
    if (text[i] == '(')
        return i && (is_word_character(text[i - 1]) || text[i - 1] == '>' || text[i - 1] == ')');
    return text[i] == '<' && depth > brevity.template_depth;
}

/* Takes back what stands before a "::", unless it is to be kept. `name_start` is that of the outermost name. */
static bool drop_scope(struct buffer *out, size_t name_start, size_t depth, struct brevity brevity)
{
    size_t length = out->length;
    if (!depth && brevity.scopes == SCOPES_DROPPED)
        out->length = name_start;
    else if (depth && brevity.scopes != SCOPES_KEPT)
        while (out->length > name_start && is_word_character(out->data[out->length - 1]))
            out->length--;
    return out->length < length;
}

static void abridge(struct buffer *out, const char *text, size_t length, struct brevity brevity)
{
    bool balanced = true, in_parentheses = false;
    for (size_t i = 0, depth = 0, name_start = 0; i < length; i++) {
        char c = text[i];
        if (c == ':' && i + 1 < length && text[i + 1] == ':' && drop_scope(out, name_start, depth, brevity)) {
            i++;
            continue;
        }
        buffer_put_char(out, c);
        depth += c == '<';
        depth -= c == '>' && depth;
        in_parentheses = c == '(' || (in_parentheses && c != ')');
        if (c == ' ' && !depth && !in_parentheses)
            name_start = out->length;
        if (!balanced || !opens_detail(text, i, depth, brevity))
            continue;
        size_t end = find_closing(text, length, i, c == '(' ? ')' : '>');
        balanced = end != 0;
        if (end > i + 1 + ELLIPSIS_WIDTH) {
            buffer_put_text(out, ellipsis);
            i = end - 1;
        }
    }
}

static void put_without_middle(struct buffer *out, const char *text, size_t length, size_t width)
{
    if (text_width(text, length) <= width) {
        buffer_put(out, text, length);
        return;
    }
    size_t dots = MIN(width, (size_t)ELLIPSIS_WIDTH), room = width - dots, used = 0, head = 0, tail = length;
    while (head < length && used + width_at(text + head) <= (room + 1) / 2)
        used += width_at(text + head++);
    for (size_t i = length; i-- > head && used + width_at(text + i) <= room;) {
        used += width_at(text + i);
        if (!continues_character(text[i]))
            tail = i;
    }
    buffer_put(out, text, head);
    buffer_put(out, ellipsis, dots);
    buffer_put(out, text + tail, length - tail);
}

/* A closing note, as in "function (library.so+0x1f0)", gives way to what it is about. */
static void put_cut(struct buffer *out, const char *text, size_t length, size_t width)
{
    const char *note = strrchr(text, '(');
    if (note && text[length - 1] == ')' && note > text && note[-1] == ' ' && width > (size_t)2 * SHORTEST_NOTE) {
        size_t start = out->length, subject = (size_t)(note - text);
        put_without_middle(out, text, subject, width - MIN(text_width(note, length - subject), (size_t)SHORTEST_NOTE));
        width -= text_width(out->data + start, out->length - start);
        text = note;
        length -= subject;
    }
    put_without_middle(out, text, length, width);
}

void text_put_fitted(struct buffer *out, const char *text, size_t length, size_t width)
{
    /* The first level of template arguments stays, as it often is all that tells two kernels apart. */
    static const struct brevity steps[] = {
        {SCOPES_KEPT, SIZE_MAX},
        {SCOPES_KEPT_OUTSIDE_TEMPLATES, SIZE_MAX},
        {SCOPES_KEPT_OUTSIDE_TEMPLATES, 3},
        {SCOPES_KEPT_OUTSIDE_TEMPLATES, 2},
        {SCOPES_KEPT_OUTSIDE_TEMPLATES, 1},
        {SCOPES_DROPPED, 1},
    };
    struct buffer brief = {0};
    buffer_put(&brief, text, length);
    for (size_t i = 0; i < COUNT_OF(steps) && text_width(brief.data, brief.length) > width; i++) {
        brief.length = 0;
        abridge(&brief, text, length, steps[i]);
    }
    if (text_width(brief.data, brief.length) > width)
        put_cut(out, buffer_text(&brief), brief.length, width);
    else
        buffer_put(out, brief.data, brief.length);
    buffer_free(&brief);
}

void text_put_wrapped(struct buffer *out, const char *text, size_t indent, size_t width)
{
    size_t column = indent;
    for (const char *word = text; *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " "), word_width = text_width(word, length);
        if (column > indent && column + 1 + word_width > width) {
            buffer_put_char(out, '\n');
            text_put_repeated(out, ' ', column = indent);
        } else if (column > indent) {
            buffer_put_char(out, ' ');
            column++;
        }
        buffer_put(out, word, length);
        column += word_width;
        word += length;
    }
    buffer_put_char(out, '\n');
}
