#include "probes/common/registry.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

void *registry_get(struct registry *registry, uint64_t key, size_t size)
{
    struct registry_entry *_Atomic *chain = &registry->chains[hash_slot(key, REGISTRY_BITS)], *fresh = NULL;
    for (;;) {
        struct registry_entry *first = *chain, *found = registry_find(registry, key);
        if (found) {
            free(fresh);
            return found;
        }
        int saved_errno = errno;
        fresh = fresh ? fresh : calloc(1, size);
        errno = saved_errno;
        if (!fresh)
            return NULL;
        *fresh = (struct registry_entry){.key = key, .next = first};
        if (atomic_compare_exchange_strong(chain, &first, fresh))
            return fresh;
    }
}
