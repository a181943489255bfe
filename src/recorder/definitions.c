/* The one stream that all threads share, for what later events depend on. */
#include "recorder/process.h"
#include "recorder/recorder.h"
#include "spool/call.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

static void append(struct stream *stream, uint32_t first_unit, struct pieces payload, uint64_t ticks)
{
    size_t room = STREAM_APPEND_OVERHEAD + payload.first_size + payload.second_size;
    if (!stream_has_room(stream, room)) {
        char *old_chunk = stream->chunk;
        stream->flags = SPOOL_CHUNK_DEFINITIONS;
        if (!stream_change_chunk(stream, room, ticks)) {
            recorder_count_loss(process_stop_cause(), 1);
            return;
        }
        process_release_chunk(old_chunk);
    }
    stream_append(stream, first_unit, ticks, payload);
}

void recorder_define(enum spool_domain domain, unsigned operation, const void *payload, size_t words, const char *text)
{
    const struct spool_control *control = recorder_control();
    struct section section;
    if (!control)
        return;
    if (!section_enter(&section)) {
        recorder_count_loss(SPOOL_LOSS_REENTERED, 1);
        return;
    }

    /* The reader ends the text itself, so one that is cut here needs no NUL. */
    size_t limit = SPOOL_MAX_PAYLOAD - words * 8, text_size = text ? strnlen(text, limit - 1) + 1 : 0;
    if (text_size == limit)
        recorder_count_loss(SPOOL_LOSS_NAME_CUT, 1);
    struct shared_stream *definitions = process_definitions();
    pthread_mutex_lock(&definitions->lock);
    append(&definitions->stream, spool_long_unit(SPOOL_FOLLOW_UP, domain, false, operation),
           (struct pieces){payload, text, words * 8, text_size}, spool_ticks(control->clock));
    pthread_mutex_unlock(&definitions->lock);
    section_leave(&section);
}

/* Definitions stay for ever, so a notice that comes in a loop would fill a ring. */
static bool was_said_lately(const char *text)
{
    static uint64_t latest[16];
    static unsigned count;
    uint64_t digest = recorder_generation();
    for (; *text; text++)
        digest = call_digest_add(digest, (unsigned char)*text);
    for (size_t i = 0; i < sizeof latest / sizeof *latest; i++)
        if (__atomic_load_n(&latest[i], __ATOMIC_RELAXED) == digest)
            return true;
    size_t place = __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED) % (sizeof latest / sizeof *latest);
    __atomic_store_n(&latest[place], digest, __ATOMIC_RELAXED);
    return false;
}

void recorder_notice(const char *format, ...)
{
    char text[512];
    int saved_errno = errno;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    errno = saved_errno;
    if (!was_said_lately(text))
        recorder_define(SPOOL_PROCESS, SPOOL_NOTICE, NULL, 0, text);
}
