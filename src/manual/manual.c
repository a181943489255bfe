/* usage: weft-manual FOLDER DATE SECTIONS. Writes a man page for each command; weft.1 also gets the file SECTIONS. */
#include "base/array.h"
#include "base/files.h"
#include "base/log.h"
#include "cli/commands.h"

enum { LONGEST_SECTIONS = 1 << 20 };

struct manual {
    const char *folder, *date;
    char *sections;
};

/* groff would print these as typographer's marks, which a shell does not take. */
static void put_text(struct buffer *out, const char *text)
{
    static const char *const escapes[UINT8_MAX + 1] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['`'] = "\\(ga",
        ['"'] = "\\(dq", ['^'] = "\\(ha", ['~'] = "\\(ti",
    };
    if (*text == '.')
        buffer_put_text(out, "\\&");
    for (; *text; text++)
        if (escapes[(uint8_t)*text])
            buffer_put_text(out, escapes[(uint8_t)*text]);
        else
            buffer_put_char(out, *text);
}

static void put_between(struct buffer *out, const char *before, const char *text, const char *after)
{
    buffer_put_text(out, before);
    put_text(out, text);
    buffer_put_text(out, after);
}

/* Its indented lines are examples. */
static void put_description(struct buffer *out, const char *description)
{
    char *lines = xstrdup(description), *rest;
    bool in_examples = false;
    buffer_put_text(out, ".SH DESCRIPTION\n");
    for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        if (in_examples != (*line == ' '))
            buffer_put_text(out, in_examples ? ".EE\n.PP\n" : ".PP\n.EX\n");
        in_examples = *line == ' ';
        put_between(out, "", line, "\n");
    }
    buffer_put_text(out, in_examples ? ".EE\n" : "");
    free(lines);
}

static void put_option(struct buffer *out, const struct command *command, const struct command_option *option)
{
    buffer_put_text(out, ".TP\n");
    if (option->letter)
        buffer_printf(out, "\\fB\\-%c\\fR, ", option->letter);
    put_between(out, "\\fB\\-\\-", option->name, "\\fR");
    if (option->alias)
        put_between(out, ", \\fB\\-\\-", option->alias, "\\fR");
    struct buffer text = {0};
    option_put_argument(&text, option);
    put_between(out, "\\fI", buffer_text(&text), "\\fR\n");
    text.length = 0;
    option_put_explanation(&text, command, option);
    put_between(out, "", buffer_text(&text), "\n");
    buffer_free(&text);
}

static void put_options(struct buffer *out, const struct command *command)
{
    struct buffer variables = {0};
    const char *title = "";
    buffer_put_text(out, ".SH OPTIONS\n");
    put_option(out, command, &(struct command_option){"help", 'h', OPTION_FLAG, .help = "describe the options"});
    if (command == &trace_command)
        put_option(out, command,
                   &(struct command_option){"version", 'v', OPTION_FLAG, .help = "say which weft this is"});
    for (const struct group_use *use = command->groups; use && use->group; use++) {
        for (const struct command_option *option = use->group->options; option->name; option++) {
            if (!option_is_shown(option))
                continue;
            if (strcmp(title, use->group->title) != 0)
                put_between(out, ".SS ", title = use->group->title, "\n");
            put_option(out, command, option);
            if (option->variable) {
                put_between(&variables, ".TP\n.B ", option->variable, "\n");
                put_between(&variables, "\\-\\-", option->name, "\n");
            }
        }
    }
    if (variables.length)
        buffer_printf(
            out,
            ".SH ENVIRONMENT\nAs with AMD's tools, these stand in for options that the command line leaves out.\n%s",
            buffer_text(&variables));
    buffer_free(&variables);
}

static void put_subcommands(struct buffer *out)
{
    buffer_put_text(out, ".SH COMMANDS\n");
    for (const struct command *const *command = subcommands; *command; command++) {
        put_between(out, ".TP\n.BR weft\\-", (*command)->name, " (1)\n");
        put_between(out, "", (*command)->summary, "\n");
    }
}

static void put_page(struct buffer *out, const struct manual *manual, const struct command *command, const char *name)
{
    bool is_main = command == &trace_command;
    buffer_printf(out, ".TH %s 1 %s \"weft " WEFT_VERSION "\" \"weft manual\"\n", name, manual->date);
    buffer_put_text(out, ".nr HY 0\n.nh\n.ds AD l\n.ad l\n"); /* no hyphens, and a ragged right edge */
    put_between(out, ".SH NAME\n", name, " \\- ");
    put_between(out, "", command->summary, "\n");
    buffer_printf(out, ".SH SYNOPSIS\n.B weft%s%s\n", is_main ? "" : " ", is_main ? "" : command->name);
    put_between(out, "", command->usage, is_main ? "\n.br\n.B weft\nCOMMAND [options] ...\n" : "\n");
    if (command->description)
        put_description(out, command->description);
    if (is_main)
        put_subcommands(out);
    put_options(out, command);
    buffer_put_text(out, is_main ? manual->sections : ".SH SEE ALSO\n.BR weft (1)\n");
}

static bool write_page(const struct manual *manual, const struct command *command, struct error *err)
{
    char *name = command == &trace_command ? xstrdup("weft") : xasprintf("weft-%s", command->name);
    char *path = xasprintf("%s/%s.1", manual->folder, name);
    struct buffer out = {0};
    bool ok = buffer_open(&out, path, err);
    if (ok)
        put_page(&out, manual, command, name);
    free(name);
    free(path);
    return ok && buffer_close(&out, err);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return EXIT_USAGE;
    struct error err = {0};
    struct manual manual = {argv[1], argv[2], file_read_all(argv[3], LONGEST_SECTIONS, NULL)};
    bool ok = (manual.sections || error_from_errno(&err, "%s", argv[3])) && folder_create(manual.folder, &err);
    for (const struct command *const *command = subcommands; ok && *command; command++)
        ok = write_page(&manual, *command, &err);
    ok = ok && write_page(&manual, &trace_command, &err);
    if (!ok)
        log_error("%s", err.text);
    free(manual.sections);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
