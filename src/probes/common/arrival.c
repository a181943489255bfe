#include "probes/common/arrival.h"

#include "recorder/recorder.h"

#include <errno.h>

/* The linker gathers every REGISTER_ARRIVAL_WATCHER() between these two. */
extern arrival_watcher *const watchers_begin[] __asm__("__start_weft_arrivals") __attribute__((visibility("hidden")));
extern arrival_watcher *const watchers_end[] __asm__("__stop_weft_arrivals") __attribute__((visibility("hidden")));

ENTRY_POINT void __gmon_start__(void) /* NOLINT(bugprone-reserved-identifier) */
{
    int saved_errno = errno;
#ifdef WEFT_SANITIZE_THREADS
    extern void __tsan_init(void);
    __tsan_init();
#endif
    for (arrival_watcher *const *watcher = watchers_begin; watcher < watchers_end; watcher++)
        (*watcher)(__builtin_return_address(0));
    errno = saved_errno;
}
