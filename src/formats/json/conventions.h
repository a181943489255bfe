/* What the writer leaves out of a record, and the reader therefore assumes. */
#pragma once

#include "model/trace.h"
#include "model/vocabulary.h"

/* Whether a host record of length 0 is an instant, unless its member `instant` says otherwise. */
static inline bool json_is_usually_instant(const struct trace *trace, const struct record *record)
{
    enum domain domain = trace_domain(trace, record);
    return domain == DOMAIN_OMPT || domain == DOMAIN_KFD ||
           (domain == DOMAIN_MARKER && strcmp(trace_text(trace, record->operation), OPERATION_MARK) == 0);
}
