/* What names a process in every format, and puts processes in order. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { GUID_LENGTH = 36 };

/* A version-7 UUID with a hash of `identity`. Guids sort by `order`, which is below 2^48: a time in milliseconds. */
void guid_make(char guid[GUID_LENGTH + 1], uint64_t order, const char *identity);
void guid_make_of_hash(char guid[GUID_LENGTH + 1], uint64_t order, uint64_t hash);

/* `first` itself for number 0, and for each higher number a guid that sorts later. */
void guid_derive(char guid[GUID_LENGTH + 1], const char *first, uint64_t number);

/* Orders guids by what the identity gave them and guid_derive() keeps. Those of two identities rarely compare equal. */
int guid_compare_origins(const char *a, const char *b);

/* Whether a guid from a file is fit for the names of tables. */
bool guid_is_sound(const char *guid);

/* Whether it also has only the characters of a UUID, and so may be trusted to be unique. */
bool guid_is_hexadecimal(const char *guid);
