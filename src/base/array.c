#define STB_DS_IMPLEMENTATION
#include "base/array.h"

void *array_extend(void *array, size_t item_size, size_t length)
{
    size_t old_length = arrlenu(array);
    char *items = stbds_arrgrowf(array, item_size, length - old_length, 0);
    memset(items + old_length * item_size, 0, (length - old_length) * item_size);
    stbds_header(items)->length = length;
    return items;
}

bool array_has_string(char *const *strings, const char *wanted)
{
    for (size_t i = 0; i < arrlenu(strings); i++)
        if (strcmp(strings[i], wanted) == 0)
            return true;
    return false;
}

void array_free_strings(char **strings)
{
    for (size_t i = 0; i < arrlenu(strings); i++)
        free(strings[i]);
    arrfree(strings);
}
