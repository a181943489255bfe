/*
 * What the fuzzers share. They run weft's own commands, in a folder of their own, on the files of a bundle:
 *
 *     \n==> NAME\nCONTENT\n==> NAME\nCONTENT...
 *
 * A command takes far longer than its reader, so each input gets one of several, chosen by its hash. With
 * WEFT_FUZZ_ALL set it gets them all.
 */
#pragma once

#include "base/text_span.h"
#include "cli/commands.h"

#define INPUT_FOLDER "given"
#define OUTPUT_FOLDER "written"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct part {
    char name[40]; /* never a path */
    struct text_span content;
};

/* The bundle's parts, as an array to arrfree(). */
struct part *harness_split(const uint8_t *data, size_t size);

/* Begins an input: empties the working folder, and splits the bundle. */
struct part *harness_begin(const uint8_t *data, size_t size);

void harness_write(const char *folder, const char *name, struct text_span content);

/* Whether this input is one of those that get a recipe. Ask for each in turn; their shares add up to 100. */
bool harness_draws(unsigned percent);

/* Reports a broken promise as a crash. */
void harness_require(bool holds, const char *format, ...) PRINTF_LIKE(2);

/* Runs a command whose words are separated by spaces, and returns whether it succeeded. A failure must say one line,
 * which holds `culprit` or names the archive that cannot take the trace, and leave nothing in OUTPUT_FOLDER. */
bool harness_run(const struct command *command, const char *words, const char *culprit);
