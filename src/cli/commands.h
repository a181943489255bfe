/* The commands, each in a file of its name. commands.c lists them. */
#pragma once

#include "cli/options/options.h"

/* What `weft` does when its first argument names no other command. */
extern const struct command trace_command;

extern const struct command convert_command;
extern const struct command summary_command;
extern const struct command analyze_command;
extern const struct command diff_command;
extern const struct command report_command;
extern const struct command query_command;
extern const struct command merge_command;
extern const struct command package_command;
extern const struct command recover_command;
extern const struct command snapshot_command;
extern const struct command status_command;
extern const struct command doctor_command;

/* All but the trace command; ends with NULL. */
extern const struct command *const subcommands[];

/* NULL if there is none. */
const struct command *subcommand_find(const char *name);

/* A name that weft answers to. */
struct personality {
    const char *name;
    const char *subcommand, *format; /* implied by the name */
    bool traces, has_subcommands;
};

/* By the last part of `program`. Any unknown name is weft. */
const struct personality *personality_find(const char *program);

/* The command that runs when no subcommand is named, or NULL. */
const struct command *personality_command(const struct personality *self);

/* The lines of --version. */
void version_put(struct buffer *out);

/* The same as one object, without whitespace. */
void version_put_json(struct buffer *out);
