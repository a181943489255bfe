#include "probes/nvtx/names.h"

#include "recorder/recorder.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { KEPT_BITS = 12, LONGEST_CHARACTER = 4, REPLACEMENT_CHARACTER = 0xfffd };

struct kept {
    const struct kept *next;
    char text[];
};

/* Lists that only grow, and so need no lock that a fork could leave held. */
static const struct nvtx_domain *_Atomic domains;
static const struct kept *_Atomic kept_lists[1 << KEPT_BITS];

static void *allocate(size_t size)
{
    int saved_errno = errno;
    void *memory = malloc(size);
    errno = saved_errno;
    if (!memory)
        recorder_count_loss(SPOOL_LOSS_NAME_CUT, 1);
    return memory;
}

const struct nvtx_domain *nvtx_domain_named(const char *name)
{
    name = name ? name : "";
    size_t length = strlen(name);
    for (;;) {
        const struct nvtx_domain *latest = domains;
        for (const struct nvtx_domain *domain = latest; domain; domain = domain->next)
            if (strncmp(domain->prefix, name, length) == 0 && strcmp(domain->prefix + length, ":") == 0)
                return domain;
        struct nvtx_domain *fresh = allocate(sizeof *fresh + length + 2);
        if (!fresh)
            return NULL;
        /* NCCL's ranges are its calls, and go by their own names. */
        bool is_nccl = strcmp(name, "NCCL") == 0;
        *fresh = (struct nvtx_domain){.next = latest,
                                      .number = latest ? latest->number % UINT16_MAX + 1 : 1,
                                      .is_nccl = is_nccl,
                                      .prefix_length = is_nccl ? 0 : length + 1};
        memcpy(stpcpy(fresh->prefix, name), ":", 2);
        if (atomic_compare_exchange_strong(&domains, &latest, fresh))
            return fresh;
        free(fresh);
    }
}

/* Returns where the message goes, which has `size` bytes; or NULL. */
static char *begin_text(struct nvtx_text *text, const struct nvtx_domain *domain, size_t size)
{
    size_t prefix_length = domain ? domain->prefix_length : 0;
    char *start =
        prefix_length + size <= sizeof text->small ? text->small : (text->allocated = allocate(prefix_length + size));
    return start && domain ? mempcpy(start, domain->prefix, prefix_length) : start;
}

static const char *whole_text(const struct nvtx_text *text)
{
    return text->allocated ? text->allocated : text->small;
}

const char *nvtx_text_narrow(struct nvtx_text *text, const struct nvtx_domain *domain, const char *message)
{
    message = message ? message : "";
    size_t size = strlen(message) + 1;
    char *to = begin_text(text, domain, size);
    if (!to)
        return message;
    memcpy(to, message, size);
    if (domain && !text->allocated && !*nvtx_joined_slot(domain, message)) {
        const char *kept = nvtx_keep(text->small);
        *nvtx_joined_slot(domain, message) = *kept ? kept : NULL;
    }
    return whole_text(text);
}

/* Not wcrtomb(), whose result depends on the program's locale. */
static char *put_utf8(char *to, uint32_t code)
{
    if (code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
        code = REPLACEMENT_CHARACTER;
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *to++ = (char)(more ? 0xff80U >> more | code >> 6 * more : code);
    while (more-- > 0)
        *to++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return to;
}

const char *nvtx_text_wide(struct nvtx_text *text, const struct nvtx_domain *domain, const wchar_t *message)
{
    message = message ? message : L"";
    char *to = begin_text(text, domain, wcslen(message) * LONGEST_CHARACTER + 1);
    if (!to)
        return "";
    for (; *message; message++)
        to = put_utf8(to, (uint32_t)*message);
    *to = '\0';
    return whole_text(text);
}

void nvtx_text_free(struct nvtx_text *text)
{
    int saved_errno = errno;
    free(text->allocated);
    errno = saved_errno;
}

const char *nvtx_keep(const char *name)
{
    const struct kept *_Atomic *list = &kept_lists[hash_slot(hash_text(0, name), KEPT_BITS)];
    for (const struct kept *kept = *list; kept; kept = kept->next)
        if (strcmp(kept->text, name) == 0)
            return kept->text;
    size_t length = strlen(name);
    struct kept *fresh = allocate(sizeof *fresh + length + 1);
    if (!fresh)
        return "";
    memcpy(fresh->text, name, length + 1);
    fresh->next = *list;
    while (!atomic_compare_exchange_weak(list, &fresh->next, fresh))
        continue;
    return fresh->text;
}
