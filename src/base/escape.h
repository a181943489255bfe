/* Keeps users' text as text, wherever it is written. */
#pragma once

#include "base/buffer.h"

/* Whether the bytes are UTF-8 without a NUL. */
bool text_is_clean(const char *text, size_t length);

/* How many bytes at the start are printable ASCII. */
size_t text_plain_length(const char *text, size_t length);

typedef void escaper(struct buffer *out, const char *text, size_t length);

/* Makes any bytes clean: those that are not UTF-8, and NULs, are spelled \xNN. */
void escape_to_utf8(struct buffer *out, const char *text, size_t length);

/* As escape_to_utf8(), and control characters are spelled out too, so the text is one harmless line. */
void escape_terminal(struct buffer *out, const char *text, size_t length);

/* A JSON string, with its quotes. */
void escape_json(struct buffer *out, const char *text, size_t length);

/* Whether a spreadsheet would run it. Apostrophes are looked past, so that a reader can tell ours from the user's. */
bool text_looks_like_formula(const char *text, size_t length);

/* A CSV cell, with its quotes. One that a spreadsheet would run as a formula gets a leading apostrophe. */
void escape_csv(struct buffer *out, const char *text, size_t length);

/* The same in title case, as rocpd spells headings: "Vgpr_Count". */
void escape_csv_title(struct buffer *out, const char *text, size_t length);

/* One word of a shell command that a message suggests, in quotes if it needs them; the caller frees it. */
char *escape_shell(const char *text);

/* Text for an HTML element or a quoted attribute. */
void escape_html(struct buffer *out, const char *text, size_t length);
