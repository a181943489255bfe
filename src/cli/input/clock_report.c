#include "cli/input/clock_report.h"

#include "base/array.h"
#include "base/log.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_LISTED = 8 };

static void report_clock(const struct aligned_clock *clock)
{
    struct buffer line = {0};
    buffer_printf(&line, "  %s", *clock->hostname ? clock->hostname : "unnamed host");
    if (clock->rank != NO_RANK)
        buffer_printf(&line, " (rank %" PRId64 ")", clock->rank);
    int64_t offset_ns = (int64_t)(clock->first_ns - clock_offsets_apply(clock->offsets, clock->first_ns));
    buffer_printf(&line, ": offset %c%" PRId64 ".%09" PRId64 " s, drift %+.3f ppm, ", offset_ns < 0 ? '-' : '+',
                  imaxabs(offset_ns) / 1000000000, imaxabs(offset_ns) % 1000000000, clock->drift * 1e6);
    if (isinf(clock->error_ns))
        buffer_put_text(&line, "error unbounded (only as good as the wall clocks)");
    else
        buffer_printf(&line, "error within %.3f us", clock->error_ns / 1e3);
    log_notice("%s", buffer_text(&line));
    buffer_free(&line);
}

static int compare_ranks(const void *left, const void *right)
{
    const struct aligned_clock *a = left, *b = right;
    return a->rank != b->rank ? ((uint64_t)a->rank > (uint64_t)b->rank ? 1 : -1) : (a->id > b->id) - (a->id < b->id);
}

static int compare_errors(const void *left, const void *right)
{
    const struct aligned_clock *a = left, *b = right;
    return a->error_ns != b->error_ns ? (a->error_ns < b->error_ns ? 1 : -1) : compare_ranks(a, b);
}

static void list_clocks(const struct alignment *alignment, bool lists_all)
{
    struct aligned_clock *moved = NULL;
    for (size_t i = 0; i < arrlenu(alignment->clocks); i++)
        if (alignment->clocks[i].offsets)
            arrput(moved, alignment->clocks[i]);
    size_t count = arrlenu(moved), listed = lists_all ? count : MIN(count, MOST_LISTED);
    arrsort(moved, listed < count ? compare_errors : compare_ranks);
    for (size_t i = 0; i < listed; i++)
        report_clock(&moved[i]);
    if (listed < count)
        log_notice("  and %zu more, none less certain; --clock-report lists them", count - listed);
    arrfree(moved);
}

void clock_report(const struct alignment *alignment, bool lists_all)
{
    if (!alignment->clocks)
        return;
    log_notice("aligned %zu clocks to that of %s, by wall time, %" PRIu64 " messages and %" PRIu64 " collectives",
               arrlenu(alignment->clocks), alignment->clocks[alignment->reference].hostname, alignment->message_count,
               alignment->collective_count);
    list_clocks(alignment, lists_all);
    if (alignment->has_several_jobs)
        log_warning("the inputs hold several MPI jobs, so their messages cannot align the clocks; read one at a time");
    if (alignment->backward_messages || alignment->backward_collectives)
        log_warning("%" PRIu64 " messages and %" PRIu64 " collectives still run backwards, by up to %.3f us: no steady "
                    "clocks agree with all of the traffic",
                    alignment->backward_messages, alignment->backward_collectives,
                    (double)alignment->worst_backward_ns / 1e3);
}
