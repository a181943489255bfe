#include "cli/trace/periods.h"

#include "base/array.h"
#include "base/log.h"
#include "cli/options/decimal.h"

#include <inttypes.h>

enum { MOST_LOGGED_CYCLES = 1000000 };

/* Leaves room to add a delay, a duration and the time of day. */
static const uint64_t LONGEST_NS = UINT64_MAX / 4;

const char *const period_unit_names[] = {"hour", "min", "sec", "msec", "usec", "nsec", NULL};
static const uint64_t unit_ns[] = {3600000000000, 60000000000, 1000000000, 1000000, 1000, 1};

static bool read_period(const char *word, uint64_t unit, struct spool_period *period)
{
    const char *at = decimal_scale(word, unit, &period->delay_ns);
    at = at && *at == ':' ? decimal_scale(at + 1, unit, &period->duration_ns) : NULL;
    at = at && *at == ':' ? decimal_whole(at + 1, &period->repeat) : NULL;
    return at && !*at;
}

bool periods_check_word(const char *word, struct error *err)
{
    struct spool_period period;
    return read_period(word, 1, &period) ||
           error_set(err, "'%s' is not DELAY:DURATION:REPEAT, such as 0.5:2:1; REPEAT is a whole number", word);
}

bool periods_parse(const char **words, int unit, struct spool_control *control, struct error *err)
{
    if (arrlenu(words) > SPOOL_MAX_PERIODS)
        return error_set(err, "--collection-period takes at most %d periods", SPOOL_MAX_PERIODS);
    control->period_count = (uint32_t)arrlenu(words);
    for (size_t i = 0; i < arrlenu(words); i++) {
        struct spool_period *period = &control->periods[i];
        if (!read_period(words[i], unit_ns[unit], period) || MAX(period->delay_ns, period->duration_ns) > LONGEST_NS)
            return error_set(err, "--collection-period: '%s' lasts over a century", words[i]);
        if (!period->repeat && period->delay_ns + period->duration_ns && i + 1 < arrlenu(words))
            log_warning("--collection-period: '%s' repeats until the end, so '%s' is never reached", words[i],
                        words[i + 1]);
    }
    return true;
}

static void put_step(struct buffer *out, const char *step, uint64_t first_ns, uint64_t last_ns)
{
    buffer_printf(out, "%s:%" PRIu64 ":%" PRIu64 "\n", step, first_ns, last_ns);
}

/* Readers take both ends as part of a step, so a wait ends a nanosecond before what follows it. */
static void put_cycle(struct buffer *out, const struct spool_period *period, uint64_t from_ns, uint64_t end_ns)
{
    uint64_t start_ns = from_ns + period->delay_ns, stop_ns = start_ns + period->duration_ns;
    buffer_put_text(out, "--\n");
    put_step(out, "delay", from_ns, MIN(start_ns - 1, end_ns));
    if (start_ns > end_ns)
        return;
    put_step(out, "start", start_ns, start_ns);
    put_step(out, "duration", start_ns, MIN(stop_ns - 1, end_ns));
    if (stop_ns <= end_ns)
        put_step(out, "stop", stop_ns, stop_ns);
}

void periods_put_log(struct buffer *out, const struct spool_control *control, uint64_t zero_ns, uint64_t end_ns)
{
    uint64_t now_ns = zero_ns, logged = 0;
    for (uint32_t i = 0; i < control->period_count; i++) {
        const struct spool_period *period = &control->periods[i];
        uint64_t cycle_ns = period->delay_ns + period->duration_ns,
                 cycles = period->repeat ? period->repeat : UINT64_MAX;
        for (; cycle_ns && cycles && now_ns <= end_ns; cycles--, now_ns += cycle_ns) {
            if (logged++ == MOST_LOGGED_CYCLES) {
                log_warning("the log of collection periods stops after %d cycles", MOST_LOGGED_CYCLES);
                return;
            }
            put_cycle(out, period, now_ns, end_ns);
        }
    }
}
