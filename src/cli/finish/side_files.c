#include "cli/finish/side_files.h"

#include "cli/finish/config.h"
#include "cli/trace/periods.h"

static bool wants_period_log(const struct trace_settings *settings)
{
    return settings->logs_periods == TRISTATE_TRUE && settings->periods;
}

bool side_files_are_wanted(const struct trace_settings *settings)
{
    return settings->writes_config == TRISTATE_TRUE || wants_period_log(settings);
}

static bool write_config(const struct process_outputs *outputs, const struct destination *destination,
                         struct error *err)
{
    struct buffer file;
    if (!destination_create(destination, "config.json", &file, err))
        return false;
    config_put_file(&file, outputs);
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
