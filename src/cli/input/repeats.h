/* Sees to it that no event is read twice. */
#pragma once

#include "cli/input/inputs_state.h"

/* Leaves each process in `inputs` once, in order of guid. Of its snapshots and captures, those stay whose time no other
 * covers. Fails if two overlap only in part: their events cannot be paired, as each has its own ids and clock table. */
bool repeats_drop(struct inputs *inputs, struct error *err);
