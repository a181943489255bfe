/* The JSON that PyTorch's profiler writes (docs/reference/other-tools.md). A file is one process. */
#pragma once

#include "model/format.h"

reader_recognise kineto_recognise;
reader_list kineto_list;
reader_find_rank kineto_find_rank;
reader_run kineto_read;
