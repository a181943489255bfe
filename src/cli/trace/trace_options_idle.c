/* rocprofv3's options that weft does not act on itself: those it has no need of, and those it has not built. */
#include "cli/trace/trace_settings.h"

#define IDLE(option_name, option_kind) .name = (option_name), .kind = (option_kind), .traits = OPTION_HIDDEN
#define UNBUILT(option_name, option_kind) .name = (option_name), .kind = (option_kind), .traits = OPTION_UNBUILT
#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})

static const struct command_option idle[] = {
    {IDLE("perfetto-backend", OPTION_CHOICE), CHOICES("inprocess"), .refused_choices = perfetto_backends_refused,
     .variable = "ROCPROF_PERFETTO_BACKEND"},
    {IDLE("disable-signal-handlers", OPTION_BOOL)},
    {IDLE("process-sync", OPTION_BOOL)},
    {IDLE("sdk-soversion", OPTION_NUMBER)},
    {IDLE("sdk-version", OPTION_TEXT)},
    {IDLE("suppress-marker-preload", OPTION_BOOL)},
    {IDLE("readlink", OPTION_BOOL)},
    {IDLE("realpath", OPTION_BOOL)},

    /* These only qualify an unbuilt option, and alone do nothing in rocprofv3 either. */
    {IDLE("pc-sampling-beta-enabled", OPTION_BOOL)},
    {IDLE("spm-beta-enabled", OPTION_BOOL)},
    {IDLE("spm-sample-interval", OPTION_NUMBER)},
    {IDLE("spm-sample-interval-unit", OPTION_CHOICE), CHOICES("sclk_cycles")},
    {IDLE("att-serialize-all", OPTION_BOOL)},
    {IDLE("att-no-intercept", OPTION_BOOL)},
    {IDLE("att-perfcounter-target-only", OPTION_BOOL)},
    {IDLE("att-library-path", OPTION_LIST)},
    {IDLE("att-target-cu", OPTION_TEXT)},
    {IDLE("att-simd-select", OPTION_TEXT)},
    {IDLE("att-buffer-size", OPTION_TEXT)},
    {IDLE("att-shader-engine-mask", OPTION_TEXT)},
    {IDLE("att-gpu-index", OPTION_TEXT)},
    {IDLE("att-perfcounters", OPTION_TEXT)},
    {IDLE("att-perfcounter-ctrl", OPTION_TEXT)},
    {IDLE("att-activity", OPTION_TEXT)},
    {IDLE("att-consecutive-kernels", OPTION_TEXT)},
    {0},
};

static const struct command_option unbuilt[] = {
    {UNBUILT("pc-sampling-method", OPTION_CHOICE), CHOICES("stochastic", "host_trap"),
     .variable = "ROCPROF_PC_SAMPLING_METHOD", .help = "sample program counters"},
    {UNBUILT("pc-sampling-unit", OPTION_CHOICE), CHOICES("instructions", "cycles", "time"),
     .help = "the unit of the interval"},
    {UNBUILT("pc-sampling-interval", OPTION_NUMBER), .help = "how often to sample"},
    {UNBUILT("spm", OPTION_LIST), .argument = "COUNTER", .help = "streaming counters"},
    {UNBUILT("advanced-thread-trace", OPTION_BOOL), .alias = "att", .variable = "ROCPROF_ADVANCED_THREAD_TRACE",
     .help = "instruction-level thread trace"},
    {UNBUILT("kfd-trace", OPTION_BOOL), .help = "the next four"},
    {UNBUILT("kfd-page-migration-trace", OPTION_BOOL), .variable = "ROCPROF_KFD_PAGE_MIGRATION_TRACE",
     .help = "the driver's page migrations"},
    {UNBUILT("kfd-page-mapping-trace", OPTION_BOOL), .variable = "ROCPROF_KFD_PAGE_MAPPING_TRACE",
     .help = "its page faults and unmappings"},
    {UNBUILT("kfd-queue-trace", OPTION_BOOL), .variable = "ROCPROF_KFD_QUEUE_TRACE", .help = "its queue evictions"},
    {UNBUILT("kfd-dropped-events-trace", OPTION_BOOL), .variable = "ROCPROF_KFD_DROPPED_EVENTS_TRACE",
     .help = "the events that it dropped"},
    {UNBUILT("rocdecode-trace", OPTION_BOOL), .variable = "ROCPROF_ROCDECODE_API_TRACE", .help = "rocDecode calls"},
    {UNBUILT("rocjpeg-trace", OPTION_BOOL), .variable = "ROCPROF_ROCJPEG_API_TRACE", .help = "rocJPEG calls"},
    {UNBUILT("rocshmem-trace", OPTION_BOOL), .variable = "ROCPROF_ROCSHMEM_API_TRACE", .help = "rocSHMEM calls"},
    {UNBUILT("hipfile-trace", OPTION_BOOL), .variable = "ROCPROF_HIPFILE_API_TRACE", .help = "hipFile calls"},
    {.name = "benchmark-mode",
     .kind = OPTION_CHOICE,
     .traits = OPTION_UNBUILT | OPTION_HIDDEN,
     CHOICES("disabled-sdk-contexts", "sdk-buffer-overhead", "sdk-callback-overhead", "tool-runtime-overhead",
             "execution-profile")},
    {0},
};

const struct option_group trace_idle_options = {"No effect", idle};
const struct option_group trace_unbuilt_options = {"Not built yet; the command goes to AMD's rocprofv3", unbuilt};
