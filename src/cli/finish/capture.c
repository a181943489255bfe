#include "cli/finish/capture.h"

#include "base/array.h"
#include "base/files.h"
#include "base/log.h"
#include "cli/options/option_values.h"
#include "launch/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>
#include <xxhash.h>

enum { DEVICE_DELAY_MS = 100 };

static bool overlay_group(struct invocation *call, const struct invocation *given, const struct option_group *group,
                          struct error *err)
{
    bool ok = true;
    for (const struct command_option *option = group->options; ok && option->name; option++) {
        const struct option_state *state = options_find(given, option->name);
        char **words = state->origin == ORIGIN_DEFAULT ? NULL : option_words(state);
        ok = !words || options_set(call, option->name, (const char *const *)words, arrlenu(words), err);
        array_free_strings(words);
    }
    return ok;
}

/* An empty file in the run's spool stands for each name that has been used, whoever used it. */
static bool claim_name(const struct capture *capture, const char *folder, const char *prefix)
{
    char *name = path_join(folder, prefix), *mark = xasprintf("used-%016" PRIx64, XXH3_64bits(name, strlen(name)));
    int fd = file_open_in(capture->source->kept, mark, O_WRONLY | O_CREAT | O_EXCL);
    bool is_new = fd >= 0 || errno != EEXIST;
    if (fd >= 0)
        close(fd);
    free(mark);
    free(name);
    return is_new;
}

/* Those of an earlier run in the same place stay too: a server that restarts must not erase why it had to. */
static char *next_snapshot_folder(const struct capture *capture, const char *parent)
{
    for (unsigned number = 1;; number++) {
        char *folder = xasprintf("%s/snapshot_%u", parent, number);
        if (access(folder, F_OK) != 0 && claim_name(capture, folder, ""))
            return folder;
        free(folder);
    }
}

/* As rocprofv3 does, adds _N to a prefix that is used again. */
static bool number_prefix(struct capture *capture, struct error *err)
{
    const struct trace_settings *settings = capture->call.settings;
    const char *prefix = settings->prefix ? settings->prefix : DEFAULT_OUTPUT_PREFIX;
    if (claim_name(capture, settings->folder, prefix))
        return true;
    for (unsigned number = 1;; number++) {
        char *numbered = xasprintf("%s_%u", prefix, number);
        if (claim_name(capture, settings->folder, numbered))
            return options_take_word(&capture->call, "output-file", numbered, err);
        free(numbered);
    }
}

/* A folder is relative to whoever named it. */
static bool choose_folder(struct capture *capture, enum capture_kind kind, const struct invocation *given,
                          struct error *err)
{
    const struct trace_settings *settings = capture->call.settings;
    bool is_given = given && ((const struct trace_settings *)given->settings)->folder;
    if (given && (is_given || !settings->folder)) {
        free(capture->run.start_folder);
        if (!(capture->run.start_folder = getcwd(NULL, 0)))
            return error_from_errno(err, "cannot find the working directory");
    }
    if (settings->folder && !*settings->folder)
        return error_set(err, "--output-directory is empty");
    char *folder = path_join(capture->run.start_folder, settings->folder ? settings->folder : ".");
    if (!settings->folder)
        *strrchr(folder, '/') = '\0';
    if (kind == CAPTURE_SNAPSHOT && !is_given) {
        char *parent = folder;
        folder = next_snapshot_folder(capture, parent);
        free(parent);
    }
    return options_take_word(&capture->call, "output-directory", folder, err);
}

/* The run's own -o may be a whole path, which would leave -d no say. */
static bool split_prefix(struct capture *capture, struct error *err)
{
    const char *prefix = capture->run.settings->prefix;
    return !prefix || prefix[0] != '/' ||
           (options_take_word(&capture->call, "output-directory", path_folder(prefix), err) &&
            options_set_word(&capture->call, "output-file", path_base_name(prefix), err));
}

static bool settle_options(struct capture *capture, enum capture_kind kind, const struct invocation *given,
                           struct error *err)
{
    struct invocation *call = &capture->call;
    struct trace_settings *settings = call->settings;
    if (!split_prefix(capture, err) ||
        (given && !(overlay_group(call, given, &trace_output_options, err) &&
                    overlay_group(call, given, &trace_statistics_options, err))) ||
        !choose_folder(capture, kind, given, err) || !number_prefix(capture, err))
        return false;
    if ((settings->store_environment == TRISTATE_TRUE) != capture->panel.control->store_environment)
        return error_set(err, "--store-environment is settled when the program is started");
    /* Tables that nobody asked for do not belong in a server's log. */
    if (!given && settings->summary == TRISTATE_UNSET && !options_set_word(call, "summary", "no", err))
        return false;
    traced_run_save_options(&capture->saved, call);
    return trace_settings_resolve(call, err);
}

bool capture_visit(struct capture *capture, const struct running_trace *source, struct error *err)
{
    *capture = (struct capture){.source = source, .copy = {.lock = -1}};
    if (!panel_open(&capture->panel, source->live, err))
        return false;
    panel_visit(&capture->panel);
    return true;
}

bool capture_prepare(struct capture *capture, enum capture_kind kind, const struct invocation *given, struct error *err)
{
    size_t size;
    char *saved = store_read_settings(&(struct store){.kept = capture->source->kept}, &size, err);
    bool ok = saved && traced_run_parse(&capture->run, &capture->call, saved, size, err) &&
              settle_options(capture, kind, given, err);
    free(saved);
    if (!ok)
        return false;
    free(capture->run.home);
    capture->run.home = NULL;
    capture->run.launch_time = time(NULL);
    if (!output_names_prepare(&capture->run, (char *const[]){"program", NULL}, err))
        return false;
    traced_run_save_facts(&capture->saved, &capture->run);
    return finisher_init(&capture->finisher, &capture->run, err);
}

static bool finish_copy(struct capture *capture, struct error *err)
{
    struct watch *watch = watch_open(&capture->copy);
    struct harvest harvest;
    bool ok = watch_harvest(watch, true, &harvest, err) && finisher_harvest(&harvest, &capture->finisher);
    harvest_free(&harvest);
    watch_close(watch);
    return ok;
}

bool capture_write(struct capture *capture, const struct excerpt *excerpt, struct error *err)
{
    struct store *copy = &capture->copy;
    if (!store_create_bare(copy, capture->run.home, err) ||
        !excerpt_copy(excerpt, &capture->panel, capture->source->kept, copy, err) ||
        !store_write_settings(copy, capture->saved.data, capture->saved.length, err)) {
        if (copy->kept)
            store_remove(copy);
        return false;
    }
    /* The run waits for its visitors before it ends. In a container, that is what keeps this process alive. */
    if (capture->source->launcher != 1)
        panel_close(&capture->panel);
    if (!finish_copy(capture, err)) {
        launch_suggest_recovery(copy->kept);
        return false;
    }
    store_remove(copy);
    return true;
}

void capture_close(struct capture *capture)
{
    store_close(&capture->copy);
    finisher_free(&capture->finisher);
    buffer_free(&capture->saved);
    traced_run_free(&capture->run);
    options_free(&capture->call);
    panel_close(&capture->panel);
}

void capture_on_request(const struct store *store, void *context)
{
    (void)context;
    struct running_trace source = {.kept = store->kept, .live = store->live};
    struct capture capture;
    struct error err = {0};
    bool ok = capture_visit(&capture, &source, &err) && capture_prepare(&capture, CAPTURE_SNAPSHOT, NULL, &err);
    /* The kernels of the spike are reported a little after it. */
    if (ok && capture.panel.control->domains & SPOOL_DOMAIN_BIT(SPOOL_KERNEL))
        usleep(DEVICE_DELAY_MS * 1000);
    if (!(ok && capture_write(&capture, &(struct excerpt){0}, &err)) && err.text[0])
        log_error("cannot take a snapshot: %s", err.text);
    capture_close(&capture);
}
