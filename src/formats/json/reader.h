/* The JSON of rocprofv3 and of weft (docs/reference/other-tools.md). */
#pragma once

#include "model/format.h"

reader_recognise json_recognise, json_recognise_config;
reader_list json_list;
reader_run json_read;
