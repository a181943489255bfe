#include "model/shortfalls.h"

#include "base/array.h"

#include <stdio.h>
#include <string.h>

#define SUBJECT "the process was "
#define KILLED SUBJECT "killed by "

bool loss_is_of_detail(const struct trace *trace, const struct loss *loss)
{
    return strncmp(trace_text(trace, loss->cause), LOSS_OF_DETAIL, strlen(LOSS_OF_DETAIL)) == 0;
}

void process_note_fatal_signal(struct trace *trace, struct process *process, int number)
{
    char notice[128] = KILLED "an unknown signal (it never reached exit)";
    if (number)
        snprintf(notice, sizeof notice, KILLED "signal %d (%s)", number, strsignal(number));
    process_add_notice(process, trace_intern(trace, notice));
}

const char *notice_death(const struct trace *trace, string_id notice)
{
    const char *text = trace_text(trace, notice);
    return strncmp(text, KILLED, strlen(KILLED)) == 0 ? text + strlen(SUBJECT) : NULL;
}

const char *process_death(const struct trace *trace, const struct process *process)
{
    const char *death = NULL;
    for (size_t i = 0; !death && i < arrlenu(process->notices); i++)
        death = notice_death(trace, process->notices[i]);
    return death;
}
