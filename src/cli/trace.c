/* weft [options] -- program */
#include "base/array.h"
#include "base/escape.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/finish/capture.h"
#include "cli/finish/finish.h"
#include "cli/options/placeholders.h"
#include "cli/trace/attach.h"
#include "cli/trace/counters.h"
#include "cli/trace/hand_over.h"
#include "cli/trace/passes.h"
#include "launch/abandoned.h"
#include "launch/launch.h"
#include "launch/openmp_runtime.h"
#include "launch/untraced.h"

#include <inttypes.h>
#include <unistd.h>

/* A pass that has been checked, and is ready to run. */
struct prepared {
    const struct invocation *call;
    struct buffer saved;
    struct spool_control control;
    struct traced_run run;
    struct finisher finisher;
    struct counter_plan counters;
};

static bool shows(const struct trace_settings *settings, enum trace_log_level subject)
{
    return settings->log_level == (int)subject || settings->log_level == LOG_INFO || settings->log_level == LOG_TRACE;
}

static void show_options(const struct buffer *saved)
{
    for (const char *option = saved->data; *option; option += strlen(option) + 1)
        log_notice("option %s", option);
}

static void warn_of_idle_options(const struct trace_settings *settings, const struct spool_control *control)
{
    if (control->domains == SPOOL_DOMAIN_BIT(SPOOL_PROCESS))
        log_warning("every trace option is off, so nothing will be recorded");
    if (control->standby && settings->attachable == TRISTATE_TRUE)
        log_notice("on standby, as ROCP_TOOL_ATTACH asks; to record, run: weft --attach %d", getpid());
    if (settings->statistics == TRISTATE_TRUE && !(settings->formats & (1U << FORMAT_CSV | 1U << FORMAT_JSON)))
        log_warning("--stats goes into CSV and JSON files; add -f csv or -f json, or print a table with --summary");
}

/* Only one rank looks, or each of thousands would try the spools of all the others. */
static void mention_abandoned_spools(const struct traced_run *run)
{
    size_t count = run->job.rank > 0 ? 0 : store_count_abandoned(run->home);
    if (!count)
        return;
    char *word = escape_shell(run->home);
    log_warning("%zu earlier %s not written out; to get the files, run: weft recover %s", count,
                count == 1 ? "recording here was" : "recordings here were", word);
    free(word);
}

/* The dynamic loader would only complain, once in every process, and go on without the library. */
static bool check_preload(const struct trace_settings *settings, struct error *err)
{
    for (size_t i = 0; i < arrlenu(settings->preload); i++)
        if (strchr(settings->preload[i], '/') && access(settings->preload[i], R_OK) != 0)
            return error_from_errno(err, "--preload: %s", settings->preload[i]);
    return true;
}

static bool locate_run(struct traced_run *run, char *const *arguments, struct error *err)
{
    run->launch_time = time(NULL);
    run->start_folder = getcwd(NULL, 0);
    return run->start_folder ? output_names_prepare(run, arguments, err)
                             : error_from_errno(err, "cannot find the working directory");
}

static int launch_program(struct prepared *pass, bool more_follow, struct error *err)
{
    const struct invocation *call = pass->call;
    const struct trace_settings *settings = call->settings;
    struct finisher *finisher = &pass->finisher;
    char *local_parent = settings->spool_parent ? placeholders_expand_here(settings->spool_parent, err) : NULL;
    if (settings->spool_parent && !local_parent)
        return EXIT_USAGE;
    char *libomp = NULL;
    if (settings->openmp_runtime == OPENMP_RUNTIME_LLVM && !(libomp = openmp_runtime_choose(call->operands[0], err))) {
        free(local_parent);
        return EXIT_FAILURE;
    }
    warn_of_idle_options(settings, &pass->control);
    if (pass->counters.warning.text[0])
        log_warning("%s", pass->counters.warning.text);
    mention_abandoned_spools(finisher->run);

    struct launch launch = {
        .arguments = call->operands,
        .preload = settings->preload,
        .libomp = libomp,
        .adds_kokkos_tool = settings->kokkos == TRISTATE_TRUE,
        .variables = (const char **)pass->counters.variables,
        .counts = pass->counters.variables != NULL,
        .more_follow = more_follow,
        .shows_variables = shows(settings, TRACE_LOG_ENV),
        .needs_stdout = finisher->summary && trace_settings_summary_stream(settings) == STDOUT_FILENO,
        .store = {finisher->run->home, local_parent, pass->saved.data, pass->saved.length, &pass->control},
        .finish = finisher_harvest,
        .snapshot = capture_on_request,
        .context = finisher,
    };
    int status = launch_run(&launch, err);
    free(libomp);
    free(local_parent);
    return status;
}

static void set_log_level(const struct trace_settings *settings)
{
    log_set_level(settings->log_level > LOG_TRACE ? LOG_WARNING : (enum log_level)settings->log_level);
}

static bool check_ranks(const struct traced_run *run, struct error *err)
{
    bool applies = run->settings->rank_lists && run->job.rank != NO_RANK;
    int64_t beyond = applies ? trace_settings_next_rank(run->settings, (int64_t)run->job.size) : NO_RANK;
    return beyond == NO_RANK || error_set(err, "--profile-mpi-ranks: a job of %" PRIu64 " ranks has no rank %" PRId64,
                                          run->job.size, beyond);
}

static bool is_traced(const struct traced_run *run)
{
    return trace_settings_want_rank(run->settings, run->job.rank);
}

/* Returns EXIT_SUCCESS, or the status of the refusal. */
static int prepare(struct prepared *pass, struct invocation *call, struct error *err)
{
    const struct trace_settings *settings = call->settings;
    *pass = (struct prepared){.call = call, .run = {.settings = settings}};
    set_log_level(settings);
    traced_run_save_options(&pass->saved, call);
    if (shows(settings, TRACE_LOG_CONFIG))
        show_options(&pass->saved);
    if (!trace_settings_resolve(call, err))
        return EXIT_USAGE;
    pass->run.job = job_rank_of(environ, settings->rank_variables);
    if (!trace_settings_fill_control(settings, &pass->control, err) ||
        !output_names_list_variables(settings, &pass->control, err) || !check_ranks(&pass->run, err) ||
        !finisher_init(&pass->finisher, &pass->run, err) || !check_preload(settings, err))
        return EXIT_USAGE;
    if (settings->echoes == TRISTATE_TRUE || settings->attach_pid)
        return EXIT_SUCCESS;
    if (!call->operand_count) {
        error_set(err, "no program to trace; give it after --");
        return EXIT_USAGE;
    }
    if (!is_traced(&pass->run))
        return EXIT_SUCCESS;
    if (!counter_plan_make(&pass->counters, settings, err))
        return EXIT_USAGE;
    if (!locate_run(&pass->run, call->operands, err))
        return EXIT_FAILURE;
    traced_run_save_facts(&pass->saved, &pass->run);
    return EXIT_SUCCESS;
}

/* As Python shows a list of strings, which is what rocprofv3 prints. */
static int echo(char *const *program, struct error *err)
{
    struct buffer out = {0};
    buffer_attach(&out, STDOUT_FILENO, "standard output");
    buffer_put_text(&out, "command: [");
    for (char *const *word = program; *word; word++) {
        char quote = strchr(*word, '\'') && !strchr(*word, '"') ? '"' : '\'';
        buffer_printf(&out, word == program ? "%c" : ", %c", quote);
        for (const char *at = *word;; at++) {
            size_t plain = strcspn(at, (char[]){quote, '\\', '\0'});
            escape_terminal(&out, at, plain);
            if (!*(at += plain))
                break;
            buffer_printf(&out, "\\%c", *at);
        }
        buffer_put_char(&out, quote);
    }
    buffer_put_text(&out, "]\n");
    return buffer_close(&out, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run_pass(struct prepared *pass, bool more_follow, struct error *err)
{
    const struct trace_settings *settings = pass->call->settings;
    char *const *program = pass->call->operands;
    set_log_level(settings);
    if (settings->echoes == TRISTATE_TRUE)
        return echo(program, err);
    if (settings->attach_pid)
        return attach_run(pass->call, pass->control.domains, err);
    if (is_traced(&pass->run))
        return launch_program(pass, more_follow, err);
    return untraced_run(
        &(struct launch){.arguments = program, .preload = settings->preload, .more_follow = more_follow}, err);
}

/* Every pass is checked before the first one runs. */
static int run_passes(struct pass *passes, struct error *err)
{
    size_t count = arrlenu(passes);
    struct prepared *prepared = xcalloc(count, sizeof *prepared);
    int status = EXIT_SUCCESS;
    for (size_t i = 0; !status && i < count; i++) {
        status = prepare(&prepared[i], &passes[i].call, err);
        if (status && passes[i].job_line && passes[i].call.operand_count)
            error_wrap(err, "%s: the job on line %zu", prepared[i].run.settings->job_file, passes[i].job_line);
    }
    for (size_t i = 0; !status && i < count; i++) {
        status = run_pass(&prepared[i], i + 1 < count, err);
        if (status && count > 1 && !err->text[0]) {
            error_set(err, "pass %zu of %zu ended with status %d", i + 1, count, status);
            status = EXIT_FAILURE;
        }
    }
    for (size_t i = 0; i < count; i++) {
        finisher_free(&prepared[i].finisher);
        counter_plan_free(&prepared[i].counters);
        traced_run_free(&prepared[i].run);
        buffer_free(&prepared[i].saved);
    }
    free(prepared);
    return status;
}

/* Returns if weft can do all that is asked, or, with an error, if nobody can. */
static bool keep_or_hand_over(const struct pass *passes, struct error *err)
{
    for (size_t i = 0; i < arrlenu(passes); i++) {
        const struct trace_settings *settings = passes[i].call.settings;
        char *reason = hand_over_reason(&passes[i].call);
        if (!reason)
            continue;
        bool only_echoes = settings->echoes == TRISTATE_TRUE;
        set_log_level(settings);
        if (only_echoes)
            log_warning("%s is not built into weft yet, so the command would go to AMD's rocprofv3", reason);
        else
            hand_over(&passes[i].call, reason, settings->rocm_root, err);
        free(reason);
        return only_echoes;
    }
    return true;
}

/* -L needs no program. */
static int list_and_run(struct pass *passes, struct error *err)
{
    const struct trace_settings *settings = passes->call.settings;
    bool lists = settings->lists_counters == TRISTATE_TRUE && settings->echoes != TRISTATE_TRUE;
    if (lists && !counters_list(settings, err))
        return EXIT_FAILURE;
    return lists && !passes->call.operand_count ? EXIT_SUCCESS : run_passes(passes, err);
}

static int run_trace(struct invocation *call, struct error *err)
{
    struct pass *passes;
    bool is_ours = passes_plan(&passes, call, err) && keep_or_hand_over(passes, err);
    int status = is_ours ? list_and_run(passes, err) : EXIT_FAILURE;
    passes_free(passes);
    return status;
}

const struct command trace_command = {
    .name = "trace",
    .usage = "[options] -- PROGRAM [ARGUMENT...]",
    .summary = "run a program and record what it does",
    .description = "Runs a program, and records what it and its child processes do. With no trace option, records\n"
                   "what --runtime-trace does, less OpenMP's most frequent events, and prints a summary. For example:\n"
                   "  weft -- ./app\n"
                   "  weft --marker-trace --kernel-trace -f pftrace -o out -- ./app\n"
                   "  mpirun -n 4 weft --sys-trace -d run -o out -- ./app",
    .groups = trace_option_groups,
    .settings_size = sizeof(struct trace_settings),
    .operands = OPERANDS_PROGRAM,
    .run = run_trace,
};
