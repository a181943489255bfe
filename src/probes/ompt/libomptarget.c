#include "probes/ompt/libomptarget.h"

#include "probes/common/registry.h"
#include "probes/ompt/tool.h"
#include "recorder/recorder.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What a program or library registers. An entry stands for a kernel or a variable. */
struct offload_binary {
    int32_t image_count;
    const void *images;
    const char *entries, *entries_end;
};

struct entry_until_llvm_19 {
    const void *address;
    const char *name;
    uint64_t size, flags;
};

struct entry {
    uint64_t zero;
    uint16_t version, kind;
    uint32_t flags;
    const void *address;
    const char *name;
    uint64_t size, data;
    const void *other_address;
};

struct source_location {
    int32_t reserved[4];
    const char *text;
};

static FAST_THREAD_LOCAL struct launch pending_launch;

struct launch libomptarget_take_launch(void)
{
    struct launch launch = pending_launch;
    pending_launch = (struct launch){0};
    return launch;
}

/* An old entry that starts with a zero has an empty name, whose address is too high to pass for a version and kind. */
static bool has_new_entries(const struct offload_binary *binary)
{
    const struct entry *first = (const struct entry *)binary->entries;
    size_t size = (size_t)(binary->entries_end - binary->entries);
    return size && size % sizeof *first == 0 && !first->zero && first->version == 1 && first->kind < 16;
}

static void name_kernels(const struct offload_binary *binary)
{
    if (has_new_entries(binary)) {
        for (const struct entry *entry = (const void *)binary->entries;
             (const char *)(entry + 1) <= binary->entries_end; entry++)
            if (!entry->size)
                host_device_name_kernel(entry->address, entry->name);
        return;
    }
    for (const struct entry_until_llvm_19 *entry = (const void *)binary->entries;
         (const char *)(entry + 1) <= binary->entries_end; entry++)
        if (!entry->size)
            host_device_name_kernel(entry->address, entry->name);
}

/*
 * The offloading runtime reaches tools through dlopen("libomp.so"), and silently reports nothing if that fails, as it
 * does where the library is called libomp.so.5. The alias is an empty library of the first name that needs the second;
 * once it is loaded, the loader finds it without a search.
 */
static void load_libomp_alias(void)
{
    struct code_range code;
    const char *own_path = NULL;
    char *path = NULL;
    if (dlopen("libomp.so.5", RTLD_LAZY | RTLD_NOLOAD) && modules_locate(load_libomp_alias, &code, &own_path) &&
        asprintf(&path, "%.*sopenmp/libomp.so", (int)(basename(own_path) - own_path), own_path) > 0) {
        dlopen(path, RTLD_LAZY);
        free(path);
    }
    dlerror();
}

/* RTLD_NEXT does not reach a runtime that came with a library loaded RTLD_LOCAL. */
static void *find_real(void **cache, const char *name)
{
    void *function = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (function)
        return function;
    int saved_errno = errno;
    const char *path = modules_path_of("libomptarget.so");
    void *runtime = path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    function = dlsym(runtime ? runtime : RTLD_NEXT, name);
    dlerror();
    __atomic_store_n(cache, function, __ATOMIC_RELAXED);
    errno = saved_errno;
    return function;
}

static void *real_target_kernel;

__asm__(".symver wrap_register_lib, __tgt_register_lib@VERS1.0");
ENTRY_POINT void wrap_register_lib(const struct offload_binary *binary)
{
    static void *cache;
    void (*real)(const struct offload_binary *) = find_real(&cache, "__tgt_register_lib");
    if (!real)
        return;
    /* Now, because a worker that needed the loader later could wait for a constructor that is waiting for it. */
    find_real(&real_target_kernel, "__tgt_target_kernel");

    int saved_errno = errno;
    if (target_is_asked())
        load_libomp_alias();
    if (recorder_traces(SPOOL_KERNEL))
        name_kernels(binary);
    errno = saved_errno;
    real(binary);
    target_check_subscription();
}

/* Debug information often gives the call that launches a region the wrong line, or none. */
static __attribute__((noinline)) void define_place(const void *return_address, const struct source_location *location)
{
    static struct registry places;
    if (!location || !location->text || !target_is_reported() ||
        !(recorder_is_on(SPOOL_OPENMP) || recorder_is_on(SPOOL_KERNEL)))
        return;
    uint64_t site = modules_site(return_address);
    struct registry_entry *place = spool_site_module(site) ? registry_get(&places, site, sizeof *place) : NULL;
    if (place && !registry_is_defined(place)) {
        recorder_define(SPOOL_OPENMP, OPENMP_PLACE, &site, 1, location->text);
        registry_set_defined(place, true);
    }
}

/* Ends in a jump, so that the runtime sees the program's return address. */
__asm__(".symver wrap_target_kernel, __tgt_target_kernel@VERS1.0");
ENTRY_POINT int wrap_target_kernel(void *location, int64_t device, int32_t teams, int32_t threads, void *region,
                                   void *arguments)
{
    int (*real)(void *, int64_t, int32_t, int32_t, void *, void *) =
        find_real(&real_target_kernel, "__tgt_target_kernel");
    if (!real)
        return -1;
    define_place(__builtin_return_address(0), location);
    pending_launch = (struct launch){region, threads};
    return real(location, device, teams, threads, region, arguments);
}
