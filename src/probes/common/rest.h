/*
 * Lets a probe rest while nothing is recorded, if its runtime's tracing costs time even then. It takes milliseconds to
 * wake, so whoever turns recording on calls it first, and waits (struct spool_rest). For one probe in a process.
 */
#pragma once

#include "probes/common/poller.h"

/* For the probe's poller. Whether any of these SPOOL_DOMAIN_BIT()s is being recorded, is about to be, or was until a
 * moment ago. */
bool rest_is_over(uint64_t domains);

/* False if a call has come since rest_is_over(). Otherwise the next one will wait for a pass of `poller`, which is to
 * wake the probe and then call rest_end(). */
bool rest_begin(struct poller *poller);
void rest_end(void);

/* Before the process resumes recording. Safe in a signal handler. */
void rest_interrupt(void);
