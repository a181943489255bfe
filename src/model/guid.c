#include "model/guid.h"

#include "base/buffer.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { THIRD_GROUP = 14, LAST_GROUP = 24 };

void guid_make(char guid[GUID_LENGTH + 1], uint64_t order, const char *identity)
{
    XXH128_hash_t hash = XXH3_128bits(identity, strlen(identity));
    snprintf(guid, GUID_LENGTH + 1, "%08x-%04x-7%03x-%04x-%012llx", (uint32_t)(order >> 16), (unsigned)(order & 0xffff),
             (unsigned)(hash.high64 & 0xfff), (unsigned)(0x8000 | (hash.high64 >> 12 & 0x3fff)),
             (unsigned long long)(hash.low64 & 0xffffffffffff));
}

void guid_make_of_hash(char guid[GUID_LENGTH + 1], uint64_t order, uint64_t hash)
{
    char text[DECIMAL_ROOM + 1];
    *format_u64(text, hash) = '\0';
    guid_make(guid, order, text);
}

void guid_derive(char guid[GUID_LENGTH + 1], const char *first, uint64_t number)
{
    uint64_t last = strtoull(first + LAST_GROUP, NULL, 16) + number;
    snprintf(guid, GUID_LENGTH + 1, "%.*s%012" PRIx64, LAST_GROUP, first, last & 0xffffffffffff);
}

int guid_compare_origins(const char *a, const char *b)
{
    if (strlen(a) != GUID_LENGTH || strlen(b) != GUID_LENGTH)
        return strlen(a) == strlen(b) ? strcmp(a, b) : strlen(a) < strlen(b) ? -1 : 1;
    return memcmp(a + THIRD_GROUP, b + THIRD_GROUP, LAST_GROUP - THIRD_GROUP);
}

bool guid_is_sound(const char *guid)
{
    size_t length = 0;
    while (isalnum((unsigned char)guid[length]) || guid[length] == '-' || guid[length] == '_')
        length++;
    return length && length <= GUID_LENGTH && !guid[length];
}

bool guid_is_hexadecimal(const char *guid)
{
    return guid_is_sound(guid) && !guid[strspn(guid, "0123456789abcdefABCDEF-")];
}
