/* Tells the reader which of CUPTI's stream numbers are default streams. */
#pragma once

#include <stdint.h>

void streams_note_new_context(void *context);

/* For a context that is in use, and may be older than the subscription. */
void streams_note_context(void *context, uint32_t number);
