#include "model/process.h"

#include "base/array.h"
#include "model/operations.h"

#include <xxhash.h>

uint32_t process_intern_traits(struct process *process, const struct kernel_traits *traits)
{
    uint64_t hash = XXH3_64bits(traits, sizeof *traits);
    uint32_t number = (uint32_t)map_get(&process->traits_by_hash, hash);
    if (!number || memcmp(process_traits(process, number - 1), traits, sizeof *traits) != 0) {
        number = process_add_traits(process, traits) + 1;
        map_put(&process->traits_by_hash, hash, number);
    }
    return number;
}

void process_set_vgpr_count(struct process *process, uint32_t symbol, uint32_t count)
{
    struct kernel_traits traits = *process_symbol_traits(process, process_symbol(process, symbol));
    if (traits.vgpr_count == count)
        return;
    traits.vgpr_count = count;
    process_symbol(process, symbol)->traits = process_intern_traits(process, &traits);
}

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
    map_free(&process->traits_by_hash);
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
