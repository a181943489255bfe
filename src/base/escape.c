#include "base/escape.h"

#include "base/memory.h"

#include <ctype.h>

#define EACH_BYTE 0x0101010101010101U

/* The length of the UTF-8 character at `text`; 0 for a NUL or a malformed one. */
static size_t character_length(const char *text, size_t length)
{
    const unsigned char *bytes = (const unsigned char *)text;
    unsigned first = bytes[0];
    if (first < 0x80)
        return first != 0;
    size_t count = first < 0xc2 ? 0 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : first < 0xf5 ? 4 : 0;
    if (!count || count > length)
        return 0;

    /* The second byte's range rules out overlong forms, surrogates and values above U+10FFFF. */
    unsigned low = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
    unsigned high = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
    if (bytes[1] < low || bytes[1] > high)
        return 0;
    for (size_t i = 2; i < count; i++)
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
    return count;
}

static inline bool has_byte_below(uint64_t word, unsigned limit)
{
    return (word - limit * EACH_BYTE) & ~word & 0x80 * EACH_BYTE;
}

static inline bool is_plain_word(uint64_t word, const char *special)
{
    bool is_plain = !((word | (word + EACH_BYTE)) & 0x80 * EACH_BYTE) && !has_byte_below(word, ' ');
#pragma GCC unroll 8
    for (size_t i = 0; i < strlen(special); i++)
        is_plain &= !has_byte_below(word ^ (unsigned char)special[i] * EACH_BYTE, 1);
    return is_plain;
}

/* How many bytes at the start are printable ASCII, and none of `special`. Nearly all text is, to its end. */
static inline __attribute__((always_inline)) size_t plain_length(const char *text, size_t length, const char *special)
{
    size_t plain = 0;
    for (uint64_t word; length >= sizeof word && plain < length; plain = MIN(plain + sizeof word, length)) {
        memcpy(&word, text + MIN(plain, length - sizeof word), sizeof word);
        if (!is_plain_word(word, special))
            break;
    }
    while (plain < length && is_plain_word((unsigned char)text[plain] * EACH_BYTE, special))
        plain++;
    return plain;
}

size_t text_plain_length(const char *text, size_t length)
{
    return plain_length(text, length, "");
}

bool text_is_clean(const char *text, size_t length)
{
    for (size_t i = text_plain_length(text, length), step; i < length; i += step)
        if (!(step = character_length(text + i, length - i)))
            return false;
    return true;
}

/* How a format spells the character at `text`; false if it stands for itself. */
typedef bool speller(struct buffer *out, const char *text);

static void put_byte_code(struct buffer *out, const char *prefix, char byte)
{
    buffer_put_text(out, prefix);
    buffer_put_hex(out, (unsigned char)byte, 2);
}

/* `special` has the printable ASCII characters that `spell` changes. */
static inline __attribute__((always_inline)) void escape(struct buffer *out, const char *text, size_t length,
                                                         const char *bad_byte_prefix, speller *spell,
                                                         const char *special)
{
    for (size_t i = 0; i < length;) {
        size_t plain = plain_length(text + i, length - i, special);
        buffer_put(out, text + i, plain);
        if ((i += plain) == length)
            return;
        size_t step = character_length(text + i, length - i);
        if (!step)
            put_byte_code(out, bad_byte_prefix, text[i++]);
        else if (spell && spell(out, text + i))
            i += step;
        else
            while (step--)
                buffer_put_char(out, text[i++]);
    }
}

static bool spell_as(struct buffer *out, const char *spelling)
{
    if (spelling)
        buffer_put_text(out, spelling);
    return spelling != NULL;
}

static const char *whitespace_spelling(char c)
{
    return c == '\n' ? "\\n" : c == '\t' ? "\\t" : c == '\r' ? "\\r" : NULL;
}

static bool spell_for_terminal(struct buffer *out, const char *text)
{
    unsigned char c = (unsigned char)*text;
    if (c == 0xc2 && (unsigned char)text[1] < 0xa0)
        put_byte_code(out, "\\u00", text[1]);
    else if (c >= ' ' && c != 0x7f)
        return false;
    else if (!spell_as(out, whitespace_spelling(*text)))
        put_byte_code(out, "\\x", *text);
    return true;
}

static bool spell_for_json(struct buffer *out, const char *text)
{
    if ((unsigned char)*text >= ' ')
        return spell_as(out, *text == '"' ? "\\\"" : *text == '\\' ? "\\\\" : NULL);
    if (!spell_as(out, whitespace_spelling(*text)))
        put_byte_code(out, "\\u00", *text);
    return true;
}

static bool spell_for_csv(struct buffer *out, const char *text)
{
    return spell_as(out, *text == '"' ? "\"\"" : NULL);
}

static bool spell_for_html(struct buffer *out, const char *text)
{
    static const char *const entities[128] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;", ['\''] = "&#39;"};
    unsigned char c = (unsigned char)*text;
    return spell_as(out, c < 128 ? entities[c] : NULL);
}

void escape_to_utf8(struct buffer *out, const char *text, size_t length)
{
    escape(out, text, length, "\\x", NULL, "");
}

void escape_terminal(struct buffer *out, const char *text, size_t length)
{
    escape(out, text, length, "\\x", spell_for_terminal, "");
}

void escape_json(struct buffer *out, const char *text, size_t length)
{
    buffer_put_char(out, '"');
    escape(out, text, length, "\\\\x", spell_for_json, "\"\\");
    buffer_put_char(out, '"');
}

bool text_looks_like_formula(const char *text, size_t length)
{
    size_t i = 0;
    while (i < length && text[i] == '\'')
        i++;
    return i < length && text[i] && strchr("=+-@\t\r", text[i]);
}

void escape_csv(struct buffer *out, const char *text, size_t length)
{
    buffer_put_text(out, text_looks_like_formula(text, length) ? "\"'" : "\"");
    escape(out, text, length, "\\x", spell_for_csv, "\"");
    buffer_put_char(out, '"');
}

void escape_csv_title(struct buffer *out, const char *text, size_t length)
{
    struct buffer title = {0};
    bool in_word = false;
    for (size_t i = 0; i < length; i++) {
        unsigned char c = (unsigned char)text[i];
        buffer_put_char(&title, (char)(in_word ? tolower(c) : toupper(c)));
        in_word = isalpha(c) || c >= 0x80;
    }
    escape_csv(out, title.data, title.length);
    buffer_free(&title);
}

void escape_html(struct buffer *out, const char *text, size_t length)
{
    escape(out, text, length, "\\x", spell_for_html, "&<>\"'");
}

char *escape_shell(const char *text)
{
    static const char harmless[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+./:,@%";
    bool needs_quotes = !*text || text[strspn(text, harmless)];
    struct buffer out = {0};
    buffer_put(&out, "'", needs_quotes);
    for (; *text; text++)
        buffer_put(&out, *text == '\'' ? "'\\''" : text, *text == '\'' ? 4 : 1);
    buffer_put(&out, "'", needs_quotes);
    return buffer_take(&out);
}
