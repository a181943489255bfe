/* CUPTI's callbacks at the entry and exit of runtime and driver calls. */
#pragma once

#include "probes/cuda/abi.h"

#include <stdbool.h>

/* Asks for the few callbacks that are needed even at rest; false if CUPTI allows none. */
bool calls_prepare(void);

/* Turns the others that this run needs on or off. */
void calls_switch(bool is_on);

/* Whether a recorded call has yet to return, which it must be seen to do. */
bool calls_are_open(void);

void calls_handle(uint32_t domain, uint32_t id, const struct cupti_call *call);

/* The calling thread's calls are weft's own from now on. */
void calls_hide_thread(void);
