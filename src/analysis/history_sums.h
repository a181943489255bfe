/*
 * When a thread feeds many devices, each stretch of its history lies in a gap of each. These running sums then give the
 * time in any run of stretches at once, and count how often each stretch is to be blamed, so that it is visited once.
 */
#pragma once

#include "analysis/threads.h"

/* All the program's own code counts as ROLE_CODE. */
enum { SUMMED_ROLES = ROLE_MPI_CALL - ROLE_CALL + 2, CLAIM_KINDS = 9 };

static inline enum role summed_role(size_t index)
{
    return index ? (enum role)(ROLE_CALL + index - 1) : ROLE_CODE;
}

struct summed_stretch {
    struct stretch stretch;
    uint64_t before_ns[SUMMED_ROLES]; /* in the stretches before it */
};

/* A zeroed one is empty. Its places are those of the history, until that is shortened. */
struct history_sums {
    struct summed_stretch *stretches; /* array */
    int64_t *claims[CLAIM_KINDS];     /* arrays: by how many each stretch is claimed more often than the one before */
    uint64_t shortenings;             /* of the history that they are of */
    size_t walked;                    /* the stretches of that history that gaps have spanned */
};

/* Takes in the history as far as `end`, which is the place of one of its stretches. */
void history_sums_extend(struct history_sums *sums, const struct stretch *history, size_t end);

static inline uint64_t history_sums_between(const struct history_sums *sums, size_t first, size_t end, size_t role)
{
    return sums->stretches[end].before_ns[role] - sums->stretches[first].before_ns[role];
}

/* The first place from `first` on of a call that waits for the device or copies; `end` if there is none before that. */
size_t history_sums_find_wait(const struct history_sums *sums, size_t first, size_t end);

static inline void history_sums_claim(struct history_sums *sums, size_t first, size_t end, size_t kind)
{
    --*arrslot(sums->claims[kind], end);
    sums->claims[kind][first]++;
}

typedef void claim_settler(void *context, size_t kind, struct activity activity, uint64_t ns);

/* Passes on the time that has been claimed of each stretch, and leaves the sums zeroed. */
void history_sums_settle(struct history_sums *sums, claim_settler *settle, void *context);
