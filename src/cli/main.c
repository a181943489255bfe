/* Chooses the command, by the first argument or by the name that weft was called by, and runs it. */
#include "base/files.h"
#include "base/log.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/completion/completion.h"
#include "cli/options/spelling.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

static int print(struct buffer *text, struct error *err)
{
    bool ok = file_write_all(STDOUT_FILENO, text->data, text->length) || error_from_errno(err, "standard output");
    buffer_free(text);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

static size_t help_width(void)
{
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col >= 60 ? MIN(size.ws_col, 120) : 100;
}

/* `command` is NULL if there is none but the subcommands. */
static int print_help(const struct personality *self, const struct command *command, struct error *err)
{
    struct buffer text = {0};
    bool is_subcommand = self->has_subcommands && command && command != &trace_command;
    char *called_as = is_subcommand ? xasprintf("%s %s", self->name, command->name) : xstrdup(self->name);
    if (command)
        options_put_help(&text, command, called_as, help_width());
    else
        buffer_printf(&text, "usage: %s COMMAND [options] INPUT...\n", self->name);
    if (self->has_subcommands && !is_subcommand) {
        buffer_printf(&text, "\nCommands (`%s COMMAND --help` describes each):\n", self->name);
        for (const struct command *const *listed = subcommands; *listed; listed++)
            buffer_printf(&text, "  %-10s%s\n", (*listed)->name, (*listed)->summary);
    }
    free(called_as);
    return print(&text, err);
}

static bool imply_format(const struct personality *self, struct invocation *call, struct error *err)
{
    if (options_given(call, "output-format"))
        return error_set(err, "%s writes %s and takes no -f; rocpd convert does", self->name, self->format);
    return options_set_word(call, "output-format", self->format, err);
}

static int run(const struct personality *self, const struct command *command, char **arguments, struct error *err)
{
    struct invocation call;
    int status = EXIT_USAGE;
    if (options_parse(&call, command, arguments, err) && (!self->format || imply_format(self, &call, err)))
        status = call.wants_help ? print_help(self, command, err) : command->run(&call, err);
    options_free(&call);
    return status;
}

static bool is_option(const char *word, const char *letter, const char *name)
{
    return word && (strcmp(word, letter) == 0 || strcmp(word, name) == 0);
}

static int reject_subcommand(const struct personality *self, const char *word, struct error *err)
{
    struct spelling search = {.word = word};
    for (const struct command *const *command = subcommands; *command; command++)
        spelling_offer(&search, (*command)->name);
    if (search.best)
        error_set(err, "unknown command '%s'; did you mean %s?", word, search.best);
    else if (self->traces)
        error_set(err, "unknown command '%s'; to trace a program, put -- before it", word);
    else
        error_set(err, "unknown command '%s'; --help lists the commands", word);
    return EXIT_USAGE;
}

static int dispatch(const struct personality *self, char **arguments, struct error *err)
{
    const struct command *implied = personality_command(self);
    const char *first = arguments[0];
    if (is_option(first, "-v", "--version")) {
        struct buffer text = {0};
        version_put(&text);
        return print(&text, err);
    }
    if (first && strcmp(first, "--complete") == 0 && arguments[1]) {
        struct buffer text = {0};
        completion_put(&text, self, arguments + 1);
        return print(&text, err);
    }
    if (!first || is_option(first, "-h", "--help"))
        return print_help(self, implied, err);
    if (implied && (!self->has_subcommands || first[0] == '-'))
        return run(self, implied, arguments, err);
    bool asks_help = strcmp(first, "help") == 0;
    const char *name = arguments[asks_help];
    const struct command *named = name ? subcommand_find(name) : implied;
    if (name && !named)
        return reject_subcommand(self, name, err);
    return asks_help ? print_help(self, named, err) : run(self, named, arguments + 1, err);
}

static void do_nothing(int number)
{
    (void)number;
}

/* Makes a write past `ulimit -f` an error like any other. A traced program would inherit SIG_IGN, but not a handler. */
static void survive_file_size_limit(void)
{
    if (signal(SIGXFSZ, do_nothing) == SIG_IGN)
        signal(SIGXFSZ, SIG_IGN);
}

int main(int argc, char **argv)
{
    survive_file_size_limit();
    struct error err = {0};
    int status = argc > 0 ? dispatch(personality_find(argv[0]), argv + 1, &err) : EXIT_USAGE;
    if (status != EXIT_SUCCESS && err.text[0])
        log_error("%s", err.text);
    return status;
}
