/* CUPTI's records of kernels, copies and allocations. */
#pragma once

#include <stdbool.h>

/* Turns the kinds of record that this run needs on or off. Failures are told to the user. */
void activity_switch(bool is_on);

/* CUDA has started, so activity_collect() may call it. */
void activity_wake(void);

/* For one thread, every few milliseconds. Moves records to the spool; the last time, all of them. */
void activity_collect(bool is_last);
