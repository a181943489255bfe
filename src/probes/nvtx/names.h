/* NVTX's domains and strings. A message in a domain is shown as "domain:message". Nothing here changes errno. */
#pragma once

#include "probes/common/hash.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <wchar.h>

enum { NVTX_JOINED_BITS = 9 };

/* Lives as long as the process. The default domain is NULL. */
struct nvtx_domain {
    const struct nvtx_domain *next;
    uint16_t number; /* not 0 */
    bool is_nccl;
    size_t prefix_length;
    /* By the address of a message, the whole name of the first that was seen there. Most messages are literals. */
    const char *_Atomic joined[1 << NVTX_JOINED_BITS];
    char prefix[];
};

/* The same name gives the same domain, in whichever library. NULL for want of memory. */
const struct nvtx_domain *nvtx_domain_named(const char *name);

static inline const char *_Atomic *nvtx_joined_slot(const struct nvtx_domain *domain, const char *message)
{
    return (const char *_Atomic *)&domain->joined[hash_slot((uintptr_t)message, NVTX_JOINED_BITS)];
}

/* The whole name, if nvtx_text_narrow() has kept it; else NULL. */
static inline const char *nvtx_find_joined(const struct nvtx_domain *domain, const char *message)
{
    const char *joined = *nvtx_joined_slot(domain, message);
    return joined && strcmp(joined + domain->prefix_length, message) == 0 ? joined : NULL;
}

/* Holds a name while it is recorded. Set `allocated` to NULL before use, and call nvtx_text_free() after. */
struct nvtx_text {
    char *allocated;
    char small[248];
};

/* These return UTF-8, which may lie in `text`. A message may be NULL. */
const char *nvtx_text_narrow(struct nvtx_text *text, const struct nvtx_domain *domain, const char *message);
const char *nvtx_text_wide(struct nvtx_text *text, const struct nvtx_domain *domain, const wchar_t *message);

void nvtx_text_free(struct nvtx_text *text);

/* A copy that lasts, and is the same for the same name: programs register a string again in every call. */
const char *nvtx_keep(const char *name);
