/* The parts of the OpenMP probe, as they see each other. */
#pragma once

#include "probes/common/modules.h"
#include "probes/ompt/interface.h"
#include "spool/openmp.h"

/* Set before the first callback. */
struct tool {
    uint64_t operations;       /* OPENMP_BIT()s to record */
    struct code_range runtime; /* empty if it is linked into the program */
    tool_get_task_info get_task_info;
};

extern struct tool tool __attribute__((visibility("hidden")));

static inline bool tool_wants(enum openmp_operation operation)
{
    return tool.operations & OPENMP_BIT(operation);
}

/* What the run asks for: OPENMP_BIT()s, 0 if the process is not traced. */
uint64_t tool_asked_operations(void);

void host_subscribe(tool_set_callback set);

/* Whether the run asks for anything that target regions give: their own events, or the work of a host device. */
bool target_is_asked(void);
void target_subscribe(tool_set_callback set);
bool target_is_reported(void);

/* Tells the user if target regions are asked for but cannot be had. For when the offloading runtime has started. */
void target_check_subscription(void);
