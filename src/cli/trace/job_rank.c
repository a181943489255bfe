#include "cli/trace/job_rank.h"

#include "base/memory.h"
#include "cli/options/decimal.h"
#include "model/process.h"
#include "spool/environment.h"

static bool read_number(char *const *environment, const char *name, uint64_t *number)
{
    for (char *const *entry = environment; *entry; entry++) {
        if (spool_variable_matches(*entry, name)) {
            const char *end = decimal_whole(*entry + strlen(name) + 1, number);
            return end && !*end && *number <= INT64_MAX;
        }
    }
    return false;
}

struct job_rank job_rank_of(char *const *environment, struct rank_variables named)
{
    uint64_t rank, size;
    if (named.rank && read_number(environment, named.rank, &rank) && read_number(environment, named.size, &size))
        return (struct job_rank){(int64_t)rank, size};
    for (size_t i = 0; i < COUNT_OF(spool_rank_variables); i++)
        if (read_number(environment, spool_rank_variables[i][0], &rank) &&
            read_number(environment, spool_rank_variables[i][1], &size))
            return (struct job_rank){(int64_t)rank, size};
    return (struct job_rank){NO_RANK, 0};
}
