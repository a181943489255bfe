/* What the writer leaves out of a record's rows, and the reader therefore assumes. */
#pragma once

#include "model/vocabulary.h"

/* A record's operation when its event's extdata names none; NULL if that is its name. */
static inline const char *usual_operation(enum record_kind kind, bool has_message)
{
    switch (kind) {
    case RECORD_RANGE:
        return has_message ? OPERATION_PUSHED_RANGE : NULL;
    case RECORD_INSTANT:
        return has_message ? OPERATION_MARK : NULL;
    case RECORD_KERNEL:
        return OPERATION_KERNEL;
    default:
        return NULL;
    }
}
