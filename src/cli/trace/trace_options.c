/* The options of `weft [options] -- program`. */
#include "cli/finish/output_names.h"
#include "cli/options/rank_list.h"
#include "cli/trace/counters.h"
#include "cli/trace/live_options.h"
#include "cli/trace/periods.h"
#include "cli/trace/trace_settings.h"
#include "report/regex.h"
#include "report/run_summary.h"
#include "spool/openmp.h"

#define SETTING(member) OPTION_FIELD(struct trace_settings, member)
#define SWITCH(member) OPTION_BOOL, SETTING(member)

static bool check_openmp_category(const char *word, struct error *err)
{
    if (strchr(word, ','))
        return error_set(err, "separate the categories in '%s' with spaces, not commas", word);
    return strcasecmp(word, "all") == 0 || openmp_category_operations(word) ||
           error_set(err, "'%s' is not one of: all " OPENMP_CATEGORY_NAMES, word);
}

static bool check_openmp_word(const char *word, struct error *err)
{
    return tristate_from_word(word) != TRISTATE_UNSET || check_openmp_category(word, err);
}

static bool check_variable_name(const char *word, struct error *err)
{
    return (*word && !strpbrk(word, "=*$ ")) || error_set(err, "'%s' is not the name of a variable", word);
}

static const struct command_option recording[] = {
    {"runtime-trace", 'r', SWITCH(runtime),
     .help = "ranges, MPI, OpenMP, OpenCL, HIP runtime, CUDA and RCCL calls, kernels, copies and allocations"},
    {"sys-trace", 's', SWITCH(system), .help = "all that, and HIP compiler and HSA calls"},
    {"marker-trace", 0, SWITCH(domains[SPOOL_MARKER]), .variable = "ROCPROF_MARKER_API_TRACE",
     .help = "ROCTx and NVTX ranges and marks"},
    {"ompt-trace", 0, OPTION_LIST, SETTING(openmp_words), .traits = OPTION_MAY_BE_EMPTY, .argument = "CATEGORY",
     .suggestions = "all " OPENMP_CATEGORY_NAMES, .check = check_openmp_word, .variable = "ROCPROF_OMPT_TRACE",
     .help = "OpenMP events: all, or some of " OPENMP_CATEGORY_NAMES},
    {"kernel-trace", 0, SWITCH(domains[SPOOL_KERNEL]), .variable = "ROCPROF_KERNEL_TRACE",
     .help = "kernels, timed on the device"},
    {"memory-copy-trace", 0, SWITCH(domains[SPOOL_COPY]), .variable = "ROCPROF_MEMORY_COPY_TRACE",
     .help = "copies, timed on the device"},
    {"memory-allocation-trace", 0, SWITCH(domains[SPOOL_ALLOCATION]), .variable = "ROCPROF_MEMORY_ALLOCATION_TRACE",
     .help = "the runtime's allocations and frees"},
    {"scratch-memory-trace", 0, SWITCH(domains[SPOOL_SCRATCH]), .variable = "ROCPROF_SCRATCH_MEMORY_TRACE",
     .help = "scratch memory allocations"},
    {"hip-trace", 0, SWITCH(hip), .help = "HIP runtime and compiler calls"},
    {"hip-runtime-trace", 0, SWITCH(domains[SPOOL_HIP_RUNTIME]), .variable = "ROCPROF_HIP_RUNTIME_API_TRACE",
     .help = "hip* calls and graph launches"},
    {"hip-compiler-trace", 0, SWITCH(domains[SPOOL_HIP_COMPILER]), .variable = "ROCPROF_HIP_COMPILER_API_TRACE",
     .help = "__hip* calls"},
    {"hip-graph-trace", 0, SWITCH(domains[SPOOL_HIP_GRAPH]), .variable = "ROCPROF_HIP_GRAPH_TRACE",
     .help = "a record for each graph launch"},
    {"hsa-trace", 0, SWITCH(hsa), .help = "the next four"},
    {"hsa-core-trace", 0, SWITCH(domains[SPOOL_HSA_CORE]), .variable = "ROCPROF_HSA_CORE_API_TRACE",
     .help = "core hsa_* calls"},
    {"hsa-amd-trace", 0, SWITCH(domains[SPOOL_HSA_AMD]), .variable = "ROCPROF_HSA_AMD_EXT_API_TRACE",
     .help = "hsa_amd_* calls"},
    {"hsa-image-trace", 0, SWITCH(domains[SPOOL_HSA_IMAGE]), .variable = "ROCPROF_HSA_IMAGE_EXT_API_TRACE",
     .help = "calls of the image extension"},
    {"hsa-finalizer-trace", 0, SWITCH(domains[SPOOL_HSA_FINALIZER]), .variable = "ROCPROF_HSA_FINALIZER_EXT_API_TRACE",
     .help = "calls of the finalizer extension"},
    {"cuda-trace", 0, SWITCH(domains[SPOOL_CUDA]),
     .help = "CUDA runtime and driver calls, even mere queries, and graph launches"},
    {"mpi-trace", 0, SWITCH(domains[SPOOL_MPI]), .help = "MPI calls, with their messages and collectives"},
    {"rccl-trace", 0, SWITCH(domains[SPOOL_RCCL]), .alias = "nccl-trace", .variable = "ROCPROF_RCCL_API_TRACE",
     .help = "RCCL and NCCL calls"},
    {"opencl-trace", 0, SWITCH(domains[SPOOL_OPENCL]), .help = "OpenCL calls"},
    {"kokkos-trace", 0, SWITCH(kokkos), .help = "Kokkos regions and kernels as ranges, whose names GPU kernels take"},
    {0},
};

static const struct command_option counting[] = {
    {"pmc", 0, OPTION_LIST, SETTING(counter_groups), .argument = "COUNTER",
     .traits = OPTION_ACCUMULATES | OPTION_JOINS_WORDS, .variable = "ROCPROF_COUNTERS", .separators = " ,\t",
     .help = "count these for each kernel; the program runs once for each --pmc"},
    {"list-avail", 'L', SWITCH(lists_counters), .help = "list each GPU's counters"},
    {"extra-counters", 'E', OPTION_TEXT, SETTING(counter_file), .argument = "FILE",
     .help = "more counters, defined in rocprofiler-sdk's YAML"},
    {"kernel-include-regex", 0, OPTION_TEXT, SETTING(included_kernels), .argument = "REGEX", .check = regex_check,
     .variable = "ROCPROF_KERNEL_FILTER_INCLUDE_REGEX", .help = "count only for kernels with this in their names"},
    {"kernel-exclude-regex", 0, OPTION_TEXT, SETTING(excluded_kernels), .argument = "REGEX", .check = regex_check,
     .variable = "ROCPROF_KERNEL_FILTER_EXCLUDE_REGEX", .help = "and not for those with this"},
    {"kernel-iteration-range", 0, OPTION_LIST, SETTING(counted_launches), .argument = "RANGE",
     .check = counters_check_launches, .variable = "ROCPROF_KERNEL_FILTER_RANGE",
     .help = "count only for these launches of each kernel, such as 1 3-5"},
    {"rocm-root", 0, OPTION_TEXT, SETTING(rocm_root), .argument = "DIR",
     .help = "the ROCm whose rocprofiler-sdk to use"},
    {0},
};

static const struct command_option timing[] = {
    {"selected-regions", 0, SWITCH(selected_regions), .variable = "ROCPROF_SELECTED_REGIONS",
     .help = "record only between roctxProfilerResume and roctxProfilerPause"},
    {"selected-regions-ref-count", 0, SWITCH(count_regions), .variable = "ROCPROF_SELECTED_REGIONS_REF_COUNT",
     .help = "likewise, and such pairs may nest"},
    {"collection-period", 'P', OPTION_LIST, SETTING(periods), .argument = "DELAY:DURATION:REPEAT",
     .check = periods_check_word, .variable = "ROCPROF_COLLECTION_PERIOD", .separators = " ,;",
     .help = "wait, then record, REPEAT times (0: until the end); then the next"},
    {"collection-period-unit", 0, OPTION_CHOICE, SETTING(period_unit), .choices = period_unit_names, .fallback = "sec",
     .help = "the unit of those times"},
    {"profile-mpi-ranks", 0, OPTION_LIST, SETTING(rank_lists), .traits = OPTION_VARIABLE_IS_GIVEN, .argument = "RANKS",
     .check = rank_list_check, .variable = "ROCPROF_MPI_RANKS", .separators = "",
     .help = "trace only these ranks, such as 0-3,8; the others just run"},
    {"mpi-world-rank-variable", 0, OPTION_TEXT, SETTING(rank_variables.rank), .argument = "NAME",
     .check = check_variable_name, .variable = "ROCPROF_MPI_RANK_VAR",
     .help = "the variable that holds the rank, if weft does not know it"},
    {"mpi-world-size-variable", 0, OPTION_TEXT, SETTING(rank_variables.size), .argument = "NAME",
     .check = check_variable_name, .variable = "ROCPROF_MPI_SIZE_VAR",
     .help = "the one that holds the number of ranks"},
    {0},
};

static const struct command_option output[] = {
    {"output-directory", 'd', OPTION_TEXT, SETTING(folder), .argument = "DIR", .traits = OPTION_VARIABLE_IS_GIVEN,
     .variable = "ROCPROF_OUTPUT_PATH", .help = "where the files go", .implied = "the working directory"},
    {"output-file", 'o', OPTION_TEXT, SETTING(prefix), .argument = "PREFIX", .traits = OPTION_VARIABLE_IS_GIVEN,
     .variable = "ROCPROF_OUTPUT_FILE_NAME", .help = "start of each file's name", .implied = DEFAULT_OUTPUT_PREFIX},
    {"output-format", 'f', OPTION_CHOICES, SETTING(formats), .argument = "FORMAT", .choices = output_format_names,
     .fallback = "rocpd", .help = "the formats to write"},
    {"agent-index", 'A', OPTION_CHOICE, SETTING(agent_index), .choices = agent_index_names, .fallback = "relative",
     .variable = "ROCPROF_AGENT_INDEX", .help = "how CPUs and GPUs are numbered"},
    {"mangled-kernels", 'M', SWITCH(mangled_kernels), .help = "show kernels by their raw symbols"},
    {"truncate-kernels", 'T', SWITCH(truncate_kernels), .variable = "ROCPROF_TRUNCATE_KERNELS",
     .help = "show kernels by their bare function names"},
    {"kernel-rename", 0, SWITCH(kernel_rename), .variable = "ROCPROF_KERNEL_RENAME",
     .help = "name a kernel after the range that it was launched in"},
    {"group-by-queue", 0, SWITCH(group_by_queue), .variable = "ROCPROF_GROUP_BY_QUEUE",
     .help = "Perfetto: a GPU track for each hardware queue, not for each stream"},
    {"output-config", 0, SWITCH(writes_config), .variable = "ROCPROF_OUTPUT_CONFIG_FILE",
     .help = "also write the settings, to PREFIX_config.json"},
    {"minimum-output-data", 0, OPTION_NUMBER, SETTING(least_kilobytes), .argument = "KB",
     .help = "write no trace of a process whose records take less"},
    {"store-environment", 0, SWITCH(store_environment),
     .help = "keep every environment variable and argument in the trace, secrets too"},
    {0},
};

static const struct command_option statistics[] = {
    {"summary", 'S', SWITCH(summary), .variable = "ROCPROF_STATS_SUMMARY", .help = "print one table over all domains"},
    {"summary-per-domain", 'D', SWITCH(summary_per_domain), .variable = "ROCPROF_STATS_SUMMARY_PER_DOMAIN",
     .help = "print a table for each domain"},
    {"summary-groups", 0, OPTION_LIST, SETTING(summary_groups), .argument = "REGEX", .traits = OPTION_ONE_SEPARATOR,
     .separators = "##@@##", .check = run_summary_check_group, .variable = "ROCPROF_STATS_SUMMARY_GROUPS",
     .help = "print a table for each expression, over the domains that it matches"},
    {"summary-output-file", 0, OPTION_TEXT, SETTING(summary_file), .argument = "NAME", .fallback = "stderr",
     .suggestions = "stdout stderr", .variable = "ROCPROF_STATS_SUMMARY_OUTPUT",
     .help = "where the tables go: stdout, stderr, or PREFIX_NAME.txt"},
    {"summary-units", 'u', OPTION_CHOICE, SETTING(summary_unit), .choices = time_unit_names,
     .variable = "ROCPROF_STATS_SUMMARY_UNITS", .help = "the tables' unit of time"},
    {"stats", 0, SWITCH(statistics), .variable = "ROCPROF_STATS",
     .help = "with -f csv, write *_stats.csv; with -f json, fill in the summary"},
    {0},
};

static const struct command_option running[] = {
    {"input", 'i', OPTION_TEXT, SETTING(job_file), .argument = "FILE",
     .help = "take options from a job file (YAML or JSON), and run once for each job"},
    {"echo", 0, SWITCH(echoes), .help = "check the options, print the command and run nothing"},
    {"preload", 0, OPTION_LIST, SETTING(preload), .traits = OPTION_MAY_BE_EMPTY, .argument = "LIBRARY",
     .variable = "ROCPROF_PRELOAD", .separators = ":", .help = "libraries to load into the program before weft's own"},
    {"openmp-runtime", 0, OPTION_CHOICE, SETTING(openmp_runtime), .fallback = "native",
     .choices = (const char *const[]){"native", "llvm", NULL},
     .help = "llvm runs a program that GCC built on libomp, which can be traced"},
    {"log-level", 0, OPTION_CHOICE, SETTING(log_level), .fallback = "warning",
     .choices = (const char *const[]){"fatal", "error", "warning", "info", "trace", "env", "config", NULL},
     .variable = "ROCPROF_LOG_LEVEL", .help = "how much weft says"},
    {0},
};

/* What only a job file or a variable can say. */
static const struct command_option by_name[] = {
#define BY_NAME(name, kind, member, variable_name) \
    name, 0, kind, SETTING(member), .traits = OPTION_BY_NAME_ONLY, .variable = variable_name
    {BY_NAME("pmc-groups", OPTION_LIST, rotated_groups, "ROCPROF_COUNTER_GROUPS"), .separators = "\n"},
    {BY_NAME("pmc-group-interval", OPTION_NUMBER, group_interval, "ROCPROF_COUNTER_GROUPS_INTERVAL")},
    {BY_NAME("counter-collection", OPTION_BOOL, collects_counters, "ROCPROF_COUNTER_COLLECTION")},
    {BY_NAME("tmpdir", OPTION_TEXT, spool_parent, "ROCPROF_TMPDIR")},
    {BY_NAME("ompt-trace-operations", OPTION_LIST, openmp_categories, "ROCPROF_OMPT_TRACE_OPERATIONS"),
     .check = check_openmp_category},
    {BY_NAME("added-formats", OPTION_CHOICES, inherited_formats, "ROCPROF_OUTPUT_FORMAT"),
     .choices = output_format_names},
    {BY_NAME("demangle-kernels", OPTION_BOOL, demangled_kernels, "ROCPROF_DEMANGLE_KERNELS")},
    {BY_NAME("minimum-output-bytes", OPTION_NUMBER, least_bytes, "ROCPROF_MINIMUM_OUTPUT_BYTES")},
    {BY_NAME("collection-period-testing", OPTION_BOOL, logs_periods, "ROCPROF_COLLECTION_PERIOD_TESTING")},
    {0},
};

const struct option_group trace_output_options = {"Output", output};
const struct option_group trace_statistics_options = {"Statistics", statistics};

const struct group_use trace_option_groups[] = {
    {&(const struct option_group){"What to record", recording}, 0},
    {&(const struct option_group){"When to record", timing}, 0},
    {&(const struct option_group){"Hardware counters, on AMD GPUs", counting}, 0},
    {&live_options, 0},
    {&trace_output_options, 0},
    {&trace_statistics_options, 0},
    {&(const struct option_group){"Running", running}, 0},
    {&(const struct option_group){"Running", by_name}, 0},
    {&perfetto_buffer_options, 0},
    {&trace_idle_options, 0},
    {&trace_unbuilt_options, 0},
    {0},
};
