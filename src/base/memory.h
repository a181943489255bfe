/* Allocation for the weft command. Running out of memory ends it with one line; inputs and the spool are unharmed. */
#pragma once

#include "base/error.h"

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ROUND_UP(value, step) (((value) + (step)-1) / (step) * (step))

#define NEVER_NULL __attribute__((returns_nonnull))

/* libiberty has functions of these names, which the linker would take instead. Its printf knows no %zu. */
#define OWN_SYMBOL(name) __asm__("weft_" #name)

void *xmalloc(size_t size) OWN_SYMBOL(xmalloc) NEVER_NULL;
void *xcalloc(size_t count, size_t size) OWN_SYMBOL(xcalloc) NEVER_NULL;
/* xcalloc() for what is never resized, and all used: a large block gets huge pages, which fault and miss less. */
void *xcalloc_dense(size_t count, size_t size) NEVER_NULL;
void *xrealloc(void *memory, size_t size) OWN_SYMBOL(xrealloc) NEVER_NULL;
char *xstrdup(const char *text) OWN_SYMBOL(xstrdup) NEVER_NULL;
char *xstrndup(const char *text, size_t length) OWN_SYMBOL(xstrndup) NEVER_NULL;
char *xvasprintf(const char *format, va_list arguments) OWN_SYMBOL(xvasprintf)
    __attribute__((format(printf, 1, 0))) NEVER_NULL;
char *xasprintf(const char *format, ...) OWN_SYMBOL(xasprintf) PRINTF_LIKE(1) NEVER_NULL;
