#include "cli/finish/config.h"

#include "base/array.h"
#include "base/escape.h"
#include "cli/commands.h"
#include "cli/trace/domain_settings.h"
#include "model/describe.h"

#include <inttypes.h>

static void put_text(struct buffer *out, const char *key, const char *text)
{
    buffer_printf(out, "\"%s\":", key);
    escape_json(out, text, strlen(text));
    buffer_put_char(out, ',');
}

static void put_truth(struct buffer *out, const char *key, bool truth)
{
    buffer_printf(out, "\"%s\":%s,", key, truth ? "true" : "false");
}

/* Replaces the comma after the last item, if there was one. */
static void close_with(struct buffer *out, const char *closer)
{
    out->length -= out->data[out->length - 1] == ',';
    buffer_put_text(out, closer);
}

void config_put(struct buffer *out, const struct process_outputs *outputs)
{
    const struct trace_settings *settings = outputs->run->settings;
    const char *folder = outputs->name->folder;
    const char *spool_parent = settings->spool_parent ? settings->spool_parent : outputs->run->home;
    buffer_put_char(out, '{');
    put_text(out, "output_path", folder);
    put_text(out, "output_file", outputs->name->prefix);
    put_text(out, "tmp_directory", spool_parent);
    put_text(out, "raw_output_path", settings->folder ? settings->folder : folder);
    put_text(out, "raw_output_file", settings->prefix ? settings->prefix : DEFAULT_OUTPUT_PREFIX);
    put_text(out, "raw_tmp_directory", spool_parent);
    /* rocprofv3's buffers, at its defaults: weft has none to size. */
    buffer_put_text(out, "\"perfetto_shmem_size_hint\":64,\"perfetto_buffer_size\":1048576,");
    put_text(out, "perfetto_buffer_fill_policy", "discard");
    put_text(out, "perfetto_backend", "inprocess");
    put_truth(out, "summary", settings->summary == TRISTATE_TRUE);
    put_truth(out, "summary_per_domain", settings->summary_per_domain == TRISTATE_TRUE);
    buffer_put_text(out, "\"summary_groups\":[");
    for (size_t i = 0; i < arrlenu(settings->summary_groups); i++) {
        escape_json(out, settings->summary_groups[i], strlen(settings->summary_groups[i]));
        buffer_put_char(out, ',');
    }
    close_with(out, "],");
    put_text(out, "summary_unit", time_unit_names[MIN(settings->summary_unit, UNIT_NSEC)]);
    put_text(out, "summary_file", settings->summary_file);
    put_truth(out, "csv_output", settings->formats & 1U << FORMAT_CSV);
    put_truth(out, "json_output", settings->formats & 1U << FORMAT_JSON);
    put_truth(out, "pftrace_output", settings->formats & 1U << FORMAT_PFTRACE);
    put_truth(out, "otf2_output", settings->formats & 1U << FORMAT_OTF2);
    put_truth(out, "summary_output", trace_settings_want_tables(settings));
    put_truth(out, "rocpd_output", settings->formats & 1U << FORMAT_ROCPD);
    put_truth(out, "kernel_rename", settings->kernel_rename == TRISTATE_TRUE);
    put_truth(out, "group_by_queue", settings->group_by_queue == TRISTATE_TRUE);
    close_with(out, "}");
}

/* More members of `config`, under rocprofv3's names. */
static void put_tracing(struct buffer *out, const struct trace_settings *settings, const struct spool_control *control)
{
    static const char *const truth[] = {"false", "true"};
    for (size_t domain = 0; domain < SPOOL_DOMAIN_COUNT; domain++)
        if (domain_settings[domain].config_key)
            buffer_printf(out, ",\"%s_trace\":%s", domain_settings[domain].config_key,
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

static void put_document(struct buffer *out, const struct process_outputs *outputs, const struct process *process)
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

void config_put_file(struct buffer *file, const struct process_outputs *outputs)
{
    struct buffer json = {0};
    put_document(&json, outputs, trace_process(&outputs->trace, 0));
    put_indented(file, buffer_text(&json));
    buffer_free(&json);
}
