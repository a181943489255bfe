#include "recorder/recorder.h"

/* GCC's AddressSanitizer refuses to start behind a preloaded library, lest that one replace malloc(). This one does
 * not. The launcher says the same in ASAN_OPTIONS, for programs with defaults of their own; but scripts set that anew.
 */
ENTRY_POINT const char *__asan_default_options(void) /* NOLINT(bugprone-reserved-identifier) */
{
    return "verify_asan_link_order=0";
}
