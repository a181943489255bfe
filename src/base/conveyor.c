#include "base/conveyor.h"

#include "base/memory.h"

#include <pthread.h>

enum { QUEUE_LENGTH = 16 };

struct conveyor {
    conveyor_handler *handle;
    void *context;
    pthread_t thread;
    bool has_thread;

    pthread_mutex_t lock; /* guards the counts and flags; a message belongs to one side at a time */
    pthread_cond_t changed;
    struct buffer queue[QUEUE_LENGTH];
    uint64_t queued, done;
    bool failed, stopping;
    struct error failure;
};

/* Called with the lock held, which it releases meanwhile. */
static void handle_next(struct conveyor *conveyor)
{
    pthread_mutex_unlock(&conveyor->lock);
    bool ok = conveyor->handle(conveyor->context, &conveyor->queue[conveyor->done % QUEUE_LENGTH], &conveyor->failure);
    pthread_mutex_lock(&conveyor->lock);
    conveyor->failed = !ok;
    conveyor->done++;
    /* A sender that filled the queue sleeps until half of it is free, and not once for every message. */
    if (conveyor->failed || conveyor->queued - conveyor->done <= QUEUE_LENGTH / 2)
        pthread_cond_signal(&conveyor->changed);
}

static void *work(void *argument)
{
    struct conveyor *conveyor = argument;
    pthread_mutex_lock(&conveyor->lock);
    while (!conveyor->stopping && !conveyor->failed) {
        if (conveyor->done == conveyor->queued)
            pthread_cond_wait(&conveyor->changed, &conveyor->lock);
        else
            handle_next(conveyor);
    }
    pthread_mutex_unlock(&conveyor->lock);
    return NULL;
}

struct conveyor *conveyor_start(conveyor_handler *handle, void *context)
{
    struct conveyor *conveyor = xmalloc(sizeof *conveyor);
    *conveyor = (struct conveyor){
        .handle = handle, .context = context, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    conveyor->has_thread = pthread_create(&conveyor->thread, NULL, work, conveyor) == 0;
    return conveyor;
}

static bool wait_for_backlog(struct conveyor *conveyor, uint64_t at_most, struct error *err)
{
    pthread_mutex_lock(&conveyor->lock);
    while (!conveyor->failed && conveyor->queued - conveyor->done > at_most)
        pthread_cond_wait(&conveyor->changed, &conveyor->lock);
    bool ok = !conveyor->failed;
    pthread_mutex_unlock(&conveyor->lock);
    if (!ok)
        *err = conveyor->failure;
    return ok;
}

struct buffer *conveyor_prepare(struct conveyor *conveyor, struct error *err)
{
    if (!wait_for_backlog(conveyor, QUEUE_LENGTH - 1, err))
        return NULL;
    struct buffer *message = &conveyor->queue[conveyor->queued % QUEUE_LENGTH];
    message->length = 0;
    return message;
}

static void queue_message(struct conveyor *conveyor, uint64_t waking_backlog)
{
    pthread_mutex_lock(&conveyor->lock);
    bool wakes = ++conveyor->queued - conveyor->done >= waking_backlog;
    if (!conveyor->has_thread)
        handle_next(conveyor);
    pthread_mutex_unlock(&conveyor->lock);
    if (wakes)
        pthread_cond_signal(&conveyor->changed);
}

void conveyor_send(struct conveyor *conveyor)
{
    queue_message(conveyor, 1);
}

void conveyor_send_unhurried(struct conveyor *conveyor)
{
    queue_message(conveyor, QUEUE_LENGTH / 3);
}

bool conveyor_drain(struct conveyor *conveyor, struct error *err)
{
    pthread_cond_signal(&conveyor->changed);
    return wait_for_backlog(conveyor, 0, err);
}

void conveyor_stop(struct conveyor *conveyor)
{
    pthread_mutex_lock(&conveyor->lock);
    conveyor->stopping = true;
    pthread_cond_signal(&conveyor->changed);
    pthread_mutex_unlock(&conveyor->lock);
    if (conveyor->has_thread)
        pthread_join(conveyor->thread, NULL);
    for (size_t i = 0; i < QUEUE_LENGTH; i++)
        buffer_free(&conveyor->queue[i]);
    free(conveyor);
}
