#include "formats/spool/rccl_communicators.h"

#include "base/memory.h"
#include "model/communication.h"
#include "spool/call.h"

#include <inttypes.h>
#include <stdio.h>

struct membership {
    uint32_t rank, size; /* of size 0 until they are known */
    uint64_t id, split_count;
    char id_json[sizeof "\"0x\"" + 16]; /* empty without an id */
};

static struct membership *find_or_add(struct rccl_communicators *communicators, uint64_t handle)
{
    struct membership *communicator = map_as_pointer(map_get(&communicators->by_handle, handle));
    if (!communicator) {
        communicator = xcalloc(1, sizeof *communicator);
        map_put(&communicators->by_handle, handle, (uintptr_t)communicator);
    }
    return communicator;
}

static void set_id(struct membership *communicator, uint64_t id)
{
    communicator->id = id;
    snprintf(communicator->id_json, sizeof communicator->id_json, "\"0x%" PRIx64 "\"", id);
}

static void take_rank(struct rccl_communicators *communicators, const struct call_communicator *note)
{
    struct membership *communicator = find_or_add(communicators, note->handle);
    communicator->rank = (uint32_t)note->rank;
    communicator->size = (uint32_t)note->size;
    if (note->id)
        set_id(communicator, note->id);
}

/* Every process of the parent takes part in every split, and in the same order. */
static void take_split(struct rccl_communicators *communicators, const struct call_split *note)
{
    struct membership *parent = find_or_add(communicators, note->parent);
    uint64_t id = call_digest_add(call_digest_add(parent->id, ++parent->split_count), note->color);
    if (parent->id && note->child)
        set_id(find_or_add(communicators, note->child), id);
}

bool rccl_communicators_note(struct rccl_communicators *communicators, const struct note *note)
{
    union {
        struct call_communicator rank;
        struct call_split split;
    } body;
    size_t size = note->payload.words * 8;
    if (note->operation == CALL_COMMUNICATOR_RANK && size == sizeof body.rank)
        take_rank(communicators, memcpy(&body.rank, note->payload.data, size));
    else if (note->operation == CALL_COMMUNICATOR_SPLIT && size == sizeof body.split)
        take_split(communicators, memcpy(&body.split, note->payload.data, size));
    else if (note->operation == CALL_COMMUNICATOR_END && size)
        free(map_as_pointer(map_take(&communicators->by_handle, note->payload.data[0])));
    else
        return false;
    return true;
}

void rccl_communicators_feed(struct rccl_communicators *communicators, struct feed *feed, uint64_t handle,
                             uint16_t position)
{
    const struct membership *communicator = map_as_pointer(map_get(&communicators->by_handle, handle));
    if (!communicator)
        return;
    if (!communicators->rank_name) {
        communicators->rank_name = trace_intern(feed->trace, "rank");
        communicators->size_name = trace_intern(feed->trace, "nranks");
        communicators->int_name = trace_intern(feed->trace, "int");
        communicators->id_name = trace_intern(feed->trace, COMMUNICATOR_ID_ATTRIBUTE);
    }
    for (uint16_t i = 0; communicator->size && feed_needs(feed, NEED_ARGUMENTS) && i < 2; i++)
        feed_attribute(feed, (struct attribute){.role = ATTRIBUTE_ARGUMENT,
                                                .position = position + i,
                                                .name = i ? communicators->size_name : communicators->rank_name,
                                                .type = communicators->int_name,
                                                .integer = i ? communicator->size : communicator->rank});
    if (communicator->id && feed_needs(feed, NEED_EXTRAS))
        feed_text_attribute(feed, (struct attribute){.role = ATTRIBUTE_EXTRA, .name = communicators->id_name},
                            communicator->id_json, strlen(communicator->id_json));
}

void rccl_communicators_free(struct rccl_communicators *communicators)
{
    for (size_t i = 0; i < communicators->by_handle.capacity; i++)
        free(map_as_pointer(communicators->by_handle.entries[i].value));
    map_free(&communicators->by_handle);
}
