/* Counts what goes by, to tell the user afterwards what the traces lack. */
#pragma once

#include "messages/matcher.h"

struct tally {
    uint64_t record_count, unfinished_count;
    bool has_openmp;
};

/* A sink that counts into `tally`, from zero, and passes the processes and records on. Unlike a stage, it leaves
 * finishing and closing `next` to the caller. */
struct sink *tally_open(struct sink *next, struct tally *tally);

/* Warns of unfinished records, and of the losses and notices stored with the processes: a line for each cause. */
void tally_warn(const struct tally *tally, const struct trace *trace);

/* Tells of the messages that have only one side. */
void tally_warn_of_messages(const struct match_counts *counts);

/* The lines of tally_warn(), for array_free_strings(). */
char **tally_warnings(const struct tally *tally, const struct trace *trace);
