/*
 * Reads JSON of any size a value at a time, at the caller's pace:
 *
 *     for_each_key (key, json)
 *         if (span_is(key, "pid")) pid = json_u64(json); else json_skip(json);
 *
 * Each value must be taken or skipped. After a failure every call returns false, 0 or nothing, so callers need only
 * ask json_close(). A span is valid until the next call. What programs really write is let through: inf and NaN,
 * control characters and stray backslashes in strings, a byte-order mark.
 */
#pragma once

#include "base/source.h"
#include "base/text_span.h"

enum { JSON_DEEPEST = 64 };

struct json {
    struct source_window window;
    struct buffer unescaped;
    unsigned depth;
    bool is_first; /* no item of the innermost open object or array has been read */
    bool failed;
    struct error failure;
};

/* A failure to open is reported like any other. */
void json_open(struct json *json, const char *path, bool shows_progress);

void json_open_text(struct json *json, const char *text, size_t length);

/* Returns whether all went well. */
bool json_close(struct json *json, struct error *err);

/* Fails unless only white space is left. */
void json_expect_end(struct json *json);

/* Gives up, and says where. The first failure counts. */
void json_fail(struct json *json, const char *format, ...) PRINTF_LIKE(2);

char json_peek_further(struct json *json);

/* The first character of what comes next; NUL at the end. */
static inline char json_peek(struct json *json)
{
    char *next = json->window.next;
    next += *next == ' ';
    json->window.next = next;
    return (char)((unsigned char)*next > ' ' ? *next : json_peek_further(json));
}

char json_peek_further_keeping(struct json *json, struct text_span *key);

/* The same after json_next_member(), whose key stays valid. */
static inline char json_peek_keeping(struct json *json, struct text_span *key)
{
    char *next = json->window.next;
    next += *next == ' ';
    return (char)((unsigned char)*next > ' ' ? *next : json_peek_further_keeping(json, key));
}

/* `bracket` is { or [. A null is taken, and gives false. */
bool json_enter(struct json *json, char bracket);

/* False once the object or array has ended. */
bool json_next_member(struct json *json, struct text_span *key);
bool json_next_item(struct json *json);

#define for_each_key(key, json) \
    if (json_enter(json, '{'))  \
        for (struct text_span key; json_next_member(json, &(key));)

#define for_each_item(json)    \
    if (json_enter(json, '[')) \
        while (json_next_item(json))

/* The content of a string, or the spelling of a number, true or false; nothing for null. */
struct text_span json_text(struct json *json);

/* These take a number in quotes too, true as 1 and false or null as 0. A negative integer wraps around. */
uint64_t json_u64(struct json *json);
double json_real(struct json *json);

void json_skip(struct json *json);

/* Appends the value as compact, valid JSON. */
void json_copy(struct json *json, struct buffer *out);

/* Whether a file that starts so is a JSON object in which that key appears. */
bool json_head_has_key(const char *head, size_t size, const char *quoted_key);

/* The character that two escapes at `next` stand for together, as in \ud83d\ude00; 0 if that is not what comes. */
uint32_t json_surrogate_pair(const char *next, const char *end);
