/* Sorts the processes of a trace into runs of a program: the ranks and children of one run belong together. */
#pragma once

#include "model/trace.h"

/* For each process, the number of its run, from 0, by the rules of docs/reference/diff.md. The caller frees it. */
uint32_t *run_groups_find(const struct trace *trace, size_t *run_count);
