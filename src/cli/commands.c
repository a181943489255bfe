#include "cli/commands.h"

#include "base/files.h"
#include "base/memory.h"

const struct command *const subcommands[] = {
    &convert_command,
    &summary_command,
    &analyze_command,
    &diff_command,
    &report_command,
    &query_command,
    &merge_command,
    &package_command,
    &snapshot_command,
    &status_command,
    &recover_command,
    &doctor_command,
    NULL,
};

static const struct personality personalities[] = {
    {"weft", .traces = true, .has_subcommands = true},
    {"rocprofv3", .traces = true},
    {"rocpd", .has_subcommands = true},
    {"rocpd2csv", .subcommand = "convert", .format = "csv"},
    {"rocpd2otf2", .subcommand = "convert", .format = "otf2"},
    {"rocpd2pftrace", .subcommand = "convert", .format = "pftrace"},
    {"rocpd2summary", .subcommand = "summary"},
};

const struct personality *personality_find(const char *program)
{
    for (size_t i = 0; i < COUNT_OF(personalities); i++)
        if (strcmp(personalities[i].name, path_base_name(program)) == 0)
            return &personalities[i];
    return &personalities[0];
}

const struct command *subcommand_find(const char *name)
{
    for (const struct command *const *command = subcommands; *command; command++)
        if (strcmp((*command)->name, name) == 0)
            return *command;
    return NULL;
}

const struct command *personality_command(const struct personality *self)
{
    if (self->subcommand)
        return subcommand_find(self->subcommand);
    return self->traces ? &trace_command : NULL;
}
