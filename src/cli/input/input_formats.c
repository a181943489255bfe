#include "cli/input/input_formats.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/source.h"
#include "formats/csv/reader.h"
#include "formats/json/reader.h"
#include "formats/kineto/reader.h"
#include "formats/nsys/reader.h"
#include "formats/otf2/reader.h"
#include "formats/rocpd/rocpd.h"
#include "formats/rpd/reader.h"

/* PREFIX_ of PREFIX_results.db, PREFIX_results.json.gz and so on. */
static char *name_run_of_results(const char *path)
{
    static const char *const endings[] = {"results.db", "results.json", "results.otf2"};
    char *name = source_plain_name(path);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (path_ends_with(name, endings[i])) {
            name[strlen(name) - strlen(endings[i])] = '\0';
            break;
        }
    }
    return name;
}

const struct input_format input_formats[] = {
    /* rocpd takes any SQLite file that these two leave. */
    {"Nsight Systems SQLite", NULL, nsys_recognise, nsys_list, nsys_read, .loose_ending = ".sqlite",
     .may_be_packed = true},
    {"rpd", ".rpd", rpd_recognise, rpd_list, rpd_read, .may_be_packed = true},
    {"rocpd", ".db", rocpd_recognise, rocpd_list, rocpd_read, .may_be_packed = true, .open_ahead = rocpd_open_ahead,
     .close_ahead = rocpd_close_ahead, .name_run = name_run_of_results},
    {"rocprofv3 JSON", "results.json", json_recognise, json_list, json_read, .loose_ending = ".json",
     .may_be_packed = true, .name_run = name_run_of_results, .recognise_companion = json_recognise_config},
    {"rocprofv3 CSV", "_trace.csv", csv_recognise, .loose_ending = ".csv", .may_be_packed = true,
     .name_run = csv_name_run, .recognise_companion = csv_recognise_companion, .list_parts = csv_list,
     .run_parts = csv_read},
    {"Kineto JSON", "trace.json", kineto_recognise, kineto_list, kineto_read, .loose_ending = ".json",
     .may_be_packed = true, .find_rank = kineto_find_rank},
    {"OTF2", ".otf2", otf2_recognise, otf2_list, otf2_read, .name_run = name_run_of_results},
    {0},
};
