/*
 * An RCCL or NCCL call only enqueues its collective. It is the kernel that no rank finishes before all have begun.
 */
#pragma once

#include "model/sink.h"

/* A stage that passes on, for each such kernel, a collective with its span, and nothing else. They come with a stand-in
 * for their process, which has only its index and the communicators' identities. */
struct sink *device_collectives_open(const struct trace *trace, struct sink *next, const char *scratch_folder);
