/* The CSV files of rocprofv3, rocpd and weft (docs/reference/other-tools.md). Files that share a prefix are one run. */
#pragma once

#include "model/format.h"

reader_recognise csv_recognise, csv_recognise_companion;
reader_name_run csv_name_run;
reader_list_parts csv_list;
reader_run_parts csv_read;
