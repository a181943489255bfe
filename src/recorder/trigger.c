#include "recorder/trigger.h"

#include "recorder/process.h"
#include "recorder/recorder.h"

#include <errno.h>

static void ask(struct spool_live *live)
{
    int saved_errno = errno;
    spool_make_request(&live->requests);
    errno = saved_errno;
}

bool trigger_snapshot(void)
{
    const struct spool_control *control = recorder_control();
    if (control && control->keep_bytes)
        ask(process_live());
    return control && control->keep_bytes;
}

static bool matches(const struct spool_trigger *trigger, const char *name, uint64_t ticks)
{
    size_t length = strlen(trigger->name);
    bool is_prefix = length && trigger->name[length - 1] == '*';
    return ticks > trigger->ticks && strncmp(name, trigger->name, is_prefix ? length - 1 : length + 1) == 0;
}

/* Of all the processes that are slow at once, one wins. */
static bool take_turn(struct spool_live *live, const struct spool_control *control, uint64_t now)
{
    uint64_t quiet_until = __atomic_load_n(&live->quiet_until_ticks, __ATOMIC_ACQUIRE);
    return now >= quiet_until && __atomic_load_n(&live->fired, __ATOMIC_RELAXED) < control->most_triggered &&
           __atomic_compare_exchange_n(&live->quiet_until_ticks, &quiet_until, now + control->trigger_pause_ticks,
                                       false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
}

void trigger_consider(const char *name, uint64_t start_ticks, uint64_t end_ticks)
{
    const struct spool_control *control = recorder_control();
    bool is_named = false;
    for (uint32_t i = 0; control && end_ticks > start_ticks && i < control->trigger_count; i++)
        is_named |= matches(&control->triggers[i], name, end_ticks - start_ticks);
    struct spool_live *live = is_named ? process_live() : NULL;
    if (!live || !take_turn(live, control, end_ticks))
        return;
    live->cause.ticks = end_ticks - start_ticks;
    *(char *)mempcpy(live->cause.name, name, strnlen(name, sizeof live->cause.name - 1)) = '\0';
    __atomic_fetch_add(&live->fired, 1, __ATOMIC_RELEASE);
    ask(live);
}
