/*
 * The option parser. A command is a list of groups of options, and each group fills in one struct, so commands can
 * share groups. The same tables drive parsing, defaults, environment variables, help, man pages and
 * completion.
 *
 *     static const struct option_group output_group = {"Output", (const struct command_option[]){
 *         {"output-file", 'o', OPTION_TEXT, OPTION_FIELD(struct output, prefix), .argument = "PREFIX",
 *          .fallback = "out", .variable = "ROCPD_OUTPUT_NAME", .help = "start of each file's name"},
 *         {0}}};
 */
#pragma once

#include "base/buffer.h"

#include <stdlib.h>

enum { EXIT_USAGE = 2 };

enum tristate { TRISTATE_UNSET, TRISTATE_TRUE, TRISTATE_FALSE };

/* Each comment starts with the type of the field. Text belongs to the invocation. Choices match in any case. */
enum option_kind {
    OPTION_FLAG,    /* bool; takes no value on the command line */
    OPTION_BOOL,    /* enum tristate; bare, or with a word such as yes or off */
    OPTION_TEXT,    /* const char * */
    OPTION_NUMBER,  /* uint64_t */
    OPTION_SIZE,    /* uint64_t; bytes, or a number with K, M, G or T */
    OPTION_CHOICE,  /* an enum or int: the index of the choice */
    OPTION_CHOICES, /* unsigned: a list of choices, as bit 1 << index for each */
    OPTION_LIST,    /* const char **: an array (base/array.h) of the words up to the next option */
};

enum option_trait {
    OPTION_HIDDEN = 1,             /* left out of help */
    OPTION_ACCUMULATES = 2,        /* lists: a repeat adds to the list, and does not replace it */
    OPTION_JOINS_WORDS = 4,        /* lists: the words of each occurrence make one item, joined by spaces */
    OPTION_MAY_BE_EMPTY = 8,       /* lists: may be given with no word; options_given() tells */
    OPTION_BY_NAME_ONLY = 16,      /* not for the command line: only options_set() and the variable reach it */
    OPTION_UNBUILT = 32,           /* asking for it hands the command over (hand_over.h) */
    OPTION_VARIABLE_IS_GIVEN = 64, /* a job file may no more contradict the variable than the command line */
    OPTION_ONE_SEPARATOR = 128,    /* lists: `separators` is one string, not a set of characters */
};

/* Where in its group's struct an option is stored. One without a field is checked, and has no effect. */
struct option_field {
    size_t offset, size;
};

/* Follows the name, letter and kind in an initializer, and lets it leave out the members that it does not need. */
#define OPTION_FIELD(type, member) .field = {offsetof(type, member), sizeof(__typeof__(((type *)0)->member))}

/* A choice of rocprofv3's or rocpd's that weft lacks, and what to use instead. */
struct refused_choice {
    const char *word, *reason;
};

struct command_option {
    const char *name; /* without the dashes */
    char letter;      /* or 0 */
    enum option_kind kind;
    struct option_field field;
    unsigned traits;
    const char *alias;          /* another long name */
    const char *argument;       /* what help calls the value; by default a word for the kind */
    const char *const *choices; /* ends with NULL; "pftrace|perfetto" gives one choice two spellings */
    const char *suggestions;    /* for completion, where `choices` are not all that it takes: words between spaces */
    const char *fallback;       /* the default, as text */
    const char *implied;        /* for help: a default that the command works out itself */
    const char *variable;       /* supplies the value if the command line does not */
    const char *separators;     /* lists: what splits `variable` and `fallback`; by default blanks and , ; : */
    const char *refusal;        /* why it is not supported and what to use instead; only a false BOOL is accepted */
    const char *help;
    bool (*check)(const char *word, struct error *err); /* refuses a word as soon as it is given; may be NULL */
    const struct refused_choice *refused_choices;       /* ends with {0} */
};

struct option_group {
    const char *title;                    /* a group with the title of the one before continues it */
    const struct command_option *options; /* ends with {0} */
};

/* A group, and where its struct lies in the command's settings. */
struct group_use {
    const struct option_group *group;
    size_t offset;
};

enum operand_kind {
    OPERANDS_NONE,
    OPERANDS_FILES,   /* anywhere among the options; a list ends before a word that looks like a path */
    OPERANDS_PROGRAM, /* all that follows the first -- */
};

struct invocation;

struct command {
    const char *name;
    const char *usage;              /* what follows the name: "[options] INPUT..." */
    const char *summary;            /* one line, for the list of commands */
    const char *description;        /* printed as it is under the usage line; may be NULL */
    const struct group_use *groups; /* ends with {0}; may be NULL */
    size_t settings_size;
    enum operand_kind operands;
    bool borrows_defaults; /* from elsewhere, as the description says; so help shows none */
    /* Returns the exit status. main() prints `err` if it was set. */
    int (*run)(struct invocation *call, struct error *err);
};

enum option_origin { ORIGIN_DEFAULT, ORIGIN_VARIABLE, ORIGIN_GIVEN };

struct option_state {
    const struct command_option *option;
    void *field; /* NULL if it has none */
    enum option_origin origin;
    bool is_off; /* a BOOL that was set to false */
};

/* A command with its parsed arguments. */
struct invocation {
    const struct command *command;
    void *settings;              /* zeroed, then filled in */
    char *const *arguments;      /* as given to options_parse() */
    char **operands;             /* ends with NULL */
    size_t operand_count;        /* not counting the NULL */
    bool wants_help;             /* -h or --help; the rest of the arguments was not read */
    struct option_state *states; /* array: every option, in the order of the tables */
    char **texts;
};

/* `arguments` follow the command's name and end with NULL. Any failure is a usage error.
 * Call options_free() in either case. */
bool options_parse(struct invocation *call, const struct command *command, char *const *arguments, struct error *err);

/* As options_parse(), but with no arguments, variables or defaults: all is left to options_set(). */
void options_begin(struct invocation *call, const struct command *command);

void options_free(struct invocation *call);

/* Names are long names or aliases without the dashes; _ may stand for -. NULL if there is no such option. */
struct option_state *options_find(const struct invocation *call, const char *name);

/* Whether the command line or options_set() gave it, as opposed to a variable or the default. */
bool options_given(const struct invocation *call, const char *name);

/* Gives an option as the command line would: one word, or any number for a list. A FLAG takes a BOOL's words. */
bool options_set(struct invocation *call, const char *name, const char *const *words, size_t count, struct error *err);

static inline bool options_set_word(struct invocation *call, const char *name, const char *word, struct error *err)
{
    return options_set(call, name, &word, 1, err);
}

/* The same, and frees the word. */
bool options_take_word(struct invocation *call, const char *name, char *word, struct error *err);

/* The option that a word such as --format, -f or -rf ends with; NULL if there is none, or a value is attached. */
const struct command_option *options_spelled(const struct invocation *call, const char *word);

/* The option that a word after these arguments could be a value of, and how many values it has so far; or NULL. */
const struct command_option *options_awaiting(struct invocation *call, char *const *arguments, size_t count,
                                              size_t *value_count);

/* y yes t true on 1, or n no f false off 0, in any case; TRISTATE_UNSET for any other word. */
enum tristate tristate_from_word(const char *word);

/* Usage, description and options, wrapped to `width` columns. `out` is in memory. `called_as` is "weft convert". */
void options_put_help(struct buffer *out, const struct command *command, const char *called_as, size_t width);

/* The parts of help that the man pages and completion share. */
bool option_is_shown(const struct command_option *option);
void option_put_argument(struct buffer *out, const struct command_option *option); /* after a space, if it has one */
void option_put_explanation(struct buffer *out, const struct command *command, const struct command_option *option);
