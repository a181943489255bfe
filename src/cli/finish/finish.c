#include "cli/finish/finish.h"

#include "base/array.h"
#include "base/escape.h"
#include "base/files.h"
#include "base/log.h"
#include "base/parallel.h"
#include "base/processors.h"
#include "cli/finish/process_outputs.h"
#include "cli/finish/publishing.h"
#include "cli/finish/side_files.h"
#include "model/shortfalls.h"
#include "spool/program.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>

struct task {
    const struct spooled_process *spooled;
    struct output_name name;
    bool has_content, published;
};

/* The threads that work on one harvest, and what they share. */
struct crew {
    struct finisher *finisher;
    const struct harvest *harvest;
    const struct spool *spool;
    struct task *tasks; /* array, oldest process first */
    int64_t run_start_ns;
    bool keeps_all; /* nothing can be written, so nothing may be discarded */
    atomic_size_t discarded;

    pthread_mutex_t lock;    /* for the rest */
    struct trace complaints; /* a stand-in for each process that has losses or notices */
    struct tally tally;
    size_t failures, too_small;
    struct error first_failure;
    bool added_database;
};

bool finisher_init(struct finisher *finisher, const struct traced_run *run, struct error *err)
{
    *finisher = (struct finisher){.run = run};
    if (!trace_settings_want_tables(run->settings))
        return true;
    struct run_summary_options options = trace_settings_summary(run->settings);
    finisher->summary = run_summary_open(&options, err);
    return finisher->summary;
}

void finisher_free(struct finisher *finisher)
{
    run_summary_close(finisher->summary);
    output_name_free(&finisher->summary_name);
}

static bool is_ripe(const struct harvest *harvest, const struct spooled_process *process)
{
    for (size_t i = 0; i < arrlenu(process->paths); i++)
        if (!harvest_is_ripe(harvest, process->paths[i]))
            return false;
    return true;
}

/* Ranks that were started under this weft, and not each under its own, record even if they are not listed. */
static bool has_content(const struct crew *crew, const struct spooled_process *process)
{
    const struct trace_settings *settings = crew->finisher->run->settings;
    return !process->empty && !spool_control(crew->spool)->standby &&
           trace_settings_want_rank(settings, job_rank_of(process->environment, settings->rank_variables).rank);
}

/* One for each process of the spool; the caller frees them. */
static enum turnover_fate *choose_fates(const struct crew *crew)
{
    const struct spooled_process *processes = spool_processes(crew->spool);
    enum turnover_fate *fates = xcalloc(arrlenu(processes) + 1, sizeof *fates);
    if (!crew->harvest->is_interim)
        return fates;
    for (size_t i = 0; i < arrlenu(processes); i++)
        if (has_content(crew, &processes[i]) && is_ripe(crew->harvest, &processes[i]))
            fates[i] = TURNOVER_WAIT;
    turnover_decide(&crew->finisher->turnover, processes, fates);
    return fates;
}

/* Processes that are still running take their turn too, so that a name does not depend on who ends first. */
static bool plan_tasks(struct crew *crew, struct error *err)
{
    const struct spooled_process *processes = spool_processes(crew->spool);
    struct output_names *names = output_names_open(crew->finisher->run, crew->spool, crew->harvest->folder, err);
    if (!names)
        return false;
    const struct trace_settings *settings = crew->finisher->run->settings;
    size_t rivals = !crew->harvest->is_last;
    for (size_t i = 0; i < arrlenu(processes); i++)
        rivals += has_content(crew, &processes[i]);

    enum turnover_fate *fates = choose_fates(crew);
    bool ok = true;
    for (size_t i = 0; ok && i < arrlenu(processes); i++) {
        if (fates[i] == TURNOVER_DROP)
            arrput(crew->tasks, (struct task){.spooled = &processes[i]});
        if (fates[i] != TURNOVER_WRITE)
            continue;
        struct task task = {.spooled = &processes[i], .has_content = has_content(crew, &processes[i])};
        bool needs_name = task.has_content;
        if (needs_name && rivals > 1 && output_names_is_contested(names, task.spooled))
            needs_name = process_outputs_are_due(crew->spool, task.spooled, settings->least_bytes);
        /* If nobody recorded anything, the program still gets the files that describe the run. */
        needs_name |= i == 0 && !rivals && !crew->finisher->wrote_files && side_files_are_wanted(settings) &&
                      !spool_control(crew->spool)->standby;
        ok = !needs_name || output_names_assign(names, task.spooled, &task.name, err);
        if (ok && is_ripe(crew->harvest, task.spooled))
            arrput(crew->tasks, task);
        else
            output_name_free(&task.name);
    }
    free(fates);
    struct error ignored;
    return output_names_close(names, ok ? err : &ignored) && ok;
}

static void keep_complaints(struct trace *all, const struct process_outputs *outputs)
{
    const struct trace *trace = &outputs->trace;
    const struct process *process = trace->processes.count ? trace_process(trace, 0) : NULL;
    if (!process || (!process->losses && !process->notices))
        return;
    const char *program = outputs->spooled->arguments[0];
    char *label = xasprintf("%s (pid %" PRIu64 ")", program ? path_base_name(program) : "a process", process->pid);
    struct process *stand_in = trace_add_process(all);
    stand_in->source = trace_intern(all, label);
    free(label);
    for (size_t i = 0; i < arrlenu(process->losses); i++)
        process_add_loss(stand_in, trace_intern(all, trace_text(trace, process->losses[i].cause)),
                         process->losses[i].count);
    /* The exit status tells of a fatal signal, as it would without weft. */
    for (size_t i = 0; i < arrlenu(process->notices); i++)
        if (!notice_death(trace, process->notices[i]))
            process_add_notice(stand_in, trace_intern(all, trace_text(trace, process->notices[i])));
}

/* Freeing a large file is slow, and launchers kill a job's other ranks soon after the first has ended. */
static void discard(struct crew *crew, const struct task *task)
{
    if (++crew->discarded == arrlenu(crew->tasks) && crew->harvest->is_last && !crew->keeps_all)
        harvest_conclude(crew->harvest);
    harvest_discard(crew->harvest, task->spooled->paths);
}

static void do_task(struct crew *crew, struct task *task)
{
    struct process_outputs outputs = {
        .run = crew->finisher->run,
        .spool = crew->spool,
        .spooled = task->spooled,
        .run_start_ns = crew->run_start_ns,
        .name = &task->name,
        .summary = crew->finisher->summary,
    };
    struct error err;
    bool ok = process_outputs_write(&outputs, &err);
    task->published = outputs.published;
    if (ok && !crew->keeps_all)
        discard(crew, task);

    pthread_mutex_lock(&crew->lock);
    keep_complaints(&crew->complaints, &outputs);
    crew->tally.record_count += outputs.tally.record_count;
    crew->tally.unfinished_count += outputs.tally.unfinished_count;
    crew->too_small += outputs.too_small;
    crew->added_database |= outputs.added_database;
    if (!ok && !crew->failures++)
        crew->first_failure = err;
    pthread_mutex_unlock(&crew->lock);
    trace_free(&outputs.trace);
}

/* One process's failure does not keep the others from their files. */
static bool take_task(void *context, size_t index, struct error *err)
{
    (void)err;
    struct crew *crew = context;
    struct task *task = &crew->tasks[index];
    if (!task->has_content && !task->name.prefix)
        discard(crew, task);
    else
        do_task(crew, task);
    return true;
}

static void do_all_tasks(struct crew *crew)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < arrlenu(crew->tasks); i++)
        bytes += crew->tasks[i].spooled->size;
    crew->run_start_ns = publishing_start_ns(crew->finisher->run, crew->harvest->folder);
    struct error ignored;
    progress_begin("writing the trace", bytes);
    parallel_for(arrlenu(crew->tasks), processors_available(), take_task, crew, &ignored);
    progress_end();
}

static bool write_summary_file(const struct finisher *finisher, struct error *err)
{
    struct destination *destination =
        destination_open(finisher->summary_name.folder, finisher->summary_name.prefix, err);
    char *name = xasprintf("%s.txt", finisher->run->settings->summary_file);
    struct buffer file;
    bool ok = destination && destination_create(destination, name, &file, err);
    if (ok) {
        run_summary_print(finisher->summary, &file);
        ok = buffer_close(&file, err) && destination_publish(destination, err);
    }
    free(name);
    destination_close(destination);
    return ok;
}

static bool print_summary(const struct finisher *finisher, const char *kept, struct error *err)
{
    const struct traced_run *run = finisher->run;
    int stream = trace_settings_summary_stream(run->settings);
    if (stream < 0)
        return write_summary_file(finisher, err);
    bool speaks_for_job = run->settings->summary_is_implied && run->job.size > 1;
    if (speaks_for_job && run->job.rank != trace_settings_next_rank(run->settings, 0))
        return true;
    struct buffer out = {0};
    buffer_attach(&out, stream, "the summary");
    run_summary_print(finisher->summary, &out);
    /* Nothing is lost if the reader of a pipe has gone: the files are complete. */
    struct error ignored;
    buffer_close(&out, &ignored);
    if (speaks_for_job) {
        char *home = path_folder(kept), *word = escape_shell(home);
        log_notice("that is rank %" PRId64 " of %" PRIu64 "; for the whole job, run: weft summary %s", run->job.rank,
                   run->job.size, word);
        free(word);
        free(home);
    }
    return true;
}

/* The summary of the run takes its name from the oldest process that has files. */
static bool note_published(struct crew *crew)
{
    struct finisher *finisher = crew->finisher;
    for (size_t i = 0; i < arrlenu(crew->tasks); i++) {
        if (!crew->tasks[i].published)
            continue;
        if (!finisher->wrote_files) {
            finisher->summary_name = crew->tasks[i].name;
            crew->tasks[i].name = (struct output_name){0};
        }
        return finisher->wrote_files = true;
    }
    return false;
}

/* True if there were any. */
static bool tell_of_escapes(const struct spool_control *control)
{
    bool any = false;
    for (enum spool_escape escape = 0; escape < SPOOL_ESCAPE_COUNT; escape++) {
        const struct spool_escapes *escapes = &control->escapes[escape];
        const char *cause = spool_describe_escape(escape);
        const char *remedy = escape == SPOOL_ESCAPE_ENVIRONMENT ? "; pass both on to trace"
                             : escape == SPOOL_ESCAPE_ACCESS    ? "; run weft there to trace"
                                                                : ", so weft could not load its probes into";
        int limit = sizeof escapes->first_program;
        if (escapes->count == 1)
            log_warning("%.*s was %s%s it", limit, escapes->first_program, cause, remedy);
        else if (escapes->count)
            log_warning("%" PRIu32 " programs, first %.*s, were %s%s them", escapes->count, limit,
                        escapes->first_program, cause, remedy);
        any |= escapes->count;
    }
    return any;
}

static void tell_what_is_missing(const struct crew *crew)
{
    const struct spool_control *control = spool_control(crew->spool);
    const struct finisher *finisher = crew->finisher;
    size_t growing = crew->harvest->growing;
    tally_warn(control->is_excerpt ? &(struct tally){0} : &crew->tally, &crew->complaints);
    if (crew->harvest->is_interim)
        return;
    turnover_tell(&crew->finisher->turnover);
    if (control->untraced_processes)
        log_warning("%" PRIu32 " %s not traced, for want of a file in the spool: %s", control->untraced_processes,
                    control->untraced_processes == 1 ? "process was" : "processes were",
                    strerror(control->untraced_errno));
    bool missed_some = tell_of_escapes(control) || control->untraced_processes || crew->complaints.processes.count;
    if (crew->added_database && finisher->run->settings->openmp_was_named)
        log_warning("--ompt-trace adds rocpd to the output formats");
    if (crew->too_small)
        log_notice("%zu %s less than --minimum-output-data, and got no trace", crew->too_small,
                   crew->too_small == 1 ? "process recorded" : "processes recorded");
    if (control->standby)
        return;
    if (control->is_excerpt) {
        if (!finisher->wrote_files && !crew->failures && !crew->too_small)
            log_warning("nothing was recorded in that time, so no files were written");
    } else if (finisher->is_recovery) {
        if (!finisher->wrote_files && !crew->failures && crew->harvest->is_last)
            log_notice("%s held no events that were still to be written", crew->harvest->folder);
    } else if (growing) {
        log_notice("%zu traced %s still running; the files of each are written when it ends", growing,
                   growing == 1 ? "process is" : "processes are");
    } else if (!finisher->wrote_files && !crew->failures && !crew->too_small) {
        log_warning("the trace is empty, so no files were written: %s",
                    !crew->harvest->is_last ? "the processes that are still running have recorded nothing so far"
                    : missed_some           ? "the processes that were traced recorded nothing"
                    : control->period_count ? "nothing was recorded inside the collection periods"
                    : control->start_paused ? "nothing was recorded after a call of roctxProfilerResume"
                                            : "the program did nothing that the trace options ask for");
    }
}

static bool finish_spool(struct crew *crew, struct error *err)
{
    bool planned = plan_tasks(crew, err);
    if (!planned) {
        /* With nowhere to put their files, the processes are still read for what they lost. */
        crew->first_failure = *err;
        crew->failures = 1;
        crew->keeps_all = true;
        for (size_t i = 0; i < arrlenu(crew->tasks); i++)
            output_name_free(&crew->tasks[i].name);
    }
    do_all_tasks(crew);
    struct finisher *finisher = crew->finisher;
    finisher->owes_summary |= note_published(crew) && finisher->summary;
    bool sums_up = finisher->owes_summary && !crew->harvest->is_interim;
    finisher->owes_summary &= !sums_up;
    bool ok = !sums_up || print_summary(finisher, crew->harvest->folder, err);
    tell_what_is_missing(crew);
    if (crew->failures > 1)
        return error_set(err, "%s (and the files of %zu more processes)", crew->first_failure.text, crew->failures - 1);
    return crew->failures ? error_set(err, "%s", crew->first_failure.text) : ok;
}

bool finisher_harvest(const struct harvest *harvest, void *context)
{
    struct error err;
    struct spool *spool = spool_open(harvest->folder, &err);
    struct crew crew = {.finisher = context, .harvest = harvest, .spool = spool};
    pthread_mutex_init(&crew.lock, NULL);
    trace_init(&crew.complaints);
    bool ok = spool && finish_spool(&crew, &err);
    if (!ok)
        log_error("%s", err.text);
    for (size_t i = 0; i < arrlenu(crew.tasks); i++)
        output_name_free(&crew.tasks[i].name);
    arrfree(crew.tasks);
    trace_free(&crew.complaints);
    pthread_mutex_destroy(&crew.lock);
    if (spool)
        spool_close(spool);
    return ok;
}
