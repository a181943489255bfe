#include "probes/common/redirect.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>

typedef void *dlsym_function(void *handle, const char *name);

/* The linker gathers every REGISTER_REDIRECT() between these two. */
extern const struct redirect redirects_begin[] __asm__("__start_weft_redirects") __attribute__((visibility("hidden")));
extern const struct redirect redirects_end[] __asm__("__stop_weft_redirects") __attribute__((visibility("hidden")));

/*
 * RTLD_NEXT and RTLD_DEFAULT mean something only relative to dlsym()'s caller, which it knows by its return address.
 * So this one must jump to the real one and not call it, which C cannot promise.
 */
#if defined(__x86_64__)
#define FIRST_DLSYM_VERSION "GLIBC_2.2.5"
#define DLSYM_BODY                                                                              \
    "endbr64; push %rdi; push %rsi; push %rax; .cfi_adjust_cfa_offset 24; call redirect_route;" \
    "pop %rcx; pop %rsi; pop %rdi; .cfi_adjust_cfa_offset -24; jmp *%rax;"
#else
#define FIRST_DLSYM_VERSION "GLIBC_2.17"
#define DLSYM_BODY                                                                                            \
    "hint 34; stp x0, x1, [sp, -32]!; .cfi_adjust_cfa_offset 32; str x30, [sp, 16]; .cfi_rel_offset x30, 16;" \
    "bl redirect_route; mov x16, x0; ldr x30, [sp, 16]; .cfi_restore x30; ldp x0, x1, [sp], 32;"              \
    ".cfi_adjust_cfa_offset -32; br x16;"
#endif
__asm__(".pushsection .text; .globl dlsym; .type dlsym, %function; .p2align 4; dlsym: .cfi_startproc;" DLSYM_BODY
        ".cfi_endproc; .size dlsym, . - dlsym; .popsection");

static dlsym_function *real_dlsym(void)
{
    static dlsym_function *known;
    dlsym_function *function = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (!function) {
        function = (dlsym_function *)dlvsym(RTLD_NEXT, "dlsym", FIRST_DLSYM_VERSION);
        __atomic_store_n(&known, function, __ATOMIC_RELAXED);
    }
    return function;
}

void *redirect_plain_dlsym(void *handle, const char *name)
{
    /* Not a jump, so that RTLD_NEXT starts after this library whoever called. */
    void *volatile found = real_dlsym()(handle, name);
    return found;
}

/* No string function of libc: a sanitizer that wraps them calls dlsym() before its wrappers work. */
static const struct redirect *find_redirect(const char *name)
{
    for (const struct redirect *redirect = redirects_begin; redirect < redirects_end; redirect++) {
        size_t i = 0;
        while (redirect->prefix[i] && redirect->prefix[i] == name[i])
            i++;
        if (!redirect->prefix[i])
            return redirect;
    }
    return NULL;
}

bool redirect_covers(const char *name)
{
    return find_redirect(name);
}

static void *redirecting_dlsym(void *handle, const char *name)
{
    void *found = real_dlsym()(handle, name);
    return found ? find_redirect(name)->choose(name, found) : NULL;
}

dlsym_function *redirect_route(void *handle, const char *name);

__attribute__((used)) dlsym_function *redirect_route(void *handle, const char *name)
{
    /* What RTLD_DEFAULT finds for this library is global, and so the same for every caller. */
    bool is_redirected =
        handle != RTLD_NEXT && find_redirect(name) && (handle != RTLD_DEFAULT || real_dlsym()(handle, name));
    return is_redirected ? redirecting_dlsym : real_dlsym();
}
