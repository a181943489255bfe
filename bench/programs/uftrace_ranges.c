/* ranges.c for uftrace, whose ranges are functions: it calls the hooks that -finstrument-functions would. */
void __cyg_profile_func_enter(void *function, void *caller); /* NOLINT(bugprone-reserved-identifier) */
void __cyg_profile_func_exit(void *function, void *caller);  /* NOLINT(bugprone-reserved-identifier) */

static void range(void)
{
}

#define PUSH(name, number) __cyg_profile_func_enter(range, __builtin_return_address(0))
#define POP() __cyg_profile_func_exit(range, __builtin_return_address(0))

#include "ranges.c" /* NOLINT(bugprone-suspicious-include) */
