#include "formats/spool/secrets.h"

#include "base/memory.h"

#include <ctype.h>
#include <strings.h>

#define MASK "***"
#define BLANKS " \t\r\n"
#define QUOTING "\"'\\"

static bool ends_with(const char *text, size_t length, const char *ending)
{
    size_t size = strlen(ending);
    return length >= size && strncasecmp(text + length - size, ending, size) == 0;
}

/* As `key` does in api_key and in apiKey, but not in monkey. */
static bool ends_with_word(const char *text, size_t length, const char *word)
{
    if (!ends_with(text, length, word))
        return false;
    const unsigned char *start = (const unsigned char *)text + length - strlen(word);
    return length == strlen(word) || !isalpha(start[-1]) || (islower(start[-1]) && isupper(*start));
}

/* By its last word, so that --max-tokens and --key-file stay. Quotes may follow the name. */
static bool names_a_secret(const char *name, size_t length)
{
    static const char *const endings[] = {"token",      "secret",      "password",      "passwd",    "passphrase",
                                          "credential", "credentials", "apikey",        "accesskey", "secretkey",
                                          "privatekey", "signature",   "authorization", "cookie"};
    static const char *const words[] = {"key", "pass", "pwd", "auth", "sig"};
    while (length && strchr(QUOTING, name[length - 1]))
        length--;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (ends_with(name, length, endings[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (ends_with_word(name, length, words[i]))
            return true;
    return false;
}

/* The end of the value at `text`, which a script may have quoted. */
static const char *skip_value(const char *text, const char *stops)
{
    for (const char *at = text + 1; (*text == '"' || *text == '\'') && *at; at++) {
        if (*at == *text)
            return at + 1;
        at += *text == '"' && *at == '\\' && at[1];
    }
    return text + strcspn(text, stops);
}

/* How much stands between two words: blanks, and the backslashes that continue a script's lines. */
static size_t gap_length(const char *text)
{
    size_t length = 0;
    while (text[length] && strchr(BLANKS, text[length + (text[length] == '\\' && text[length + 1])]))
        length++;
    return length;
}

/* The length of the word that says what kind of HTTP credentials follow, or 0. */
static size_t scheme_length(const char *text)
{
    static const char *const schemes[] = {"Bearer ", "Basic ", "Token ", "ApiKey ", "Api-Key "};
    for (size_t i = 0; i < COUNT_OF(schemes); i++)
        if (strncasecmp(text, schemes[i], strlen(schemes[i])) == 0)
            return strlen(schemes[i]);
    return 0;
}

/* After "://": the length of "user:password" or a token, if an "@" ends it. */
static size_t credentials_length(const char *authority)
{
    const char *at = memrchr(authority, '@', strcspn(authority, "/" BLANKS));
    return at ? (size_t)(at - authority) : 0;
}

/* Masks the value at `text`, and returns its end. */
static const char *mask_value(struct buffer *out, const char *text, const char *stops)
{
    size_t kept = scheme_length(text);
    kept += gap_length(text + kept);
    buffer_put(out, text, kept);
    buffer_put_text(out, MASK);
    return skip_value(text + kept, stops);
}

/* Whether `text` is a sign that stands apart from its name and its value, as in `token = "x"`. */
static bool is_lone_sign(const char *text)
{
    return (*text == '=' || *text == ':') && gap_length(text + 1);
}

/* Copies one word, from `text`, and returns its end. A value in it ends at one of `stops`. */
static const char *mask_word(struct buffer *out, const char *text, const char *stops, bool *value_follows)
{
    const char *word = text;
    while (*text && !gap_length(text)) {
        bool assigns = (*text == '=' || *text == ':') && names_a_secret(word, (size_t)(text - word));
        buffer_put_char(out, *text++);
        if (assigns && gap_length(text) && (text[-1] == ':' || strchr(QUOTING, text[gap_length(text)]))) {
            *value_follows = true;
            return text;
        }
        if (assigns) {
            /* `TOKEN= command` has none. */
            text = gap_length(text) && *stops ? text : mask_value(out, text, stops);
        } else if (ends_with(word, (size_t)(text - word), "://") && credentials_length(text)) {
            buffer_put_text(out, MASK);
            text += credentials_length(text);
        }
    }
    size_t length = (size_t)(text - word);
    bool is_option = word[strspn(word, QUOTING)] == '-' && !memchr(word, '=', length);
    *value_follows = ((is_option || is_lone_sign(text + gap_length(text))) && names_a_secret(word, length)) ||
                     (*text && ends_with_word(word, length, "Bearer"));
    return text;
}

void secrets_mask(struct buffer *out, const char *argument, bool *value_follows)
{
    if (*value_follows && strncmp(argument, "--", 2) != 0) {
        buffer_put_text(out, MASK);
        *value_follows = false;
        return;
    }
    *value_follows = false;
    for (const char *text = argument; *text;) {
        size_t kept = *value_follows && is_lone_sign(text) ? 1 : gap_length(text);
        if (kept) {
            buffer_put(out, text, kept);
            text += kept;
        } else if (*value_follows) {
            text = mask_value(out, text, BLANKS);
            *value_follows = false;
        } else {
            text = mask_word(out, text, text == argument && *text == '-' ? "" : BLANKS, value_follows);
        }
    }
}
