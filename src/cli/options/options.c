#include "cli/options/options.h"

#include "base/array.h"
#include "cli/options/option_values.h"
#include "cli/options/spelling.h"

#include <assert.h>
#include <ctype.h>
#include <unistd.h>

struct parser {
    struct invocation *call;
    char *const *next;
};

static bool same_name(const char *name, const char *typed)
{
    if (!name)
        return false;
    while (*name && (*name == *typed || (*name == '-' && *typed == '_')))
        name++, typed++;
    return !*name && !*typed;
}

struct option_state *options_find(const struct invocation *call, const char *name)
{
    for (size_t i = 0; i < arrlenu(call->states); i++)
        if (same_name(call->states[i].option->name, name) || same_name(call->states[i].option->alias, name))
            return &call->states[i];
    return NULL;
}

bool options_given(const struct invocation *call, const char *name)
{
    const struct option_state *state = options_find(call, name);
    assert(state);
    return state->origin == ORIGIN_GIVEN;
}

static bool reject_name(const struct invocation *call, const char *dashes, const char *name, struct error *err)
{
    struct spelling search = {.word = name};
    for (size_t i = 0; i < arrlenu(call->states); i++)
        if (!*dashes || !(call->states[i].option->traits & OPTION_BY_NAME_ONLY))
            spelling_offer(&search, call->states[i].option->name);
    if (search.best)
        return error_set(err, "unknown option %s%s; did you mean %s%s?", dashes, name, *dashes ? "--" : "",
                         search.best);
    return error_set(err, "unknown option %s%s; --help lists the options", dashes, name);
}

bool options_set(struct invocation *call, const char *name, const char *const *words, size_t count, struct error *err)
{
    struct option_state *state = options_find(call, name);
    if (!state)
        return reject_name(call, "", name, err);
    return option_store(call, state, ORIGIN_GIVEN, words, count, err) || error_wrap(err, "%s", name);
}

bool options_take_word(struct invocation *call, const char *name, char *word, struct error *err)
{
    bool ok = options_set_word(call, name, word, err);
    free(word);
    return ok;
}

/* Negative numbers, and text such as SQL that starts with a comment, are values. */
static bool looks_like_option(const char *word)
{
    return word[0] == '-' && word[1] && !isdigit((unsigned char)word[1]) && strcspn(word, "=") <= strcspn(word, " \n");
}

static bool looks_like_path(const char *word)
{
    return strpbrk(word, "./*?") || access(word, F_OK) == 0;
}

/* Whether the next argument is one more value of an option that has `count` so far. */
static bool takes_next(const struct parser *parser, const struct command_option *option, size_t count)
{
    const char *word = *parser->next;
    bool among_files = parser->call->command->operands == OPERANDS_FILES;
    if (!word || looks_like_option(word) || option->kind == OPTION_FLAG)
        return false;
    if (option_is_list(option))
        return !count || !among_files || option_find_choice(option, word) >= 0 || !looks_like_path(word);
    return !count && (option->kind != OPTION_BOOL || tristate_from_word(word) != TRISTATE_UNSET);
}

/* `attached` is the value that came in the option's own word, or NULL. */
static bool parse_values(struct parser *parser, struct option_state *state, const char *attached, struct error *err)
{
    const struct command_option *option = state->option;
    if (attached && option->kind == OPTION_FLAG)
        return error_set(err, "--%s takes no value", option->name);
    const char *const *words = attached ? &attached : (const char *const *)parser->next;
    size_t count = attached ? 1 : 0;
    for (; !attached && takes_next(parser, option, count); parser->next++)
        count++;
    return option_store(parser->call, state, ORIGIN_GIVEN, words, count, err) || error_wrap(err, "--%s", option->name);
}

static bool parse_long(struct parser *parser, const char *word, struct error *err)
{
    size_t length = strcspn(word, "=");
    char *name = xstrndup(word, length);
    struct option_state *state = options_find(parser->call, name);
    bool ok = state && !(state->option->traits & OPTION_BY_NAME_ONLY)
                  ? parse_values(parser, state, word[length] ? word + length + 1 : NULL, err)
                  : reject_name(parser->call, "--", name, err);
    free(name);
    return ok;
}

static struct option_state *find_letter(const struct invocation *call, char letter)
{
    for (size_t i = 0; i < arrlenu(call->states); i++)
        if (call->states[i].option->letter == letter)
            return &call->states[i];
    return NULL;
}

static bool is_switch(const struct command_option *option)
{
    return option->kind == OPTION_FLAG || option->kind == OPTION_BOOL;
}

/* -o NAME, -oNAME, -o=NAME, and several switches in one word. */
static bool parse_letters(struct parser *parser, const char *word, struct error *err)
{
    /* A long name with one dash would otherwise pass for a letter and its value. */
    if (strchr(word, '-') && options_find(parser->call, word))
        return reject_name(parser->call, "-", word, err);
    for (const char *at = word;; at++) {
        struct option_state *state = find_letter(parser->call, *at);
        if (!state)
            return reject_name(parser->call, "-", word, err);
        const char *rest = at + 1;
        if (!is_switch(state->option) || !*rest || *rest == '=')
            return parse_values(parser, state, *rest ? rest + (*rest == '=') : NULL, err);
        if (!option_store(parser->call, state, ORIGIN_GIVEN, NULL, 0, err))
            return error_wrap(err, "--%s", state->option->name);
    }
}

const struct command_option *options_spelled(const struct invocation *call, const char *word)
{
    struct option_state *state = NULL;
    if (word[1] == '-') {
        state = options_find(call, word + 2);
    } else {
        for (const char *at = word + 1; *at; at++)
            if ((state && !is_switch(state->option)) || !(state = find_letter(call, *at)))
                return NULL;
    }
    return state ? state->option : NULL;
}

const struct command_option *options_awaiting(struct invocation *call, char *const *arguments, size_t count,
                                              size_t *value_count)
{
    size_t first = count;
    while (first && !looks_like_option(arguments[first - 1]))
        first--;
    const struct command_option *option = first ? options_spelled(call, arguments[first - 1]) : NULL;
    *value_count = count - first;
    for (size_t i = first; option && i < count; i++)
        if (!option_is_list(option) || !takes_next(&(struct parser){call, arguments + i}, option, i - first))
            return NULL;
    return option && option->kind != OPTION_FLAG ? option : NULL;
}

static bool add_operand(struct invocation *call, char *word, bool after_separator, struct error *err)
{
    enum operand_kind kind = call->command->operands;
    if (kind == OPERANDS_NONE)
        return error_set(err, "unexpected argument '%s'", word);
    if (kind == OPERANDS_PROGRAM && !after_separator)
        return error_set(err, "unexpected argument '%s'; the program to trace goes after --", word);
    arrput(call->operands, word);
    return true;
}

static bool parse_arguments(struct parser *parser, struct error *err)
{
    bool ok = true, after_separator = false;
    while (ok && *parser->next && !parser->call->wants_help) {
        char *word = *parser->next++;
        if (after_separator || !looks_like_option(word))
            ok = add_operand(parser->call, word, after_separator, err);
        else if (strcmp(word, "--") == 0)
            after_separator = true;
        else if (strcmp(word, "-h") == 0 || strcmp(word, "--help") == 0)
            parser->call->wants_help = true;
        else
            ok = word[1] == '-' ? parse_long(parser, word + 2, err) : parse_letters(parser, word + 1, err);
    }
    return ok;
}

static bool fill_in_the_rest(struct invocation *call, struct error *err)
{
    for (size_t i = 0; i < arrlenu(call->states); i++) {
        struct option_state *state = &call->states[i];
        const struct command_option *option = state->option;
        const char *inherited = option->variable ? getenv(option->variable) : NULL;
        if (state->origin == ORIGIN_GIVEN)
            continue;
        if (inherited && *inherited) {
            if (!option_store_text(call, state, ORIGIN_VARIABLE, inherited, err))
                return error_wrap(err, "%s", option->variable);
        } else if (option->fallback && !option_store_text(call, state, ORIGIN_DEFAULT, option->fallback, err)) {
            return error_wrap(err, "the default of --%s", option->name);
        }
    }
    return true;
}

void options_begin(struct invocation *call, const struct command *command)
{
    *call = (struct invocation){.command = command, .settings = xcalloc(1, MAX(command->settings_size, 1))};
    for (const struct group_use *use = command->groups; use && use->group; use++) {
        for (const struct command_option *option = use->group->options; option->name; option++) {
            void *field = option->field.size ? (char *)call->settings + use->offset + option->field.offset : NULL;
            arrput(call->states, ((struct option_state){.option = option, .field = field}));
        }
    }
}

bool options_parse(struct invocation *call, const struct command *command, char *const *arguments, struct error *err)
{
    options_begin(call, command);
    call->arguments = arguments;
    bool ok = parse_arguments(&(struct parser){call, arguments}, err);
    call->operand_count = arrlenu(call->operands);
    arrput(call->operands, NULL);
    return ok && (call->wants_help || fill_in_the_rest(call, err));
}

void options_free(struct invocation *call)
{
    for (size_t i = 0; i < arrlenu(call->states); i++)
        if (call->states[i].option->kind == OPTION_LIST && call->states[i].field)
            arrfree(*(const char ***)call->states[i].field);
    arrfree(call->states);
    arrfree(call->operands);
    array_free_strings(call->texts);
    free(call->settings);
}
