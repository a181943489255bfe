#include "formats/spool/secrets.h"

#include "base/memory.h"

#include <ctype.h>
#include <strings.h>

#define MASK "***"
#define BLANKS " \t\r\n"
#define DIGITS "0123456789"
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

/* The length of curl's option for NAME:PASSWORD at `text`, or 0. Its usual flags may share the dash, as in -sSu. */
static size_t login_option_length(const char *text)
{
    static const char *const options[] = {"--user", "--proxy-user"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        size_t length = strlen(options[i]);
        if (strncmp(text, options[i], length) == 0 && strchr("=" BLANKS QUOTING, text[length]))
            return length + (text[length] == '=');
    }
    size_t flags = *text == '-' ? 1 + strspn(text + 1, "fiksvLS") : 0;
    return flags && (text[flags] == 'u' || text[flags] == 'U') ? flags + 1 : 0;
}

/* Where the password starts if `text` is NAME:PASSWORD. NULL for a script's path, a URL, or ids such as 1000:1000. */
static const char *find_password(const char *text)
{
    const char *name = text + strspn(text, QUOTING), *colon = name + strcspn(name, ":/=)" BLANKS);
    if (*colon != ':' || strncmp(colon, "://", 3) == 0)
        return NULL;
    size_t digits = strspn(colon + 1, DIGITS);
    bool are_ids = name + strspn(name, DIGITS) == colon && digits && strchr(BLANKS QUOTING, colon[1 + digits]);
    return are_ids ? NULL : colon + 1;
}

/* Masks NAME:PASSWORD if that is at `text`, and returns its end. The name goes too, as it may be a token. */
static const char *mask_login(struct buffer *out, const char *text, const char *stops)
{
    const char *password = find_password(text);
    if (!password)
        return text;
    buffer_put_text(out, MASK);
    return *stops ? skip_value(*text == '"' || *text == '\'' ? text : password, stops) : text + strlen(text);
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

/* `word` has been copied up to `end`. */
static enum secret_hint hint_after(const char *word, const char *end)
{
    size_t length = (size_t)(end - word);
    const char *bare = word + strspn(word, QUOTING), *login = bare + login_option_length(bare);
    bool is_option = *bare == '-' && !memchr(word, '=', length);
    if (((is_option || is_lone_sign(end + gap_length(end))) && names_a_secret(word, length)) ||
        (*end && ends_with_word(word, length, "Bearer")))
        return SECRET_VALUE;
    return login > bare && login + strspn(login, QUOTING) >= end ? SECRET_LOGIN : SECRET_NONE;
}

/* Copies one word, from `text`, and returns its end. A value in it ends at one of `stops`. */
static const char *mask_word(struct buffer *out, const char *text, const char *stops, enum secret_hint *next)
{
    const char *word = text;
    size_t option_length = login_option_length(word);
    if (option_length) {
        buffer_put(out, word, option_length);
        text = mask_login(out, word + option_length, stops);
    }
    while (*text && !gap_length(text)) {
        bool assigns = (*text == '=' || *text == ':') && names_a_secret(word, (size_t)(text - word));
        buffer_put_char(out, *text++);
        if (assigns && gap_length(text) && (text[-1] == ':' || strchr(QUOTING, text[gap_length(text)]))) {
            *next = SECRET_VALUE;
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
    *next = hint_after(word, text);
    return text;
}

void secrets_mask(struct buffer *out, const char *argument, enum secret_hint *next)
{
    bool is_secret = *next == SECRET_VALUE || (*next == SECRET_LOGIN && *argument != '-' && find_password(argument));
    *next = SECRET_NONE;
    if (is_secret && strncmp(argument, "--", 2) != 0) {
        buffer_put_text(out, MASK);
        return;
    }
    for (const char *text = argument; *text;) {
        size_t kept = *next == SECRET_VALUE && is_lone_sign(text) ? 1 : gap_length(text);
        if (kept) {
            buffer_put(out, text, kept);
            text += kept;
        } else if (*next != SECRET_NONE) {
            text = (*next == SECRET_VALUE ? mask_value : mask_login)(out, text, BLANKS);
            *next = SECRET_NONE;
        } else {
            text = mask_word(out, text, text == argument && *text == '-' ? "" : BLANKS, next);
        }
    }
}
