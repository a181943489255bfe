#include "model/process.h"

#include "base/array.h"
#include "model/operations.h"

void process_add_loss(struct process *process, string_id cause, uint64_t count)
{
    if (!map_get(&process->loss_places, cause)) {
        arrput(process->losses, ((struct loss){cause, 0}));
        map_put(&process->loss_places, cause, arrlenu(process->losses));
    }
    process->losses[map_get(&process->loss_places, cause) - 1].count += count;
}

void process_add_notice(struct process *process, string_id notice)
{
    if (map_add(&process->known_notices, notice, 1) == 1)
        arrput(process->notices, notice);
}

void process_free(struct process *process)
{
#define FREE_TABLE(type, singular, plural) table_free(&process->plural);
    PROCESS_TABLES(FREE_TABLE)
    arrfree(process->arguments);
    arrfree(process->losses);
    arrfree(process->notices);
    map_free(&process->loss_places);
    map_free(&process->known_notices);
    arrfree(process->clock_samples);
    if (process->operations)
        operations_free(process->operations);
    free(process->operations);
}
