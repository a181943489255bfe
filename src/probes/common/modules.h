/* Turns code addresses into sites (spool/module.h), and defines the modules that they lie in as they are met. */
#pragma once

#include "spool/module.h"

#include <stdbool.h>

enum { MODULES_PAGE_BITS = 12, MODULES_CACHE_SIZE = 4096 };

/* Each entry is a page's number times SPOOL_MODULE_LIMIT, plus its module. */
extern uint64_t modules_cache[MODULES_CACHE_SIZE] __attribute__((visibility("hidden")));

extern uint32_t modules_epoch __attribute__((visibility("hidden")));

/* Changes whenever an object may have been unloaded. */
static inline uint32_t modules_current_epoch(void)
{
    return __atomic_load_n(&modules_epoch, __ATOMIC_RELAXED);
}

uint32_t modules_find(uintptr_t address);

/* The site of a return address into code that is loaded now; its module is 0 if no file holds the code. One load,
 * except the first time that a page is met and after a dlclose() or fork(). Keeps errno. Not for signal handlers. */
static inline uint64_t modules_site(const void *return_address)
{
    uintptr_t address = (uintptr_t)return_address, page = address >> MODULES_PAGE_BITS;
    uint64_t entry = __atomic_load_n(&modules_cache[page % MODULES_CACHE_SIZE], __ATOMIC_ACQUIRE);
    bool is_cached = __builtin_expect(entry / SPOOL_MODULE_LIMIT == page, true);
    return spool_site(is_cached ? entry % SPOOL_MODULE_LIMIT : modules_find(address), address);
}

struct code_range {
    uintptr_t start, size;
};

/* Where the code of the module that holds `address` lies, and the loader's name for it ("" for the program). */
bool modules_locate(const void *address, struct code_range *code, const char **name);

/* The loader's name for the first library whose file's name starts so; NULL if none is loaded. */
const char *modules_path_of(const char *name_start);
