/* Finds a CUPTI that works with this process's driver. */
#pragma once

#include "probes/cuda/abi.h"

#include <stdbool.h>

extern __attribute__((visibility("hidden"))) struct cupti {
    CUPTI_FUNCTIONS(CUDA_FUNCTION_MEMBER)
    void *_Atomic subscriber; /* NULL until library_subscribe() has succeeded */
    bool is_forked;
} cupti;

/* CUDA refuses to work in the child of a process that has started it, and CUPTI's locks may be held there. */
static inline bool library_is_usable(void)
{
    return cupti.subscriber && !cupti.is_forked;
}

/* Fills in `cupti`; false, after a notice that gives the remedy, if none will do. */
bool library_subscribe(cupti_callback *callback);

const char *library_status_name(int status);
