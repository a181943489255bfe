/* Turns CUPTI's records into reports (spool/cuda.h). For one thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Call before each run of records. */
void reports_compare_clocks(void);

/* `record` starts with its kind. */
bool reports_is_finished(const uint32_t *record);
void reports_write(const uint32_t *record);
