#include "cli/completion/completion.h"

#include "base/array.h"
#include "cli/options/option_values.h"
#include "launch/census.h"

#include <strings.h>

struct completion {
    const struct personality *self;
    char *const *words; /* those before the one being typed */
    size_t count;
    const char *typed;
    const char *addition; /* the answer's first line */
    struct buffer offers;
};

static void offer(struct completion *completion, const char *start, const char *rest, const char *description)
{
    char *word = xasprintf("%s%s", start, rest);
    if (strncmp(word, completion->typed, strlen(completion->typed)) == 0)
        buffer_printf(&completion->offers, description ? "%s\t%s\n" : "%s\n", word, description);
    free(word);
}

/* Of the words between spaces, those that are not among the last `given` on the line. */
static void offer_words(struct completion *completion, const char *words, size_t given)
{
    char *list = xstrdup(words), *rest;
    for (char *word = strtok_r(list, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        bool is_new = true;
        for (size_t i = completion->count - given; i < completion->count; i++)
            is_new &= strcasecmp(completion->words[i], word) != 0;
        if (is_new && strncasecmp(word, completion->typed, strlen(completion->typed)) == 0)
            buffer_printf(&completion->offers, "%s\n", word);
    }
    free(list);
}

static void offer_running_traces(struct completion *completion)
{
    struct running_trace *runs = census_take();
    for_each_in (run, runs) {
        char *pid = xasprintf("%d", (int)run->launcher);
        offer(completion, pid, "", NULL);
        free(pid);
    }
    census_free(runs);
}

/* What help calls a value says what it is. */
static void offer_by_placeholder(struct completion *completion, const char *placeholder)
{
    if (strstr(placeholder, "PID"))
        offer_running_traces(completion);
    else if (strstr(placeholder, "DIR") || strstr(placeholder, "FOLDER"))
        completion->addition = "folders";
    else if (strstr(placeholder, "FILE") || strstr(placeholder, "INPUT") || strstr(placeholder, "LIBRARY") ||
             strstr(placeholder, "BASE"))
        completion->addition = "files";
}

static void offer_values(struct completion *completion, const struct command_option *option, size_t given)
{
    struct buffer text = {0};
    option_put_argument(&text, option);
    if (strstr(buffer_text(&text), "BOOL"))
        offer_words(completion, "true false", 0);
    offer_by_placeholder(completion, buffer_text(&text));
    text.length = 0;
    if (option->choices)
        option_put_choices(&text, option, " ");
    offer_words(completion, option->suggestions ? option->suggestions : buffer_text(&text), given);
    buffer_free(&text);
}

static void offer_attached_values(struct completion *completion, const struct invocation *call)
{
    char *name = xstrndup(completion->typed, strcspn(completion->typed, "="));
    const struct command_option *option = options_spelled(call, name);
    completion->typed += strlen(name) + 1;
    if (option)
        offer_values(completion, option, 0);
    free(name);
}

static void offer_options(struct completion *completion, const struct invocation *call)
{
    for_each_in (state, call->states) {
        const struct command_option *option = state->option;
        if (!option_is_shown(option) || (completion->self->format && strcmp(option->name, "output-format") == 0))
            continue;
        offer(completion, "--", option->name, option->help);
        if (option->alias)
            offer(completion, "--", option->alias, option->help);
        if (option->letter && strlen(completion->typed) == 2)
            offer(completion, "-", (char[]){option->letter, 0}, option->help);
    }
    offer(completion, "--help", "", "describe the options");
    if (call->command->operands == OPERANDS_PROGRAM)
        offer(completion, "--", "", "the program to trace follows");
}

static void offer_values_or_operands(struct completion *completion, struct invocation *call)
{
    size_t given;
    const struct command_option *option = options_awaiting(call, completion->words, completion->count, &given);
    if (option && (option->kind != OPTION_BOOL || *completion->typed))
        offer_values(completion, option, given);
    if (option && option->kind != OPTION_BOOL && !given)
        return;
    if (call->command->operands == OPERANDS_FILES)
        offer_by_placeholder(completion, call->command->usage);
    else if (!completion->offers.length && strcmp(completion->addition, "nothing") == 0)
        offer_options(completion, call);
}

static bool is_past_options(const struct completion *completion)
{
    for (size_t i = 0; i < completion->count; i++)
        if (strcmp(completion->words[i], "--") == 0)
            return true;
    return false;
}

static void complete_command(struct completion *completion, const struct command *command)
{
    struct invocation call;
    options_begin(&call, command);
    if (is_past_options(completion) && command->operands == OPERANDS_PROGRAM)
        completion->addition = "program";
    else if (is_past_options(completion))
        offer_by_placeholder(completion, command->usage);
    else if (*completion->typed == '-' && strchr(completion->typed, '='))
        offer_attached_values(completion, &call);
    else if (*completion->typed == '-')
        offer_options(completion, &call);
    else
        offer_values_or_operands(completion, &call);
    options_free(&call);
}

static void complete_line(struct completion *completion)
{
    const struct personality *self = completion->self;
    const struct command *command = personality_command(self);
    const char *first = completion->words[0];
    if (!completion->count && *first == '-')
        offer(completion, "--version", "", "say which weft this is");
    if (self->has_subcommands && *first != '-') {
        if (completion->count == (strcmp(first, "help") == 0))
            for (const struct command *const *listed = subcommands; *listed; listed++)
                offer(completion, (*listed)->name, "", (*listed)->summary);
        if (!completion->count)
            return;
        command = subcommand_find(first);
    }
    if (command)
        complete_command(completion, command);
    else if (!completion->count)
        offer(completion, "--help", "", "list the commands");
}

void completion_put(struct buffer *out, const struct personality *self, char *const *words)
{
    struct completion completion = {.self = self, .words = words, .addition = "nothing"};
    while (words[completion.count + 1])
        completion.count++;
    completion.typed = words[completion.count];
    complete_line(&completion);
    buffer_printf(out, "%s\n%s", completion.addition, buffer_text(&completion.offers));
    buffer_free(&completion.offers);
}
