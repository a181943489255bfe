/*
 * A decoder turns one probe's events into the model's records. The replay merges a process image's threads by time,
 * pairs begins with ends and numbers them, and calls the decoder of each event's domain (decoders.c has the list).
 *
 * Payloads come from a file that may be damaged: check `words` and every index before use, and answer nonsense with
 * replay_reject().
 */
#pragma once

#include "model/feed.h"
#include "model/names.h"
#include "spool/process.h"

struct payload {
    const uint64_t *data;
    size_t words;
};

/* A finished range, or an instant. */
struct span {
    enum spool_domain domain;
    unsigned operation;
    string_id text; /* if the probe gave a name in place of an operation */
    uint32_t thread;
    bool is_instant, unfinished;
    uint64_t start_ns, end_ns, id, parent_id;
    struct payload begin, end; /* an instant or an unfinished range has no `end` */
};

/* From recorder_note(), recorder_follow_up() or recorder_define(). */
struct note {
    enum spool_domain domain;
    unsigned operation;
    string_id text;  /* if the probe gave a name in place of an operation */
    uint32_t thread; /* NO_INDEX for a follow-up or a definition */
    uint64_t time_ns;
    struct payload payload;
};

/* What the decoders of one process image share. */
struct replay {
    struct feed *feed;
    struct trace *trace;
    struct process *process; /* has the host's agents, and the default queue and stream at index 0 */
    const struct spool_control *control;
    enum kernel_naming kernel_naming;
    uint64_t last_dispatch_id; /* kernels are numbered on across an exec */
    uint64_t from_ns;          /* what had ended by then is left out, since not all of that is known; or 0 */
    uint64_t end_ns;           /* the image's last known time; final by the time of close() */
};

/* Any function but open() may be NULL. */
struct decoder {
    uint64_t domains; /* SPOOL_DOMAIN_BIT()s */
    /* Called before the first event of any of its domains. Returns the state that the others get. */
    void *(*open)(struct replay *replay);
    void (*span)(void *state, const struct span *span);
    void (*note)(void *state, const struct note *note);
    /* Feeds what is still in flight, as unfinished, and frees the state. */
    void (*close)(void *state);
};

/* Feeds the span as a range or an instant, with its times, ids, thread and flags set. The caller may then fill in
 * more, and add attributes. */
struct record *replay_feed_span(struct replay *replay, const struct span *span, category_id category, string_id name);

/* The thread's innermost open range in any stack, or NULL. It has no end yet; valid until the decoder returns. */
const struct span *replay_innermost(struct replay *replay, uint32_t thread);

/* The same within one stack; with `outward` > 0, that many levels further out. */
const struct span *replay_innermost_of(struct replay *replay, uint32_t thread, enum spool_stack stack, size_t outward);

/* What device work inherits from the thread that submits it. */
struct origin {
    uint64_t id, parent_id; /* of the innermost open range; a fresh id and 0 if there is none */
    string_id range_name;   /* the innermost pushed range's message */
    uint64_t external_id;   /* the first range that bore that message */
};

struct origin replay_origin(struct replay *replay, uint32_t thread);

/* The index in the process of the thread with that kernel id. */
uint32_t replay_thread(struct replay *replay, uint32_t tid);

void replay_name_thread(struct replay *replay, uint32_t tid, string_id name);

/* The time of ticks that a payload holds. */
uint64_t replay_time_ns(struct replay *replay, uint64_t ticks);

uint64_t replay_next_id(struct replay *replay);

/* The state of another decoder, which is opened if need be. */
void *replay_decoder_state(struct replay *replay, const struct decoder *decoder);

/* The string that starts `words` words into the payload, as recorder_define() stores it; "" if there is none. */
const char *payload_text(struct payload payload, size_t words);

/* Counts an event that makes no sense as lost to damage. */
void replay_reject(struct replay *replay);
