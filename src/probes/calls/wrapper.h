/*
 * What the generated wrappers are made of.
 *
 * All functions whose arguments travel in the same registers and stack slots share one wrapper, so the library stays
 * small. A function's own code is an entry of three instructions, which jumps to the wrapper with the function's
 * number in the fourth floating-point register, where no function has an argument.
 *
 * Entries are exported under non-default symbol versions only. The dynamic linker binds calls to those, but dlsym()
 * passes over them: so it finds nothing where no runtime is loaded.
 */
#pragma once

#include "probes/calls/call.h"
#include "probes/common/modules.h"

#define WRAPPER __attribute__((used))
#define UNUSED __attribute__((unused))
#define WRAPPER_REALS double real0 UNUSED, double real1 UNUSED, double real2 UNUSED, double number

#if defined(__x86_64__)
#define CALL_JUMP(number, wrapper) "endbr64; mov $" #number ", %r11d; movq %r11, %xmm3; jmp " #wrapper ";"
#else
#define CALL_JUMP(number, wrapper) "hint 34; mov x17, " #number "; fmov d3, x17; b " #wrapper ";"
#endif
#define CALL_SYMBOL(name) ".globl \"" name "\"; .type \"" name "\", %function; \"" name "\":"
#define CALL_ENTRY(number, wrapper, symbols) \
    __asm__(".pushsection .text; .p2align 3;" symbols CALL_JUMP(number, wrapper) ".popsection")

/* Numbers from CALL_FIRST_BINDING on are those of call_bind()'s entries. */
#define CALL_FIRST_BINDING 0x10000

enum { CALL_SPARE_WORDS = 2 }; /* for a site and a stream's key */

struct call_binding {
    call_code *wrapper, *next;
    const struct call_function *function;
};

/* Where one module's calls go, by function number: 0 if that is not known yet, else an address, with CALL_UNWANTED
 * added if the call is only passed on. */
struct call_targets {
    uint32_t epoch; /* modules_epoch */
    uintptr_t next[];
};

#define CALL_UNWANTED ((uintptr_t)1 << 63)

#pragma GCC visibility push(hidden)
extern call_code *const call_wrappers[];
extern const struct call_hook *const call_hooks[];
extern struct call_binding call_bindings[];
extern struct call_targets *call_targets[SPOOL_MODULE_LIMIT];

struct call_route {
    const struct call_function *function;
    call_code *next; /* NULL if no runtime has the function */
    bool is_wanted;
};

bool call_is_wanted(const struct call_function *function, call_code *next);
uintptr_t call_find_target(uint32_t number, const void *caller);
uint64_t call_failure(const struct call_function *function);

/* `words` has room for CALL_SPARE_WORDS more. */
void call_begin_with(struct call *call);
void call_end(struct call *call, uint64_t result);
#pragma GCC visibility pop

ALWAYS_INLINE void call_begin(struct call *call, struct call_route route, const void *caller, uint64_t *words)
{
    call->function = route.function;
    call->next = route.next;
    call->caller = caller;
    call->words = words;
    call_begin_with(call);
}

ALWAYS_INLINE uint64_t call_bits(double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

/* It depends on the caller, since two libraries may each have brought their own copy of a runtime. */
ALWAYS_INLINE struct call_route call_route(double number_register, const void *caller)
{
    uint32_t number = (uint32_t)call_bits(number_register);
    if (number >= CALL_FIRST_BINDING) {
        const struct call_binding *binding = &call_bindings[number - CALL_FIRST_BINDING];
        return (struct call_route){binding->function, binding->next, true};
    }
    const struct call_targets *targets =
        __atomic_load_n(&call_targets[spool_site_module(modules_site(caller))], __ATOMIC_ACQUIRE);
    uintptr_t next = 0;
    if (LIKELY(targets && __atomic_load_n(&targets->epoch, __ATOMIC_ACQUIRE) == modules_current_epoch()))
        next = __atomic_load_n(&targets->next[number], __ATOMIC_RELAXED);
    if (!LIKELY(next))
        next = call_find_target(number, caller);
    return (struct call_route){&call_functions[number], (call_code *)(next & ~CALL_UNWANTED), !(next & CALL_UNWANTED)};
}
