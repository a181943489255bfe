/* The tables of `weft summary`: one for each kind of device record, and one for each family of host categories. */
#pragma once

#include "analysis/statistic_list.h"

struct summary_table {
    char *name;                  /* "kernels", "hip"; lower case, and safe in the name of a file */
    char *title;                 /* the same in upper case */
    struct category *categories; /* array */
};

/* Each adds to an array of tables those that hold any of `categories`, an array. None is added twice. */
void summary_tables_add_all(struct summary_table **tables, const struct category *categories);

/* What a word of --region-categories asks for, in any case. Returns whether any records match it. */
bool summary_tables_add_named(struct summary_table **tables, const struct category *categories, const char *word);

void summary_tables_free(struct summary_table *tables);

/* As statistic_list_select(). */
struct statistic_list summary_table_rows(const struct summary_table *table, const struct statistics *statistics,
                                         bool by_process);
