/* Decimal numbers as people type them, read without the rounding of a double. */
#pragma once

#include <stdint.h>

/* Reads digits with an optional fraction ("12", "0.25", ".5"), and stores their value times `unit`, rounded down.
 * Returns where the number ends; NULL if there is none, or the result does not fit. */
const char *decimal_scale(const char *text, uint64_t unit, uint64_t *result);

/* The same for digits alone: a point ends the number. */
const char *decimal_whole(const char *text, uint64_t *result);

/* The same to six decimals, for a number such as a percentage that need not be exact. */
const char *decimal_real(const char *text, double *result);
