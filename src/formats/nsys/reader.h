/* Nsight Systems' SQLite export (docs/reference/other-tools.md). */
#pragma once

#include "model/format.h"

reader_recognise nsys_recognise;
reader_list nsys_list;
reader_run nsys_read;
