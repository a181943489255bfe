#include "probes/calls/linker.h"

#include "probes/calls/objects.h"
#include "probes/common/redirect.h"

#include <dlfcn.h>

struct search {
    const char *symbol;
    const void *caller;
    void *global; /* what dlsym(RTLD_NEXT) finds */
    struct link link;
};

static void count_definitions(void *data)
{
    struct search *search = data;
    const struct link_map *caller = object_at(search->caller), *weft = object_at((void *)linker_resolve);
    /* A runtime that ends a function with a jump to another of its own leaves a wrapper's return address. */
    search->link.is_internal = caller == weft;
    for (const struct link_map *object = object_first(); object; object = object->l_next) {
        void *code = object == weft ? NULL : object_function(object, search->symbol);
        if (code && search->link.definitions++ == 0)
            search->link.code = code;
        search->link.is_internal |= code && object == caller;
        search->link.precedes_weft |= object == weft && search->link.code;
    }
}

static bool needs(const struct link_map *user, const struct link_map *library)
{
    for (size_t i = 0; object_needed(user, i); i++)
        if (object_is_named(library, object_needed(user, i)))
            return true;
    return false;
}

/* The program, or the library whose dlopen() brought the object in. */
static const struct link_map *root_of(const struct link_map *object)
{
    for (const struct link_map *earlier = object_first(); earlier != object; earlier = earlier->l_next)
        if (needs(earlier, object))
            return root_of(earlier);
    return object;
}

static bool contains(const struct link_map *const *objects, size_t count, const struct link_map *object)
{
    for (size_t i = 0; i < count; i++)
        if (objects[i] == object)
            return true;
    return false;
}

/* Breadth first through what the root needs, as the dynamic linker searches. */
static void *find_in_scope(const struct link_map *root, const char *symbol)
{
    size_t total = 1, count = 1;
    for (const struct link_map *object = object_first(); object; object = object->l_next)
        total++;
    const struct link_map *scope[total];
    scope[0] = root;
    for (size_t at = 0; at < count; at++) {
        void *code = object_function(scope[at], symbol);
        if (code)
            return code;
        for (size_t i = 0; object_needed(scope[at], i); i++) {
            const struct link_map *needed = object_named(object_needed(scope[at], i));
            if (needed && !contains(scope, count, needed))
                scope[count++] = needed;
        }
    }
    return NULL;
}

static bool is_loaded_after(const struct link_map *object, const struct link_map *other)
{
    while (other && other != object)
        other = other->l_next;
    return other;
}

/* A global definition comes first, unless the caller was bound before it was there. */
static void choose_definition(void *data)
{
    struct search *search = data;
    const struct link_map *caller = object_at(search->caller);
    void *local = caller ? find_in_scope(root_of(caller), search->symbol) : NULL;
    if (search->global && (!local || !is_loaded_after(object_at(search->global), object_at(local))))
        search->link.code = search->global;
    else if (local)
        search->link.code = local;
}

struct link linker_resolve(const char *symbol, const void *caller)
{
    struct search search = {.symbol = symbol, .caller = caller};
    objects_visit(count_definitions, &search);
    if (search.link.definitions > 1) {
        search.global = redirect_plain_dlsym(RTLD_NEXT, symbol);
        if (!search.global)
            dlerror();
        objects_visit(choose_definition, &search);
    }
    return search.link;
}

static void find_beside(void *data)
{
    struct search *search = data;
    const struct link_map *object = object_at(search->caller);
    search->link.code = object ? object_function(object, search->symbol) : NULL;
}

void *linker_find_beside(const char *symbol, const void *address)
{
    struct search search = {.symbol = symbol, .caller = address};
    objects_visit(find_beside, &search);
    return search.link.code;
}
