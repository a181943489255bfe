#include "base/memory.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void *checked(void *memory)
{
    static atomic_flag is_said = ATOMIC_FLAG_INIT;
    if (memory)
        return memory;
    while (atomic_flag_test_and_set(&is_said))
        pause();
    fputs("weft: error: out of memory\n", stderr);
    _exit(1);
}

void *xmalloc(size_t size)
{
    return checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

void *xcalloc_dense(size_t count, size_t size)
{
    enum { HUGE_PAGE = 2 << 20 };
    char *memory = xcalloc(count, size);
    size_t lead = -(uintptr_t)memory % HUGE_PAGE;
    if (count * size >= 2 * HUGE_PAGE)
        madvise(memory + lead, (count * size - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

void *xrealloc(void *memory, size_t size)
{
    return checked(realloc(memory, size ? size : 1));
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
    return checked(strndup(text, length));
}

char *xvasprintf(const char *format, va_list arguments)
{
    char *text;
    return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return text;
}
