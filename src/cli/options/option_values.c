#include "cli/options/option_values.h"

#include "base/array.h"
#include "cli/options/decimal.h"

#include <assert.h>
#include <inttypes.h>
#include <strings.h>

static bool is_one_of(const char *word, const char *spellings)
{
    size_t length = strlen(word);
    for (const char *at = spellings; *at;) {
        size_t span = strcspn(at, "|");
        if (span == length && strncasecmp(at, word, length) == 0)
            return true;
        at += span + (at[span] == '|');
    }
    return false;
}

enum tristate tristate_from_word(const char *word)
{
    if (is_one_of(word, "y|yes|t|true|on|1"))
        return TRISTATE_TRUE;
    return is_one_of(word, "n|no|f|false|off|0") ? TRISTATE_FALSE : TRISTATE_UNSET;
}

int option_find_choice(const struct command_option *option, const char *word)
{
    for (int i = 0; option->choices && option->choices[i]; i++)
        if (is_one_of(word, option->choices[i]))
            return i;
    return -1;
}

void option_put_choices(struct buffer *out, const struct command_option *option, const char *separator)
{
    for (const char *const *choice = option->choices; *choice; choice++)
        buffer_printf(out, "%s%.*s", choice == option->choices ? "" : separator, (int)strcspn(*choice, "|"), *choice);
}

char **option_words(const struct option_state *state)
{
    const struct command_option *option = state->option;
    const void *field = state->field;
    char **words = NULL;
    switch (option->kind) {
    case OPTION_FLAG:
        arrput(words, xstrdup(*(const bool *)field ? "yes" : "no"));
        break;
    case OPTION_BOOL:
        arrput(words, xstrdup(*(const enum tristate *)field == TRISTATE_TRUE ? "yes" : "no"));
        break;
    case OPTION_TEXT:
        arrput(words, xstrdup(*(const char *const *)field));
        break;
    case OPTION_NUMBER:
    case OPTION_SIZE:
        arrput(words, xasprintf("%" PRIu64, *(const uint64_t *)field));
        break;
    case OPTION_CHOICE:
    case OPTION_CHOICES:
        for (unsigned i = 0; option->choices[i]; i++)
            if (option->kind == OPTION_CHOICE ? *(const unsigned *)field == i : *(const unsigned *)field >> i & 1)
                arrput(words, xstrndup(option->choices[i], strcspn(option->choices[i], "|")));
        break;
    case OPTION_LIST:
        for (size_t i = 0; i < arrlenu(*(const char **const *)field); i++)
            arrput(words, xstrdup((*(const char **const *)field)[i]));
        break;
    }
    return words;
}

static bool parse_choice(const struct command_option *option, const char *word, int *index, struct error *err)
{
    *index = option_find_choice(option, word);
    if (*index >= 0)
        return true;
    for (const struct refused_choice *refused = option->refused_choices; refused && refused->word; refused++)
        if (is_one_of(word, refused->word))
            return error_set(err, "%s is not supported; %s", refused->word, refused->reason);
    struct buffer choices = {0};
    option_put_choices(&choices, option, " ");
    error_set(err, "'%s' is not one of: %s%s", word, buffer_text(&choices),
              option_is_list(option) && strchr(word, ',') ? "; separate them with spaces" : "");
    buffer_free(&choices);
    return false;
}

static bool parse_number(const char *word, uint64_t *number, struct error *err)
{
    const char *end = decimal_whole(word, number);
    return (end && !*end) || error_set(err, "'%s' is not a whole number from 0 to 2^64-1", word);
}

static bool parse_size(const char *word, uint64_t *bytes, struct error *err)
{
    static const char *const units[] = {"|B", "K|KB|KiB", "M|MB|MiB", "G|GB|GiB", "T|TB|TiB"};
    const char *unit = decimal_scale(word, 1, bytes);
    for (size_t i = 0; unit && i < COUNT_OF(units); i++)
        if (is_one_of(unit + strspn(unit, " "), units[i]) && decimal_scale(word, 1ULL << (10 * i), bytes))
            return true;
    return error_set(err, "'%s' is not a size such as 500M or 1.5G", word);
}

static const char *keep_text(struct invocation *call, char *text)
{
    arrput(call->texts, text);
    return text;
}

static bool set_field(struct option_state *state, const void *value, size_t size)
{
    assert(!state->field || state->option->field.size == size);
    if (state->field)
        memcpy(state->field, value, size);
    return true;
}

static bool store_truth(struct option_state *state, const char *word, struct error *err)
{
    enum tristate truth = word ? tristate_from_word(word) : TRISTATE_TRUE;
    if (truth == TRISTATE_UNSET)
        return error_set(err, "'%s' is neither true nor false", word);
    bool flag = truth == TRISTATE_TRUE;
    return state->option->kind == OPTION_FLAG ? set_field(state, &flag, sizeof flag)
                                              : set_field(state, &truth, sizeof truth);
}

static bool store_single(struct invocation *call, struct option_state *state, const char *word, struct error *err)
{
    enum option_kind kind = state->option->kind;
    if (kind == OPTION_FLAG || kind == OPTION_BOOL)
        return store_truth(state, word, err);
    if (!word)
        return error_set(err, "needs a value");
    if (kind == OPTION_TEXT) {
        const char *text = keep_text(call, xstrdup(word));
        return set_field(state, (const void *)&text, sizeof text);
    }
    if (kind == OPTION_CHOICE) {
        int index;
        return parse_choice(state->option, word, &index, err) && set_field(state, &index, sizeof index);
    }
    uint64_t number;
    return (kind == OPTION_SIZE ? parse_size : parse_number)(word, &number, err) &&
           set_field(state, &number, sizeof number);
}

static bool store_choices(struct option_state *state, bool adds, const char *const *words, size_t count,
                          struct error *err)
{
    unsigned set = adds && state->field ? *(unsigned *)state->field : 0;
    for (size_t i = 0; i < count; i++) {
        int index;
        if (!parse_choice(state->option, words[i], &index, err))
            return false;
        set |= 1U << index;
    }
    return set_field(state, &set, sizeof set);
}

static void store_list(struct invocation *call, struct option_state *state, bool adds, const char *const *words,
                       size_t count)
{
    const char ***list = state->field;
    if (!adds)
        arrfree(*list);
    if (!(state->option->traits & OPTION_JOINS_WORDS)) {
        for (size_t i = 0; i < count; i++)
            arrput(*list, keep_text(call, xstrdup(words[i])));
        return;
    }
    struct buffer joined = {0};
    for (size_t i = 0; i < count; i++)
        buffer_printf(&joined, i ? " %s" : "%s", words[i]);
    arrput(*list, keep_text(call, buffer_take(&joined)));
}

bool option_store(struct invocation *call, struct option_state *state, enum option_origin origin,
                  const char *const *words, size_t count, struct error *err)
{
    const struct command_option *option = state->option;
    state->is_off = option->kind == OPTION_BOOL && count == 1 && tristate_from_word(words[0]) == TRISTATE_FALSE;
    if (option->refusal && !state->is_off)
        return error_set(err, "%s", option->refusal);
    for (size_t i = 0; option->check && i < count; i++)
        if (!option->check(words[i], err))
            return false;

    bool adds = option->traits & OPTION_ACCUMULATES && state->origin == origin;
    state->origin = origin;
    if (!option_is_list(option))
        return count > 1 ? error_set(err, "takes one value, not a list")
                         : store_single(call, state, count ? words[0] : NULL, err);
    if (!count && !(option->traits & OPTION_MAY_BE_EMPTY))
        return error_set(err, "needs at least one value");
    if (option->kind == OPTION_CHOICES)
        return store_choices(state, adds, words, count, err);
    if (state->field)
        store_list(call, state, adds, words, count);
    return true;
}

/* Cuts `text` into an array of its words, none of them empty. */
static const char **split(char *text, const struct command_option *option)
{
    const char *separators = option->separators ? option->separators : " \t\n,;:", **words = NULL;
    bool is_one = option->traits & OPTION_ONE_SEPARATOR;
    for (char *word = text, *end = text; end; word = end ? end + (is_one ? strlen(separators) : 1) : NULL) {
        end = is_one ? strstr(word, separators) : strpbrk(word, separators);
        if (end)
            *end = '\0';
        if (*word)
            arrput(words, word);
    }
    return words;
}

bool option_store_text(struct invocation *call, struct option_state *state, enum option_origin origin, const char *text,
                       struct error *err)
{
    /* To rocprofv3, a variable that is not false is true. */
    if (origin == ORIGIN_VARIABLE && state->option->kind == OPTION_BOOL && tristate_from_word(text) == TRISTATE_UNSET)
        text = "yes";
    if (!option_is_list(state->option))
        return option_store(call, state, origin, &text, 1, err);
    char *copy = xstrdup(text);
    const char **words = split(copy, state->option);
    bool ok = option_store(call, state, origin, words, arrlenu(words), err);
    arrfree(words);
    free(copy);
    return ok;
}
