/* Keeps passwords and tokens on a command line out of traces, which people pass around. */
#pragma once

#include "base/buffer.h"

/* What a word says of the next one: nothing, that it is a secret, or that it is one if it reads NAME:PASSWORD. */
enum secret_hint { SECRET_NONE, SECRET_VALUE, SECRET_LOGIN };

/* Appends the argument with its secrets masked: the values in `--api-key=X`, `--token X`, `HF_TOKEN=X`, `Bearer X`,
 * `-u user:X` and `https://user:X@host`, also inside a shell's script. `*next` links one argument to the next; start
 * with SECRET_NONE. */
void secrets_mask(struct buffer *out, const char *argument, enum secret_hint *next);
