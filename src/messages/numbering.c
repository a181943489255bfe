#include "messages/numbering.h"

#include "base/array.h"

/* Past this, the receive that holds others back is taken to be of another channel, as a listener's always is. */
enum { MOST_HELD = 1 << 16 };

struct receive {
    struct receive *previous, *next; /* a ring: of the pending ones of a pattern, or of those that one holds back */
    struct receive *held;
    uint64_t order, key; /* of posting; of its pattern, or 0 once it holds nobody back */
    struct message message;
    bool shown;
};

struct numbering {
    struct feed *feed;
    struct map sent, received; /* by channel: how many so far */
    struct map by_request;     /* pending receives */
    struct map by_pattern;     /* the earliest pending receive */
    struct receive **ready;    /* array */
    uint64_t posted_count, held_count;
    bool has_given_up;
};

static uint64_t make_key(uint32_t communicator, int32_t peer, int32_t tag)
{
    uint64_t key = map_key_pair((uint32_t)peer, (uint32_t)tag) + (communicator + 2ULL) * 0x9e3779b97f4a7c15U;
    return key ? key : 1;
}

static struct receive *ring_append(struct receive *first, struct receive *item)
{
    item->next = first ? first : item;
    item->previous = first ? first->previous : item;
    item->previous->next = item->next->previous = item;
    return item->next;
}

struct numbering *numbering_open(struct feed *feed)
{
    struct numbering *numbering = xcalloc(1, sizeof *numbering);
    numbering->feed = feed;
    return numbering;
}

static void emit(struct numbering *numbering, const struct message *message, bool shown)
{
    uint64_t sequence = 0;
    if ((message_is_sent(message) || message_is_received(message)) && !numbering->has_given_up) {
        struct map *counts = message_is_sent(message) ? &numbering->sent : &numbering->received;
        uint64_t key = make_key(message->communicator, message->peer, message->tag);
        sequence = map_add(counts, key, 1);
    }
    if (!shown)
        return;
    struct message *fed = feed_record(numbering->feed, RECORD_MESSAGE);
    *fed = *message;
    fed->record.kind = RECORD_MESSAGE;
    fed->record.size = sizeof *fed;
    fed->sequence = sequence;
}

/* A pending receive that was posted before `order`, and might take a message of the same channel. */
static struct receive *find_blocker(const struct numbering *numbering, const struct message *message, uint64_t order)
{
    if (!numbering->by_pattern.count)
        return NULL;
    uint32_t communicator = message->communicator;
    uint64_t keys[] = {make_key(communicator, message->peer, message->tag),
                       make_key(communicator, ANY_PEER, message->tag), make_key(communicator, message->peer, ANY_TAG),
                       make_key(communicator, ANY_PEER, ANY_TAG), make_key(NO_INDEX, ANY_PEER, ANY_TAG)};
    struct receive *earliest = NULL;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct receive *first = map_as_pointer(map_get(&numbering->by_pattern, keys[i]));
        if (first && first->order < (earliest ? earliest->order : order))
            earliest = first;
    }
    return earliest;
}

static void stop_pending(struct numbering *numbering, struct receive *receive)
{
    if (!receive->key)
        return;
    if (receive->next == receive)
        map_take(&numbering->by_pattern, receive->key);
    else if (map_as_pointer(map_get(&numbering->by_pattern, receive->key)) == receive)
        map_put(&numbering->by_pattern, receive->key, (uintptr_t)receive->next);
    receive->previous->next = receive->next;
    receive->next->previous = receive->previous;
    receive->key = 0;

    for (struct receive *held = receive->held; held; held = held->next == receive->held ? NULL : held->next) {
        arrput(numbering->ready, held);
        numbering->held_count--;
    }
    receive->held = NULL;
}

static int compare_order(const void *a, const void *b)
{
    uint64_t first = (*(struct receive *const *)a)->order, second = (*(struct receive *const *)b)->order;
    return (first > second) - (first < second);
}

/* All held receives of a channel wait on the same, earliest blocker, so they come here together. */
static void settle(struct numbering *numbering)
{
    if (arrlenu(numbering->ready) > 1)
        qsort((void *)numbering->ready, arrlenu(numbering->ready), sizeof(struct receive *), compare_order);
    for (size_t i = 0; i < arrlenu(numbering->ready); i++) {
        struct receive *receive = numbering->ready[i];
        struct receive *blocker = find_blocker(numbering, &receive->message, receive->order);
        if (blocker) {
            blocker->held = ring_append(blocker->held, receive);
            numbering->held_count++;
        } else {
            emit(numbering, &receive->message, receive->shown);
            free(receive);
        }
    }
    arrclear(numbering->ready);
}

static void forget(struct numbering *numbering, struct receive *receive)
{
    if (!receive)
        return;
    stop_pending(numbering, receive);
    free(receive);
    settle(numbering);
}

static struct receive *new_receive(struct numbering *numbering)
{
    struct receive *receive = xmalloc(sizeof *receive);
    receive->held = NULL;
    receive->key = 0;
    receive->order = ++numbering->posted_count;
    return receive;
}

void numbering_post_receive(struct numbering *numbering, uint64_t request, struct receive_pattern pattern)
{
    forget(numbering, map_as_pointer(map_take(&numbering->by_request, request)));
    struct receive *receive = new_receive(numbering);
    receive->key = make_key(pattern.communicator, pattern.peer, pattern.tag);
    struct receive *first = ring_append(map_as_pointer(map_get(&numbering->by_pattern, receive->key)), receive);
    map_put(&numbering->by_pattern, receive->key, (uintptr_t)first);
    map_put(&numbering->by_request, request, (uintptr_t)receive);
}

static void add_received(struct numbering *numbering, const struct message *message, bool shown)
{
    struct receive *receive = map_as_pointer(map_take(&numbering->by_request, message->request));
    struct receive *blocker = find_blocker(numbering, message, receive ? receive->order : UINT64_MAX);
    if (!blocker) {
        emit(numbering, message, shown);
        forget(numbering, receive);
        return;
    }
    if (!receive)
        receive = new_receive(numbering);
    stop_pending(numbering, receive);
    receive->message = *message;
    receive->shown = shown;
    arrput(numbering->ready, receive);
    if (numbering->held_count >= MOST_HELD)
        stop_pending(numbering, blocker);
    settle(numbering);
}

void numbering_add(struct numbering *numbering, const struct message *message, bool shown)
{
    if (message_is_received(message)) {
        add_received(numbering, message, shown);
        return;
    }
    emit(numbering, message, shown);
    if (message->step == MESSAGE_CANCELLED)
        forget(numbering, map_as_pointer(map_take(&numbering->by_request, message->request)));
}

void numbering_give_up(struct numbering *numbering)
{
    numbering->has_given_up = true;
}

void numbering_close(struct numbering *numbering)
{
    for (size_t i = 0; i < numbering->by_request.capacity; i++) {
        struct receive *receive = map_as_pointer(numbering->by_request.entries[i].value);
        if (receive)
            stop_pending(numbering, receive);
        free(receive);
    }
    settle(numbering);
    map_free(&numbering->sent);
    map_free(&numbering->received);
    map_free(&numbering->by_request);
    map_free(&numbering->by_pattern);
    arrfree(numbering->ready);
    free(numbering);
}
