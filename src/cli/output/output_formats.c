#include "cli/output/output_formats.h"

#include "formats/csv/writer.h"
#include "formats/json/writer.h"
#include "formats/otf2/writer.h"
#include "formats/pftrace/writer.h"
#include "formats/rocpd/rocpd.h"

const char *const output_format_names[OUTPUT_FORMAT_COUNT + 1] = {
    [FORMAT_CSV] = "csv",   [FORMAT_JSON] = "json",   [FORMAT_PFTRACE] = "pftrace|perfetto",
    [FORMAT_OTF2] = "otf2", [FORMAT_ROCPD] = "rocpd",
};

const struct output_writer output_writers[OUTPUT_FORMAT_COUNT] = {
    [FORMAT_CSV] = {csv_open_writer, "agent_info.csv", csv_supersede},
    [FORMAT_JSON] = {json_open_writer, "results.json", NULL},
    [FORMAT_PFTRACE] = {pftrace_open_writer, "results.pftrace", pftrace_supersede},
    [FORMAT_OTF2] = {otf2_open_writer, "results.otf2", otf2_supersede},
    [FORMAT_ROCPD] = {rocpd_open_writer, "results.db", NULL},
};

void output_formats_supersede(unsigned formats, struct destination *destination, const struct write_options *options)
{
    for (unsigned format = 0; format < OUTPUT_FORMAT_COUNT; format++)
        if (formats & 1U << format && output_writers[format].supersede)
            output_writers[format].supersede(destination, options);
}

const char *const agent_index_names[] = {
    [AGENT_INDEX_RELATIVE] = "relative",
    [AGENT_INDEX_ABSOLUTE] = "absolute",
    [AGENT_INDEX_TYPE_RELATIVE] = "type-relative",
    NULL,
};

const struct refused_choice table_formats_refused[] = {
    {"pdf", "write html, and print that to PDF from a browser"},
    {"dashboard", "write html instead"},
    {"clipboard", "pipe the console output to xclip, wl-copy or pbcopy"},
    {0},
};

const struct refused_choice perfetto_backends_refused[] = {
    {"system", "leave the option out, and weft writes the file itself"},
    {0},
};

const struct option_group perfetto_buffer_options = {
    "Perfetto",
    (const struct command_option[]){
        {.name = "perfetto-buffer-size", .kind = OPTION_NUMBER, .traits = OPTION_HIDDEN},
        {.name = "perfetto-shmem-size-hint", .kind = OPTION_NUMBER, .traits = OPTION_HIDDEN},
        {.name = "perfetto-buffer-fill-policy",
         .kind = OPTION_CHOICE,
         .traits = OPTION_HIDDEN,
         .choices = (const char *const[]){"discard", "ring_buffer", NULL}},
        {0},
    },
};
