#include "cli/team/input_shares.h"

#include "cli/input/inputs_state.h"

#include <unistd.h>

static uint64_t weigh(const struct chosen_process *process)
{
    enum { COST_OF_ANY = 64 << 10 };
    return COST_OF_ANY +
           (process->key.size ? process->key.size : process->file->size / arrlenu(process->file->processes));
}

static void pack_file(struct buffer *message, const struct input_file *file)
{
    pack_text(message, file->path);
    pack_number(message, (uint64_t)(file->format - input_formats));
    pack_number(message, file->size);
    pack_number(message, arrlenu(file->parts));
    for (size_t i = 0; i < arrlenu(file->parts); i++)
        pack_text(message, file->parts[i]);
}

static struct input_file unpack_file(const char **at)
{
    struct input_file file = {.path = xstrdup(unpack_text(at))};
    file.format = input_formats + unpack_number(at);
    file.size = unpack_number(at);
    for (uint64_t count = unpack_number(at); count; count--)
        arrput(file.parts, xstrdup(unpack_text(at)));
    return file;
}

static void pack_share(struct buffer *message, const struct inputs *inputs, size_t first, size_t end)
{
    pack_value(message, inputs->has_window);
    pack_value(message, inputs->window);
    pack_number(message, end - first);
    for (size_t i = first; i < end; i++) {
        const struct chosen_process *process = &inputs->processes[i];
        const struct aligned_clock *clock = alignment_find(&inputs->alignment, process->key.clock);
        const struct clock_offset *offsets = clock ? clock->offsets : NULL;
        bool has_new_file = i == first || process->file != process[-1].file;
        pack_value(message, process->key);
        pack_array(message, offsets);
        pack_number(message, has_new_file);
        if (has_new_file)
            pack_file(message, process->file);
    }
}

static struct inputs *unpack_share(const char *at)
{
    struct inputs *inputs = xcalloc(1, sizeof *inputs);
    trace_init(&inputs->trace);
    unpack_value(&at, inputs->has_window);
    unpack_value(&at, inputs->window);
    size_t count = unpack_number(&at);
    arrsetcap(inputs->files, count + 1); /* so that they do not move */
    for (size_t i = 0; i < count; i++) {
        struct chosen_process process;
        unpack_value(&at, process.key);
        struct clock_offset *offsets = unpack_array(&at, sizeof *offsets);
        if (offsets && !alignment_find(&inputs->alignment, process.key.clock)) {
            alignment_add_clock(&inputs->alignment, process.key.clock);
            arrlast(inputs->alignment.clocks).offsets = offsets;
        } else {
            arrfree(offsets);
        }
        if (unpack_number(&at))
            arrput(inputs->files, unpack_file(&at));
        process.file = &arrlast(inputs->files);
        arrput(inputs->processes, process);
    }
    return inputs;
}

/* Each share ends where the weight so far comes closest to its part of the whole. */
static void hand_out(struct inputs *inputs, const struct team *team, enum sharing sharing)
{
    size_t count = sharing == SHARE_NOTHING ? 0 : arrlenu(inputs->processes), first = 0, leaders_end = 0;
    uint32_t first_member = sharing != SHARE_AMONG_ALL;
    double total = 0, done = 0;
    for (size_t i = 0; i < count; i++)
        total += (double)weigh(&inputs->processes[i]);
    struct buffer message = {0};
    for (uint32_t member = first_member; member < team->size; member++) {
        double due = total * (member + 1 - first_member) / (team->size - first_member);
        size_t end = first;
        while (end < count && done + (double)weigh(&inputs->processes[end]) / 2 <= due)
            done += (double)weigh(&inputs->processes[end++]);
        message.length = 0;
        pack_share(&message, inputs, first, end);
        if (member)
            team->send(team, member, &message);
        else
            leaders_end = end;
        first = end;
    }
    buffer_free(&message);
    if (sharing == SHARE_AMONG_ALL && inputs->processes)
        arrsetlen(inputs->processes, leaders_end);
}

int inputs_open_shared(struct inputs **result, const struct invocation *call, const struct input_options *options,
                       const struct team *team, enum sharing sharing, struct error *err)
{
    *result = NULL;
    int status = team_leads(team) ? inputs_open(result, call, options, err) : EXIT_SUCCESS;
    if (!team || !team_agree(team, status == EXIT_SUCCESS, err))
        return team_leads(team) ? status : EXIT_FAILURE;
    if (team_leads(team)) {
        hand_out(*result, team, sharing);
    } else {
        struct buffer message = {0};
        team->receive(team, 0, &message);
        *result = unpack_share(message.data);
        buffer_free(&message);
    }
    (*result)->is_part = sharing == SHARE_AMONG_ALL;
    return EXIT_SUCCESS;
}

static void pack_outcome(struct buffer *message, const struct inputs *inputs)
{
    const struct trace *trace = &inputs->trace;
    pack_value(message, inputs->tally);
    pack_value(message, inputs->survey);
    pack_value(message, inputs->messages);
    pack_number(message, trace->processes.count);
    for (uint32_t index = 0; index < trace->processes.count; index++) {
        const struct process *process = trace_process(trace, index);
        pack_text(message, trace_text(trace, process->source));
        pack_number(message, arrlenu(process->losses));
        for (size_t i = 0; i < arrlenu(process->losses); i++) {
            pack_text(message, trace_text(trace, process->losses[i].cause));
            pack_number(message, process->losses[i].count);
        }
        pack_number(message, arrlenu(process->notices));
        for (size_t i = 0; i < arrlenu(process->notices); i++)
            pack_text(message, trace_text(trace, process->notices[i]));
    }
}

/* What the whole team has read; its trace has only what there is to warn of. */
struct outcome {
    struct tally tally;
    struct survey survey;
    struct match_counts messages;
    struct trace trace;
};

static void add_outcome(struct outcome *all, const char *at)
{
    struct tally tally;
    struct survey survey;
    struct match_counts messages;
    unpack_value(&at, tally);
    unpack_value(&at, survey);
    unpack_value(&at, messages);
    all->messages.matched += messages.matched;
    all->messages.never_received += messages.never_received;
    all->messages.never_sent += messages.never_sent;
    all->messages.peer_absent += messages.peer_absent;
    all->messages.unknown += messages.unknown;
    all->tally.record_count += tally.record_count;
    all->tally.unfinished_count += tally.unfinished_count;
    if (survey.record_count) {
        all->survey.first_ns = all->survey.record_count ? MIN(all->survey.first_ns, survey.first_ns) : survey.first_ns;
        all->survey.last_ns = MAX(all->survey.last_ns, survey.last_ns);
        all->survey.record_count += survey.record_count;
    }
    for (uint64_t processes = unpack_number(&at); processes; processes--) {
        struct process *process = trace_add_process(&all->trace);
        process->source = trace_intern(&all->trace, unpack_text(&at));
        for (uint64_t count = unpack_number(&at); count; count--) {
            string_id cause = trace_intern(&all->trace, unpack_text(&at));
            process_add_loss(process, cause, unpack_number(&at));
        }
        for (uint64_t count = unpack_number(&at); count; count--)
            process_add_notice(process, trace_intern(&all->trace, unpack_text(&at)));
    }
}

static bool conclude_for_all(struct inputs *inputs, const struct team *team, struct error *err)
{
    struct buffer message = {0};
    struct outcome all = {0};
    trace_init(&all.trace);
    pack_outcome(&message, inputs);
    if (team->rank)
        team->send(team, 0, &message);
    for (uint32_t member = 0; !team->rank && member < team->size; member++) {
        if (member)
            team->receive(team, member, &message);
        add_outcome(&all, message.data);
    }
    inputs->tally = all.tally;
    inputs->survey = all.survey;
    inputs->messages = all.trace.processes.count > 1 ? all.messages : (struct match_counts){0};
    bool ok = team->rank || inputs_conclude(inputs, &all.trace, err);
    trace_free(&all.trace);
    buffer_free(&message);
    return ok;
}

bool inputs_read_shared(struct inputs *inputs, struct sink *sink, const struct team *team, struct error *err)
{
    if (!inputs->is_part)
        return team_agree(
            team, team_leads(team) ? inputs_read(inputs, sink, err) : inputs_feed(inputs, sink, NULL, err), err);
    return inputs_feed(inputs, sink, team, err) && team_agree(team, conclude_for_all(inputs, team, err), err);
}

struct destination *inputs_open_shared_destination(const struct inputs *inputs, const struct output_options *options,
                                                   const struct team *team, struct error *err)
{
    struct destination *destination = team_leads(team) ? inputs_open_destination(inputs, options, err) : NULL;
    if (!team || !team_agree(team, destination || team->rank, err))
        return destination;
    struct buffer message = {0};
    if (destination) {
        pack_text(&message, destination_staging_folder(destination));
        pack_text(&message, destination_stem(destination));
    }
    team_broadcast(team, &message);
    const char *at = message.data, *staging = unpack_text(&at);
    if (!destination)
        destination = destination_borrow(staging, unpack_text(&at));
    bool is_reachable =
        access(staging, W_OK) == 0 ||
        error_from_errno(err, "all ranks must see the output folder, but rank %u: %s", team->rank, staging);
    buffer_free(&message);
    if (team_agree(team, is_reachable, err))
        return destination;
    destination_close(destination);
    return NULL;
}
