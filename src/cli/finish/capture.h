/* Writes the files of a part of a running trace: what --attach, `weft snapshot` and the keeper's snapshots share. */
#pragma once

#include "cli/finish/finish.h"
#include "launch/census.h"
#include "launch/excerpt.h"

struct capture {
    const struct running_trace *source;
    struct panel panel; /* is being visited */

    /* The run's options, overlaid with the caller's. */
    struct invocation call;
    struct traced_run run;
    struct buffer saved;
    struct finisher finisher;
    struct store copy;
};

enum capture_kind { CAPTURE_WINDOW, CAPTURE_SNAPSHOT };

/* Begins a visit. Call capture_close() in any case. */
bool capture_visit(struct capture *capture, const struct running_trace *source, struct error *err);

/* Settles the names, and checks that they can be written. `given` has the caller's options; NULL in the keeper. */
bool capture_prepare(struct capture *capture, enum capture_kind kind, const struct invocation *given,
                     struct error *err);

/* Copies the excerpt, then writes its files. Sets `err` unless the failure has been reported. */
bool capture_write(struct capture *capture, const struct excerpt *excerpt, struct error *err);

void capture_close(struct capture *capture);

/* As `snapshot` of struct launch. */
void capture_on_request(const struct store *store, void *context);
