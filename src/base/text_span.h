/* Text that belongs to someone else, and need not end in a NUL. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct text_span {
    const char *text;
    size_t length;
};

static inline struct text_span span_of(const char *text)
{
    return (struct text_span){text, strlen(text)};
}

static inline bool span_is(struct text_span span, const char *text)
{
    return span.length == strlen(text) && memcmp(span.text, text, strlen(text)) == 0;
}

static inline bool span_starts_with(struct text_span span, const char *start)
{
    return span.length >= strlen(start) && memcmp(span.text, start, strlen(start)) == 0;
}

/* Without the UTF-8 byte-order mark that it may start with. */
static inline struct text_span span_without_bom(struct text_span span)
{
    size_t length = span_starts_with(span, "\xef\xbb\xbf") ? 3 : 0;
    return (struct text_span){span.text + length, span.length - length};
}

/* isdigit(), without a look at the locale's table. */
static inline bool is_digit(char c)
{
    return (unsigned)(c - '0') < 10;
}

/* A decimal number such as 12, 12.5 or 1.25e1, times 10^decimals and rounded; no double is involved. False if the text
 * is anything else, or the result does not fit. */
bool span_to_scaled(struct text_span span, unsigned decimals, uint64_t *value);

/* The same with no decimals, or 0x and hexadecimal digits. */
bool span_to_u64(struct text_span span, uint64_t *value);
