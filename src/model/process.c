#include "model/process.h"

#include "base/array.h"
#include "model/operations.h"

void process_add_loss(struct process *process, string_id cause, uint64_t count)
{
    for (size_t i = 0; i < arrlenu(process->losses); i++) {
        if (process->losses[i].cause == cause) {
            process->losses[i].count += count;
            return;
        }
    }
    arrput(process->losses, ((struct loss){cause, count}));
}

void process_add_notice(struct process *process, string_id notice)
{
    for (size_t i = 0; i < arrlenu(process->notices); i++)
        if (process->notices[i] == notice)
            return;
    arrput(process->notices, notice);
}

void process_free(struct process *process)
{
#define FREE_TABLE(type, singular, plural) table_free(&process->plural);
    PROCESS_TABLES(FREE_TABLE)
    arrfree(process->arguments);
    arrfree(process->losses);
    arrfree(process->notices);
    arrfree(process->clock_samples);
    if (process->operations)
        operations_free(process->operations);
    free(process->operations);
}
