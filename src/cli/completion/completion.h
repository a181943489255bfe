/*
 * What may follow on a command line. The scripts beside this file run `weft --complete WORD...` at each Tab, so they
 * know no option themselves.
 *
 * The answer's first line says what the shell is to add: "nothing", "files" or "folders"; or "program" if the word
 * belongs to the command after the first --. Each further line is a word, and perhaps a tab and its description. In
 * --option=VALUE, the words are for the value alone.
 */
#pragma once

#include "cli/commands.h"

/* `words` follow the program's name and end with NULL. The last is the one being typed, and may be empty. */
void completion_put(struct buffer *out, const struct personality *self, char *const *words);
