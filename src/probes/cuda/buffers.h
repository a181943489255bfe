/* The memory that CUPTI writes its records into. */
#pragma once

#include "probes/cuda/abi.h"

#include <stdbool.h>

/* For CUPTI, which calls them on any thread. */
cupti_buffer_request buffers_lend;
cupti_buffer_return buffers_take_back;

/* For one thread. Reports the records of the buffers that have come back. */
void buffers_read_returned(void);

/* For the same thread, after each flush. Reports the finished work in buffers that a long kernel is holding up. */
void buffers_read_stalled(void);
