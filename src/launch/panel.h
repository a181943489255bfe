/*
 * Steers a run from outside, through its control page and its files' gates. There is no socket and no ptrace: whoever
 * can open the private spool may do it.
 *
 * Two locks on the control file order the parties, and drop when their holder dies. A visitor is anybody who reads the
 * spool of a running trace; while there is one the keeper deletes nothing. One visitor at a time may capture.
 */
#pragma once

#include "base/error.h"
#include "spool/process.h"

struct panel {
    const char *folder; /* the live one; not owned */
    int fd;
    struct spool_control *control;
};

/* Call panel_close() in any case. It lets go of both locks. */
bool panel_open(struct panel *panel, const char *folder, struct error *err);
void panel_close(struct panel *panel);

/* Waits while the keeper has the spool to itself. */
void panel_visit(const struct panel *panel);

/* Whether anybody else is visiting. */
bool panel_has_visitors(const struct panel *panel);

/* For the keeper: keeps visitors out until panel_admit(). False if there are some already. */
bool panel_exclude(const struct panel *panel);
void panel_admit(const struct panel *panel);

/* False if somebody else has it. */
bool panel_reserve_capture(const struct panel *panel);

/* On standby, before a capture: wakes these processes' resting probes. Returns the pid of one that has not woken after
 * some seconds, or 0. */
uint32_t panel_wake(const struct panel *panel, uint32_t root, bool with_descendants);

/* On standby: has processes record these domains, or none. `root` is a pid, or 0 for all processes. */
void panel_capture(const struct panel *panel, uint64_t domains, uint32_t root, bool with_descendants);

/* On standby, with visitors excluded: gives the disk back what earlier captures took. Losses count from zero again
 * after a capture, which has reported them. */
void panel_tidy(const struct panel *panel, bool after_capture);
