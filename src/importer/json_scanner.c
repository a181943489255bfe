#include "importer/json_scanner.h"

#include "base/escape.h"
#include "base/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

static const struct text_span nothing = {"", 0};

/* From here on the scanner sees an empty file. */
static void stop(struct json *json)
{
    static char zeros[SOURCE_PADDING];
    json->failed = json->window.is_at_end = true;
    json->window.next = json->window.end = zeros;
}

void json_fail(struct json *json, const char *format, ...)
{
    if (json->failed)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(json->failure.text, sizeof json->failure.text, format, arguments);
    va_end(arguments);
    error_wrap(&json->failure, "byte %" PRIu64,
               json->window.offset + (uint64_t)(json->window.next - json->window.data));
    stop(json);
}

static __attribute__((cold)) bool reject(struct json *json, const char *expected)
{
    if (json->window.next == json->window.end)
        json_fail(json, "the JSON is cut short");
    else
        json_fail(json, "the JSON is damaged: expected %s", expected);
    return false;
}

/* Whether there may be more to look at. Pointers into the window are void after it. */
static bool extend(struct json *json)
{
    if (json->window.is_at_end)
        return false;
    if (!source_window_extend(&json->window, &json->failure))
        stop(json);
    return !json->failed;
}

void json_open(struct json *json, const char *path, bool shows_progress)
{
    *json = (struct json){0};
    json->window.source = source_open(path, shows_progress, &json->failure);
    if (!json->window.source)
        stop(json);
    else if (extend(json))
        json->window.next = (char *)span_without_bom(span_of(json->window.next)).text;
}

void json_open_text(struct json *json, const char *text, size_t length)
{
    char *copy = memcpy(xcalloc(length + SOURCE_PADDING, 1), text, length);
    *json = (struct json){.window = {.data = copy, .next = copy, .end = copy + length, .is_at_end = true}};
}

bool json_close(struct json *json, struct error *err)
{
    source_window_free(&json->window);
    buffer_free(&json->unescaped);
    if (json->failed)
        *err = json->failure;
    return !json->failed;
}

static inline bool is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

char json_peek_further(struct json *json)
{
    do {
        char *next = json->window.next;
        while (is_space(*next))
            next++;
        json->window.next = next;
    } while (json->window.next == json->window.end && extend(json));
    return *json->window.next;
}

void json_expect_end(struct json *json)
{
    json_peek(json);
    if (json->window.next != json->window.end)
        reject(json, "the end of the file");
}

/* The first quote, backslash or NUL. */
static inline char *find_string_stop(char *next)
{
#ifdef __SSE2__
    for (;; next += sizeof(__m128i)) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)next);
        int found =
            _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')) | _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')) |
                              _mm_cmpeq_epi8(bytes, _mm_setzero_si128()));
        if (found)
            return next + __builtin_ctz((unsigned)found);
    }
#else
    return next + strcspn(next, "\"\\");
#endif
}

/* Of \uXXXX; UINT32_MAX if that is not what comes. */
static uint32_t escaped_unit(const char *next, const char *end)
{
    uint64_t unit;
    if (end - next < 6 || next[0] != '\\' || next[1] != 'u')
        return UINT32_MAX;
    char digits[] = {'0', 'x', next[2], next[3], next[4], next[5]};
    return span_to_u64((struct text_span){digits, sizeof digits}, &unit) ? (uint32_t)unit : UINT32_MAX;
}

static void put_utf8(struct buffer *out, uint32_t point)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    buffer_put_char(out, (char)(leads[more] | point >> 6 * more));
    while (more--)
        buffer_put_char(out, (char)(0x80 | (point >> 6 * more & 0x3f)));
}

uint32_t json_surrogate_pair(const char *next, const char *end)
{
    uint32_t high = escaped_unit(next, end), low = high >> 10 == 0xd800 >> 10 ? escaped_unit(next + 6, end) : 0;
    return low >> 10 == 0xdc00 >> 10 ? 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff)) : 0;
}

/* Returns where the escape ends. */
static const char *put_unescaped(struct buffer *out, const char *next, const char *end)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    uint32_t unit = escaped_unit(next, end);
    if (unit != UINT32_MAX) {
        uint32_t joined = json_surrogate_pair(next, end);
        put_utf8(out, joined ? joined : unit);
        return next + (joined ? 12 : 6);
    }
    const char *letter = memchr(letters, next[1], sizeof letters - 1);
    buffer_put(out, letter ? &meanings[letter - letters] : next, 1);
    return next + (letter ? 2 : 1);
}

static struct text_span unescape(struct json *json, const char *next, const char *end)
{
    struct buffer *out = &json->unescaped;
    out->length = 0;
    for (const char *backslash; (backslash = memchr(next, '\\', (size_t)(end - next)));) {
        buffer_put(out, next, (size_t)(backslash - next));
        next = put_unescaped(out, backslash, end);
    }
    buffer_put(out, next, (size_t)(end - next));
    return (struct text_span){out->data, out->length};
}

/* One with escapes, or that goes on beyond the window. The result is a copy. */
static __attribute__((noinline)) struct text_span take_awkward_string(struct json *json)
{
    do {
        char *start = json->window.next + 1, *end = find_string_stop(start);
        while (*end == '\\')
            end = find_string_stop(end + (end[1] ? 2 : 1));
        if (*end == '"') {
            json->window.next = end + 1;
            return unescape(json, start, end);
        }
        if (end != json->window.end) {
            reject(json, "a string without NULs");
            return nothing;
        }
    } while (extend(json));
    json_fail(json, "the JSON is cut short, within a string");
    return nothing;
}

static inline struct text_span take_string(struct json *json)
{
    char *start = json->window.next + 1, *end = find_string_stop(start);
    if (*end != '"')
        return take_awkward_string(json);
    json->window.next = end + 1;
    return (struct text_span){start, (size_t)(end - start)};
}

static bool is_number(struct text_span word)
{
    const char *next = word.text + (*word.text == '-'), *start = next;
    while (is_digit(*next))
        next++;
    if (next == start || (*start == '0' && next > start + 1))
        return false;
    if (*next == '.' && is_digit(next[1]))
        for (next++; is_digit(*next);)
            next++;
    if ((*next | 0x20) == 'e') {
        const char *exponent = next + 1 + (next[1] == '-' || next[1] == '+');
        while (is_digit(*exponent))
            next = ++exponent;
    }
    return next == word.text + word.length;
}

static bool is_literal(struct text_span word)
{
    return span_is(word, "true") || span_is(word, "false") || span_is(word, "null");
}

static bool is_not_finite(struct text_span word)
{
    if (span_starts_with(word, "-"))
        word = (struct text_span){word.text + 1, word.length - 1};
    return span_is(word, "inf") || span_is(word, "Infinity") || span_is(word, "nan") || span_is(word, "NaN");
}

static inline bool is_word_character(char c)
{
    return is_digit(c) || c == '.' || c == '-' || c == '+' || (unsigned)((c | 0x20) - 'a') < 26;
}

static __attribute__((noinline)) struct text_span take_awkward_word(struct json *json)
{
    size_t length = 0;
    do {
        while (is_word_character(json->window.next[length]))
            length++;
    } while (json->window.next + length == json->window.end && extend(json));
    struct text_span word = {json->window.next, length};
    if (json->failed)
        return nothing;
    bool is_cut = word.text + length == json->window.end && json->depth;
    if (!is_cut && (is_number(word) || is_literal(word) || is_not_finite(word))) {
        json->window.next += length;
        return word;
    }
    json->window.next += is_cut ? length : 0;
    reject(json, "a value");
    return nothing;
}

/* A value that is no string, object or array. */
static inline struct text_span take_word(struct json *json)
{
    char *start = json->window.next, *next = start;
    while (is_digit(*next))
        next++;
    bool has_digits = next > start;
    if (*next == '.' && is_digit(next[1]))
        for (next += 2; is_digit(*next);)
            next++;
    if (!has_digits || (*next != ',' && *next != '\n' && *next != '}' && *next != ']'))
        return take_awkward_word(json);
    json->window.next = next;
    return (struct text_span){start, (size_t)(next - start)};
}

struct text_span json_text(struct json *json)
{
    char first = json_peek(json);
    if (first == '"')
        return take_string(json);
    if (first == '{' || first == '[') {
        reject(json, "a string or a number");
        return nothing;
    }
    struct text_span word = take_word(json);
    return span_is(word, "null") ? nothing : word;
}

uint64_t json_u64(struct json *json)
{
    struct text_span text = json_text(json);
    uint64_t value;
    if (span_to_u64(text, &value))
        return value;
    if (span_starts_with(text, "-") && span_to_u64((struct text_span){text.text + 1, text.length - 1}, &value))
        return -value;
    if (text.length && !is_literal(text))
        json_fail(json, "the JSON is damaged: expected a whole number of up to 64 bits");
    return span_is(text, "true");
}

double json_real(struct json *json)
{
    struct text_span text = json_text(json);
    char *copy = xstrndup(text.text, text.length), *end;
    double value = text.length ? strtod(copy, &end) : NAN;
    if (text.length && *end)
        json_fail(json, "the JSON is damaged: expected a number");
    free(copy);
    return value;
}

bool json_enter(struct json *json, char bracket)
{
    char first = json_peek(json);
    if (first != bracket)
        return (first != 'n' || !span_is(take_word(json), "null")) &&
               reject(json, bracket == '{' ? "an object" : "an array");
    if (++json->depth > JSON_DEEPEST) {
        json_fail(json, "the JSON is nested over %d deep", JSON_DEEPEST);
        return false;
    }
    json->window.next++;
    json->is_first = true;
    return true;
}

static inline bool advance(struct json *json, char closer)
{
    char next = json_peek(json);
    bool is_first = json->is_first;
    json->is_first = false;
    if (next == closer) {
        json->window.next++;
        json->depth--;
        return false;
    }
    if (is_first)
        return !json->failed;
    if (next != ',')
        return reject(json, closer == '}' ? "a comma or }" : "a comma or ]");
    json->window.next++;
    return true;
}

bool json_next_item(struct json *json)
{
    return advance(json, ']');
}

/* Looking further may move the window, so the key is copied first. */
char json_peek_further_keeping(struct json *json, struct text_span *key)
{
    if (key->text != json->unescaped.data) {
        json->unescaped.length = 0;
        buffer_put(&json->unescaped, key->text, key->length);
        key->text = json->unescaped.data;
    }
    return json_peek(json);
}

static __attribute__((noinline)) bool next_awkward_member(struct json *json, struct text_span *key)
{
    if (!advance(json, '}'))
        return false;
    if (json_peek(json) != '"')
        return reject(json, "a key");
    *key = take_string(json);
    if (*json->window.next != ':' && json_peek_further_keeping(json, key) != ':')
        return reject(json, "a colon");
    json->window.next++;
    return true;
}

static inline char *skip_layout(char *next)
{
    next += *next == ' ';
    if (*next == '\n')
        for (next++; *next == ' ';)
            next++;
    return next;
}

/* Most of the time goes here, so the usual case keeps its place in a register and stores it once. */
bool json_next_member(struct json *json, struct text_span *key)
{
    char *next = json->window.next;
    if (!json->is_first && *next++ != ',')
        return next_awkward_member(json, key);
    next = skip_layout(next);
    char *end = *next == '"' ? find_string_stop(next + 1) : NULL;
    if (!end || memcmp(end, "\":", 2) != 0)
        return next_awkward_member(json, key);
    *key = (struct text_span){next + 1, (size_t)(end - next - 1)};
    json->window.next = end + 2;
    json->is_first = false;
    return true;
}

void json_skip(struct json *json)
{
    switch (json_peek(json)) {
    case '"':
        take_string(json);
        break;
    case '{':
        for_each_key (key, json)
            json_skip(json);
        break;
    case '[':
        for_each_item (json)
            json_skip(json);
        break;
    default:
        take_word(json);
    }
}

static void copy_items(struct json *json, struct buffer *out, bool is_object)
{
    buffer_put_char(out, is_object ? '{' : '[');
    struct text_span key;
    bool is_open = json_enter(json, is_object ? '{' : '[');
    for (size_t count = 0; is_open && (is_object ? json_next_member(json, &key) : json_next_item(json)); count++) {
        if (count)
            buffer_put_char(out, ',');
        if (is_object) {
            escape_json(out, key.text, key.length);
            buffer_put_char(out, ':');
        }
        json_copy(json, out);
        if (out->length > LARGEST_VALUE && !json->failed) {
            source_refuse_value(&json->failure);
            stop(json);
        }
    }
    buffer_put_char(out, is_object ? '}' : ']');
}

void json_copy(struct json *json, struct buffer *out)
{
    char first = json_peek(json);
    if (first == '{' || first == '[') {
        copy_items(json, out, first == '{');
        return;
    }
    struct text_span text = first == '"' ? take_string(json) : take_word(json);
    if (first != '"' && (is_number(text) || is_literal(text)))
        buffer_put(out, text.text, text.length);
    else
        escape_json(out, text.text, text.length);
}

bool json_head_has_key(const char *head, size_t size, const char *quoted_key)
{
    size_t start = size - span_without_bom((struct text_span){head, size}).length;
    while (start < size && is_space(head[start]))
        start++;
    return start < size && head[start] == '{' && memmem(head, size, quoted_key, strlen(quoted_key));
}
