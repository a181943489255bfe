/* Trace files of any format, through the commands that read them. The seeds decide which reader is at work. */
#include "base/array.h"
#include "harness.h"

#include <ctype.h>
#include <sys/stat.h>

#define FROM_TO INPUT_FOLDER " -d " OUTPUT_FOLDER

static const struct {
    unsigned percent;
    const struct command *command;
    const char *words;
    bool may_blame_options;
} recipes[] = {
    {25, &summary_command, INPUT_FOLDER " --domain-summary --summary-by-rank", false},
    {3, &summary_command, FROM_TO " --truncate-kernels --kernel-rename -f html", false},
    {15, &analyze_command, INPUT_FOLDER, false},
    {5, &analyze_command, INPUT_FOLDER " --threshold 0 -f json", false},
    {12, &convert_command, FROM_TO " -f csv", false},
    {12, &convert_command, FROM_TO " -f json", false},
    {12, &convert_command, FROM_TO " -f pftrace --annotate-args --annotate-pmc", false},
    {2, &convert_command, FROM_TO " -f pftrace --group-by-queue --split-size 4K --kernel-rename", false},
    {3, &convert_command, FROM_TO " -f otf2", false},
    {2, &convert_command, FROM_TO " -f rocpd", false},
    {4, &report_command, FROM_TO, false},
    {2, &diff_command, INPUT_FOLDER " " INPUT_FOLDER " --all --allow-incomplete", true},
    {3, &convert_command, FROM_TO " -f csv --ranks 0-3 --start 20% --end 80% --inclusive false", true},
};

/* The files of an OTF2 archive's locations are named by numbers, and lie in a folder of their own. */
static void write_part(const struct part *part)
{
    if (!strchr(part->name, '.') || strcasestr(part->name, ".y")) /* an index could name any file of the machine */
        return;
    bool is_of_location = isdigit((unsigned char)part->name[0]);
    if (is_of_location)
        mkdir(INPUT_FOLDER "/a", 0700);
    harness_write(is_of_location ? INPUT_FOLDER "/a" : INPUT_FOLDER, part->name, part->content);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct part *parts = harness_begin(data, size);
    for_each_in (part, parts)
        write_part(part);
    arrfree(parts);
    for (size_t i = 0; i < COUNT_OF(recipes); i++)
        if (harness_draws(recipes[i].percent))
            harness_run(recipes[i].command, recipes[i].words, recipes[i].may_blame_options ? NULL : INPUT_FOLDER);
    return 0;
}
