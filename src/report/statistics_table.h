/* Rows of statistics as a table, in each of the layouts that people and their scripts expect. */
#pragma once

#include "analysis/statistic_list.h"
#include "base/time_unit.h"
#include "report/table_writer.h"

/* `rows` is sorted and not empty. Percentages are of each process's rows. */

/* rocprofv3's Markdown table, under "ROCPROFV3 TITLE SUMMARY:". `title` may be empty. */
void statistics_put_rocprofv3(struct buffer *out, const char *title, const struct statistic_list *rows,
                              enum time_unit unit);

/* The content of one of rocprofv3's files PREFIX_*_stats.csv. */
void statistics_put_stats_csv(struct buffer *out, const struct statistic_list *rows);

/* A table of `rocpd summary`. Rows of single processes start with the process. */
void statistics_put_rocpd(struct buffer *out, enum table_format format, const struct statistic_list *rows);

/* For a person at a terminal: rounded numbers, and as many columns as fit. */
void statistics_put_for_terminal(struct buffer *out, const struct statistic_list *rows, enum time_unit unit);

/* The same for a whole run: the few largest rows of each domain, and OpenMP by parallel region.
 * Returns false if there were too many rows to show. */
bool statistics_put_overview(struct buffer *out, const struct statistics *statistics, enum time_unit unit);
