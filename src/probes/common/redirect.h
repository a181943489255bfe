/*
 * Preloading does not reach a program that asks one library for a function, as dlsym(dlopen(...), name) and Python's
 * ctypes do. A probe registers the prefix of its functions, and may then answer such a lookup with its wrapper.
 * A name that the library lacks is never found, and lookups through RTLD_NEXT are left alone.
 */
#pragma once

#include <stdbool.h>

struct redirect {
    const char *prefix;
    /* `found` is the library's own function. Returns what the program gets. */
    void *(*choose)(const char *name, void *found);
};

#define REGISTER_REDIRECT(identifier, prefix, choose) \
    __attribute__((used, section("weft_redirects"))) static const struct redirect identifier = {prefix, choose}

/* Whether the name has a registered prefix. */
bool redirect_covers(const char *name);

/* The C library's dlsym(), for probes that look for a runtime's own function. */
void *redirect_plain_dlsym(void *handle, const char *name);
