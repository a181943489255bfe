#include "cli/finish/side_files.h"

#include "base/array.h"
#include "base/escape.h"
#include "cli/commands.h"
#include "cli/trace/periods.h"
#include "model/describe.h"

#include <inttypes.h>

static bool wants_period_log(const struct trace_settings *settings)
{
    return settings->logs_periods == TRISTATE_TRUE && settings->periods;
}

bool side_files_are_wanted(const struct trace_settings *settings)
{
    return settings->writes_config == TRISTATE_TRUE || wants_period_log(settings);
}

/* More members of `config`, under rocprofv3's names. */
static void put_tracing(struct buffer *out, const struct trace_settings *settings, const struct spool_control *control)
{
    static const char *const domain_keys[SPOOL_DOMAIN_COUNT] = {
        [SPOOL_MARKER] = "marker_api",
        [SPOOL_OPENMP] = "ompt",
        [SPOOL_HIP_RUNTIME] = "hip_runtime_api",
        [SPOOL_HIP_COMPILER] = "hip_compiler_api",
        [SPOOL_HIP_GRAPH] = "hip_graph",
        [SPOOL_HSA_CORE] = "hsa_core_api",
        [SPOOL_HSA_AMD] = "hsa_amd_ext_api",
        [SPOOL_HSA_IMAGE] = "hsa_image_ext_api",
        [SPOOL_HSA_FINALIZER] = "hsa_finalizer_ext_api",
        [SPOOL_RCCL] = "rccl_api",
        [SPOOL_MPI] = "mpi_api",
        [SPOOL_OPENCL] = "opencl_api",
        [SPOOL_CUDA] = "cuda_api",
        [SPOOL_KERNEL] = "kernel",
        [SPOOL_COPY] = "memory_copy",
        [SPOOL_ALLOCATION] = "memory_allocation",
        [SPOOL_SCRATCH] = "scratch_memory",
    };
    static const char *const truth[] = {"false", "true"};
    for (size_t domain = 0; domain < SPOOL_DOMAIN_COUNT; domain++)
        if (domain_keys[domain])
            buffer_printf(out, ",\"%s_trace\":%s", domain_keys[domain],
                          truth[settings->domains[domain] == TRISTATE_TRUE]);
    enum kernel_naming naming = trace_settings_naming(settings);
    buffer_printf(out, ",\"demangle\":%s,\"truncate\":%s,\"selected_regions\":%s,\"minimum_output_bytes\":%" PRIu64,
                  truth[naming != KERNEL_NAMES_MANGLED], truth[naming == KERNEL_NAMES_TRUNCATED],
                  truth[control->start_paused != 0], settings->least_bytes);
    buffer_put_text(out, ",\"collection_periods\":[");
    for (const struct spool_period *period = control->periods; period < control->periods + control->period_count;
         period++)
        buffer_printf(out, "%s{\"delay\":%" PRIu64 ",\"duration\":%" PRIu64 ",\"repeat\":%" PRIu64 "}",
                      period == control->periods ? "" : ",", period->delay_ns, period->duration_ns, period->repeat);
    buffer_put_char(out, ']');
}

static void put_config(struct buffer *out, const struct process_outputs *outputs, const struct process *process)
{
    const struct trace *trace = &outputs->trace;
    const struct string *config = trace_string(trace, process->config);
    buffer_printf(out,
                  "{\"rocprofiler-sdk-tool\":[{\"metadata\":{\"pid\":%" PRIu64 ",\"init_time\":%" PRIu64
                  ",\"fini_time\":%" PRIu64 ",\"config\":",
                  process->pid, process->start_ns, process->end_ns);
    buffer_put(out, config->text, config->length - 1);
    put_tracing(out, outputs->run->settings, spool_control(outputs->spool));
    buffer_put_text(out, "},\"command\":[");
    for (size_t i = 0; i < arrlenu(process->arguments); i++) {
        buffer_put_text(out, i ? "," : "");
        describe_string(out, trace, process->arguments[i]);
    }
    buffer_put_text(out, "],\"build_spec\":");
    version_put_json(out);
    buffer_printf(out, ",\"environment\":%s}}]}", trace_text(trace, process->environment));
}

/* `json` has no whitespace outside its strings. */
static void put_indented(struct buffer *out, const char *json)
{
    int depth = 0;
    bool in_string = false;
    for (const char *at = json; *at; at++) {
        bool opens = !in_string && strchr("{[", *at), closes = !in_string && strchr("}]", *at);
        depth += opens - closes;
        if (closes && !strchr("{[", at[-1]))
            buffer_printf(out, "\n%*s", 4 * depth, "");
        buffer_put_char(out, *at);
        if ((opens && !strchr("}]", at[1])) || (!in_string && *at == ','))
            buffer_printf(out, "\n%*s", 4 * depth, "");
        else if (!in_string && *at == ':')
            buffer_put_char(out, ' ');
        else if (*at == '\\')
            buffer_put_char(out, *++at);
        else if (*at == '"')
            in_string = !in_string;
    }
    buffer_put_char(out, '\n');
}

static bool write_config(const struct process_outputs *outputs, const struct destination *destination,
                         struct error *err)
{
    struct buffer file, json = {0};
    if (!destination_create(destination, "config.json", &file, err))
        return false;
    put_config(&json, outputs, trace_process(&outputs->trace, 0));
    put_indented(&file, buffer_text(&json));
    buffer_free(&json);
    return buffer_close(&file, err);
}

static bool write_period_log(const struct process_outputs *outputs, const struct destination *destination,
                             struct error *err)
{
    struct buffer file;
    if (!destination_create(destination, "collection_periods.log", &file, err))
        return false;
    periods_put_log(&file, spool_control(outputs->spool), outputs->spooled->header.attached.boot_ns,
                    trace_process(&outputs->trace, 0)->end_ns);
    return buffer_close(&file, err);
}

bool side_files_write(const struct process_outputs *outputs, struct error *err)
{
    const struct trace_settings *settings = outputs->run->settings;
    if (!side_files_are_wanted(settings))
        return true;
    struct destination *destination = destination_open(outputs->name->folder, outputs->name->prefix, err);
    bool ok = destination && (settings->writes_config != TRISTATE_TRUE || write_config(outputs, destination, err)) &&
              (!wants_period_log(settings) || write_period_log(outputs, destination, err)) &&
              destination_publish(destination, err);
    destination_close(destination);
    return ok;
}
