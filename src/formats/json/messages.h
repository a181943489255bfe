/* Markers' messages by correlation id. The file lists them apart from the markers, in any order. */
#pragma once

#include "base/paged_table.h"
#include "model/feed.h"

struct json_messages {
    struct sink filer; /* puts sorted strays into the table */
    struct paged_table table;
    struct feed strays; /* those far from the one before, each of which would cost the table a page */
    uint64_t last_id;
};

/* `messages` must stay in place. */
void json_messages_init(struct json_messages *messages, struct trace *trace, struct process *process);
void json_messages_add(struct json_messages *messages, uint64_t id, string_id text);

/* Between the adding and the finding. */
bool json_messages_settle(struct json_messages *messages, struct error *err);

static inline string_id json_messages_find(struct json_messages *messages, uint64_t id)
{
    const string_id *text = paged_table_find(&messages->table, id);
    return text ? *text : 0;
}

bool json_messages_close(struct json_messages *messages, struct error *err);
