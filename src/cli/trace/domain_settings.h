/* What the command knows of each thing that can be traced. */
#pragma once

#include "model/category.h"
#include "spool/domain.h"

struct domain_setting {
    const char *config_key;     /* rocprofv3's name for it in `config`; NULL if no option asks for it */
    enum domain written;        /* where its records end up */
    bool is_in_both_aggregates; /* --runtime-trace and --sys-trace turn it on; the others have rules of their own */
};

extern const struct domain_setting domain_settings[SPOOL_DOMAIN_COUNT];
