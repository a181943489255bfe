#include "cli/options/rank_list.h"

#include "base/array.h"
#include "cli/options/decimal.h"

#include <inttypes.h>

static const char *read_rank(const char *at, uint64_t *rank)
{
    const char *end = decimal_whole(at + strspn(at, " "), rank);
    return end ? end + strspn(end, " ") : NULL;
}

bool rank_list_parse(const char *text, struct rank_range **ranges, struct error *err)
{
    *ranges = NULL;
    for (const char *at = text;; at++) {
        struct rank_range range = {0};
        at = read_rank(at, &range.first);
        range.last = range.first;
        if (at && *at == '-')
            at = read_rank(at + 1, &range.last);
        if (!at || (*at && *at != ','))
            return error_set(err, "'%s' is not a list of ranks such as 0-3,8", text);
        if (range.last < range.first)
            return error_set(err, "the range %" PRIu64 "-%" PRIu64 " runs backwards", range.first, range.last);
        arrput(*ranges, range);
        if (!*at)
            return true;
    }
}

bool rank_list_check(const char *text, struct error *err)
{
    struct rank_range *ranges;
    bool ok = rank_list_parse(text, &ranges, err);
    arrfree(ranges);
    return ok;
}

bool rank_list_contains(const struct rank_range *ranges, int64_t rank)
{
    for (size_t i = 0; rank >= 0 && i < arrlenu(ranges); i++)
        if ((uint64_t)rank >= ranges[i].first && (uint64_t)rank <= ranges[i].last)
            return true;
    return false;
}
