#include "base/conveyor.h"
#include "base/memory.h"
#include "model/sink.h"

/* A message is this, and then any records. */
struct call {
    enum { CALL_BEGIN_PROCESS, CALL_WRITE, CALL_END_PROCESS, CALL_FINISH } kind;
    const struct process *process;
};

struct own_thread {
    struct sink sink;
    struct sink *next;
    struct conveyor *conveyor;
};

static bool make_call(void *next, const struct buffer *message, struct error *err)
{
    const struct call *call = (const struct call *)message->data;
    switch (call->kind) {
    case CALL_BEGIN_PROCESS:
        return sink_begin_process(next, call->process, err);
    case CALL_WRITE:
        return sink_write(next, call->process, (struct batch){call + 1, message->length - sizeof *call}, err);
    case CALL_END_PROCESS:
        return sink_end_process(next, call->process, err);
    default:
        return sink_finish(next, err);
    }
}

static bool enqueue(struct sink *sink, int kind, const struct process *process, struct batch batch, struct error *err)
{
    struct conveyor *conveyor = ((struct own_thread *)sink)->conveyor;
    struct buffer *message = conveyor_prepare(conveyor, err);
    if (!message)
        return false;
    struct call call = {kind, process};
    buffer_put(message, &call, sizeof call);
    if (batch.size)
        buffer_put(message, batch.records, batch.size);
    (kind == CALL_WRITE ? conveyor_send_unhurried : conveyor_send)(conveyor);
    return true;
}

static bool queue_begin_process(struct sink *sink, const struct process *process, struct error *err)
{
    return enqueue(sink, CALL_BEGIN_PROCESS, process, (struct batch){0}, err);
}

static bool queue_write(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    return enqueue(sink, CALL_WRITE, process, batch, err);
}

static bool queue_end_process(struct sink *sink, const struct process *process, struct error *err)
{
    return enqueue(sink, CALL_END_PROCESS, process, (struct batch){0}, err);
}

bool sink_catch_up(struct sink *on_own_thread, struct error *err)
{
    return conveyor_drain(((struct own_thread *)on_own_thread)->conveyor, err);
}

static bool queue_finish(struct sink *sink, struct error *err)
{
    return enqueue(sink, CALL_FINISH, NULL, (struct batch){0}, err) && sink_catch_up(sink, err);
}

static void stop_thread(struct sink *sink)
{
    struct own_thread *stage = (struct own_thread *)sink;
    conveyor_stop(stage->conveyor);
    sink_close(stage->next);
    free(stage);
}

struct sink *sink_on_own_thread(struct sink *next)
{
    static const struct sink_ops ops = {queue_begin_process, queue_write, queue_end_process, queue_finish, stop_thread};
    struct own_thread *stage = xmalloc(sizeof *stage);
    *stage = (struct own_thread){{&ops, next->needs}, next, conveyor_start(make_call, next)};
    return &stage->sink;
}
