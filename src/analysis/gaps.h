/* Puts each gap in a device's work down to its causes. docs/reference/analysis.md gives the rules. */
#pragma once

#include "analysis/devices.h"

/* For the gap that `work` ends. `launcher` names its thread, and its call if the trace has that. */
void gap_explain(struct devices *devices, struct device *device, struct threads *threads, const struct step *work,
                 struct launcher launcher);

/* Completes the ledgers, at the end of a process. */
void gaps_settle(struct devices *devices);
