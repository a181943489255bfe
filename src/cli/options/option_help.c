/* The text of --help. */
#include "base/terminal.h"
#include "cli/options/option_values.h"

enum { HELP_COLUMN = 32 };

bool option_is_shown(const struct command_option *option)
{
    return !option->refusal && !(option->traits & (OPTION_HIDDEN | OPTION_BY_NAME_ONLY));
}

void option_put_argument(struct buffer *out, const struct command_option *option)
{
    static const char *const by_kind[] = {
        [OPTION_BOOL] = "[BOOL]", [OPTION_TEXT] = "TEXT",    [OPTION_NUMBER] = "N",  [OPTION_SIZE] = "SIZE",
        [OPTION_CHOICE] = "WORD", [OPTION_CHOICES] = "WORD", [OPTION_LIST] = "WORD",
    };
    const char *argument = option->argument ? option->argument : by_kind[option->kind];
    if (argument)
        buffer_printf(out, " %s%s", argument, option_is_list(option) && !strstr(argument, "...") ? "..." : "");
}

void option_put_explanation(struct buffer *out, const struct command *command, const struct command_option *option)
{
    buffer_put_text(out, option->help ? option->help : "");
    if (option->choices) {
        buffer_put_text(out, ": ");
        option_put_choices(out, option, ", ");
    }
    const char *usual = option->fallback ? option->fallback : option->implied;
    if (usual && !command->borrows_defaults)
        buffer_printf(out, " (default: %s)", usual);
}

static void put_option(struct buffer *out, const struct command *command, const struct command_option *option,
                       size_t width)
{
    size_t line_start = out->length;
    if (option->letter)
        buffer_printf(out, "  -%c, --%s", option->letter, option->name);
    else
        buffer_printf(out, "      --%s", option->name);
    if (option->alias)
        buffer_printf(out, ", --%s", option->alias);
    option_put_argument(out, option);
    size_t column = out->length - line_start;
    if (column + 2 > HELP_COLUMN) {
        buffer_put_char(out, '\n');
        column = 0;
    }
    buffer_printf(out, "%*s", (int)(HELP_COLUMN - column), "");
    struct buffer text = {0};
    option_put_explanation(&text, command, option);
    text_put_wrapped(out, buffer_text(&text), HELP_COLUMN, width);
    buffer_free(&text);
}

void options_put_help(struct buffer *out, const struct command *command, const char *called_as, size_t width)
{
    buffer_printf(out, "usage: %s %s\n", called_as, command->usage);
    if (command->description)
        buffer_printf(out, "\n%s\n", command->description);
    const char *title = "";
    for (const struct group_use *use = command->groups; use && use->group; use++) {
        for (const struct command_option *option = use->group->options; option->name; option++) {
            if (!option_is_shown(option))
                continue;
            if (strcmp(title, use->group->title) != 0) {
                title = use->group->title;
                buffer_printf(out, "\n%s:\n", title);
            }
            put_option(out, command, option, width);
        }
    }
}
