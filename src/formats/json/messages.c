#include "formats/json/messages.h"

#include "base/files.h"

enum { NEAR = 1 << 16 };

static void file_message(struct json_messages *messages, uint64_t id, string_id text)
{
    *(string_id *)paged_table_at(&messages->table, id) = text;
}

static bool file_strays(struct sink *sink, const struct process *process, struct batch batch, struct error *err)
{
    (void)process, (void)err;
    for_each_record (stray, batch)
        file_message((struct json_messages *)sink, stray->start_ns, stray->name);
    return true;
}

void json_messages_init(struct json_messages *messages, struct trace *trace, struct process *process)
{
    static const struct sink_ops ops = {.write = file_strays};
    *messages = (struct json_messages){.filer.ops = &ops, .table.item_size = sizeof(string_id)};
    feed_init(&messages->strays, trace, sink_in_start_order(&messages->filer, folder_for_scratch()));
    messages->strays.process = process;
}

void json_messages_add(struct json_messages *messages, uint64_t id, string_id text)
{
    if (id - messages->last_id + NEAR < 2 * NEAR) {
        file_message(messages, messages->last_id = id, text);
        return;
    }
    struct record *stray = feed_record(&messages->strays, RECORD_INSTANT);
    stray->start_ns = stray->end_ns = id;
    stray->name = text;
}

bool json_messages_settle(struct json_messages *messages, struct error *err)
{
    return feed_end_process(&messages->strays, err);
}

bool json_messages_close(struct json_messages *messages, struct error *err)
{
    sink_close(messages->strays.sink);
    feed_free(&messages->strays);
    return paged_table_close(&messages->table, err);
}
