/* rocmProfileData's rpd database (docs/reference/other-tools.md). */
#pragma once

#include "model/format.h"

reader_recognise rpd_recognise;
reader_list rpd_list;
reader_run rpd_read;
