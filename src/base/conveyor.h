/*
 * A thread of its own that handles messages in order, behind a bounded queue. One thread at a time sends.
 * Where no thread can be had, each message is handled as it is sent.
 */
#pragma once

#include "base/buffer.h"

/* After a failure it is not called again. */
typedef bool conveyor_handler(void *context, const struct buffer *message, struct error *err);

struct conveyor;

struct conveyor *conveyor_start(conveyor_handler *handle, void *context);

/* An empty buffer for the next message, once the queue has room. NULL if the handler has failed. */
struct buffer *conveyor_prepare(struct conveyor *conveyor, struct error *err);
void conveyor_send(struct conveyor *conveyor);

/* The same, but a sleeping thread is woken only once there are a few messages, or for a drain. */
void conveyor_send_unhurried(struct conveyor *conveyor);

/* Waits until all that was sent is handled. False if the handler has failed. */
bool conveyor_drain(struct conveyor *conveyor, struct error *err);

/* Drops what is still queued. */
void conveyor_stop(struct conveyor *conveyor);
