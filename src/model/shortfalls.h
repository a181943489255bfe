/* The losses and notices that commands act on. Every format stores them as text, so their wording is fixed here. */
#pragma once

#include "model/trace.h"

/* Begins the cause of a loss of events that the model cannot hold, and without which all times are still right. */
#define LOSS_OF_DETAIL "weft has no record for "

bool loss_is_of_detail(const struct trace *trace, const struct loss *loss);

/* Adds a notice that this signal ended the process; 0 if it is not known which. */
void process_note_fatal_signal(struct trace *trace, struct process *process, int number);

/* "killed by signal 9 (Killed)" if that is such a notice; else NULL. */
const char *notice_death(const struct trace *trace, string_id notice);

/* The same, for any of its notices. */
const char *process_death(const struct trace *trace, const struct process *process);
