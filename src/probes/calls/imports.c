/*
 * Mends, as each object arrives, the two things that the dynamic linker gets wrong because of the exported entries.
 *
 * A weak import must be null if no runtime has the function: that is how its user asks.
 *
 * An entry tells two copies of a runtime apart by its return address, but a function that ends in `return hipInit(0);`
 * jumps there, and leaves the address of its own caller. So once an object has two copies to choose from, the imports
 * of all are pointed at entries that know their copy.
 */
#include "probes/calls/call.h"
#include "probes/calls/linker.h"
#include "probes/calls/objects.h"
#include "probes/common/arrival.h"
#include "probes/common/redirect.h"

/* It leads to weft, or will once it is bound. RTLD_DEEPBIND makes it lead elsewhere. */
static bool is_ours_to_change(const struct link_map *object, struct import import, struct link link)
{
    const struct link_map *target = object_at(*import.slot);
    return target == object_at((void *)call_bind) || (target == object && link.code && !link.precedes_weft);
}

/* True if it had a choice. */
static bool mend_imports(const struct link_map *object)
{
    uint64_t single_domains = 0; /* one look tells for all their functions */
    bool had_choice = false;
    struct imports imports = object_imports(object);
    for (struct import import; imports_next(&imports, &import);) {
        const struct call_function *function = redirect_covers(import.symbol) ? call_find(import.symbol) : NULL;
        if (!function || (!import.is_weak && single_domains & SPOOL_DOMAIN_BIT(function->domain)))
            continue;
        struct link link = linker_resolve(import.symbol, import.slot);
        if (link.definitions == 1 && !had_choice)
            single_domains |= SPOOL_DOMAIN_BIT(function->domain);
        if ((link.definitions > 1 || (!link.code && import.is_weak)) && is_ours_to_change(object, import, link))
            object_set_import(import, (void *)call_bind(function, (call_code *)link.code));
        had_choice |= link.definitions > 1;
    }
    return had_choice;
}

static void meet_object(const void *address)
{
    static bool are_all_mended;
    const struct link_map *object = object_at(address);
    if (!object || !mend_imports(object) || are_all_mended)
        return;
    are_all_mended = true;
    for (object = object_first(); object; object = object->l_next)
        mend_imports(object);
}

REGISTER_ARRIVAL_WATCHER(meet_object);
