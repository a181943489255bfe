#include "probes/calls/wrapper.h"

#include <errno.h>
#include <stdlib.h>

enum { MAX_WORDS = 32, FEW_WORDS = 64, TEXT_LIMIT = SPOOL_MAX_PAYLOAD / 8 };

bool call_is_wanted(const struct call_function *function, call_code *next)
{
    const struct call_hook *hook = call_hooks[function->hook];
    return recorder_traces_any(SPOOL_DOMAIN_BIT(function->domain) | (hook ? hook->domains : 0)) &&
           (function->domain != SPOOL_MPI || mpi_accepts(function, next));
}

uint64_t call_digest(const void *bytes, size_t size)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < size; i++)
        digest = call_digest_add(digest, ((const unsigned char *)bytes)[i]);
    return digest;
}

uint64_t call_failure(const struct call_function *function)
{
    return function->result == CALL_RETURNS_TEXT ? (uintptr_t) "no runtime is loaded" : function->failure;
}

ALWAYS_INLINE enum spool_domain domain_of(const struct call_function *function)
{
    if (spool_stack_of(function->domain) != SPOOL_STACK_CALL)
        __builtin_unreachable();
    return function->domain;
}

/* The length plus 1, or 0 for no string. */
static size_t text_size(const char *text)
{
    size_t length = text ? strnlen(text, TEXT_LIMIT) : 0;
    if (length == TEXT_LIMIT)
        recorder_count_loss(SPOOL_LOSS_NAME_CUT, 1);
    return text ? length + (length < TEXT_LIMIT) : 0;
}

/* Long strings are source code and the like, beside whose use an allocation does not show. */
__attribute__((noinline)) static void begin_with_texts(const struct call *call, size_t count)
{
    const struct call_function *function = call->function;
    uint64_t words[MAX_WORDS], few[FEW_WORDS];
    size_t total = count;
    for (size_t i = 0; i < count; i++) {
        bool is_text = function->text_words >> i & 1;
        words[i] = is_text ? text_size((const char *)call->words[i]) : call->words[i];
        total += is_text ? (words[i] + 7) / 8 : 0;
    }

    int saved_errno = errno;
    uint64_t *payload = total <= FEW_WORDS ? few : malloc(total * sizeof *payload);
    for (size_t i = 0, at = count; i < count; i++) {
        if (!(function->text_words >> i & 1) || !words[i])
            continue;
        if (payload) {
            payload[at + (words[i] - 1) / 8] = 0;
            memcpy(payload + at, (const char *)call->words[i], words[i] - 1);
        } else {
            words[i] = text_size("");
        }
        at += (words[i] + 7) / 8;
    }
    if (!payload)
        recorder_count_loss(SPOOL_LOSS_NAME_CUT, 1);
    recorder_begin(domain_of(function), function->operation, payload ? memcpy(payload, words, count * 8) : words,
                   payload ? total : count);
    if (payload != few)
        free(payload);
    errno = saved_errno;
}

void call_begin_with(struct call *call)
{
    const struct call_function *function = call->function;
    const struct call_hook *hook = call_hooks[function->hook];
    size_t count = function->words;
    call->has_stream_key = false;
    if (hook && hook->before_begin)
        hook->before_begin(call);
    if (function->has_site)
        call->words[count++] = modules_site(call->caller);
    if (call->has_stream_key)
        call->words[count++] = call->stream_key;

    if (LIKELY(!function->text_words))
        recorder_begin(domain_of(function), function->operation, call->words, count);
    else if (!recorder_skip_begin(domain_of(function)))
        begin_with_texts(call, count);
    if (hook && hook->after_begin)
        hook->after_begin(call);
}

void call_end(struct call *call, uint64_t result)
{
    const struct call_function *function = call->function;
    const struct call_hook *hook = call_hooks[function->hook];
    if (function->result <= CALL_RETURNS_INT)
        result = function->result == CALL_RETURNS_INT ? (uint32_t)result : 0;
    if (hook && hook->before_end)
        hook->before_end(call, result);
    recorder_end(domain_of(function), &result, result != 0);
}
