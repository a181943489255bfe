#include "probes/cuda/streams.h"

#include "probes/cuda/library.h"
#include "probes/cuda/names.h"
#include "recorder/recorder.h"
#include "spool/cuda.h"
#include "spool/marker.h"

#include <stdatomic.h>

/* Handles below this stand for the default streams. */
enum { FIRST_REAL_STREAM = 3 };

void streams_note_new_context(void *context)
{
    uint32_t stream;
    if (cupti.GetStreamIdEx(context, NULL, 0, &stream) == CU_OK)
        recorder_define(SPOOL_CUDA_WORK, CUDA_DEFAULT_STREAM, &(uint64_t){cuda_stream_key(stream)}, 1, NULL);
}

void streams_note_context(void *context, uint32_t number)
{
    static atomic_bool is_noted[1024];
    atomic_bool *flag = &is_noted[number % (sizeof is_noted / sizeof *is_noted)];
    if (context && !*flag && !atomic_exchange(flag, true))
        streams_note_new_context(context);
}

void cuda_name_stream(const void *stream, const char *name)
{
    uint32_t id = 0;
    bool is_default = (uintptr_t)stream < FIRST_REAL_STREAM;
    if (library_is_usable() && (is_default || cupti.GetStreamIdEx(NULL, stream, 0, &id) == CU_OK))
        recorder_define(SPOOL_MARKER_CALL, SPOOL_MARKER_NAME_STREAM, &(uint64_t){is_default ? 0 : cuda_stream_key(id)},
                        1, name);
}
