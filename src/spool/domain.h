/* What can be traced. The numbers are stored in spools: add at the end. */
#pragma once

#include <stdint.h>

enum spool_domain {
    SPOOL_PROCESS, /* the recorder's own notes: enum spool_process_note */
    SPOOL_MARKER,
    SPOOL_MARKER_CALL, /* ROCTx's other functions */
    SPOOL_OPENMP,
    SPOOL_HIP_RUNTIME,
    SPOOL_HIP_COMPILER,
    SPOOL_HIP_GRAPH,
    SPOOL_HSA_CORE,
    SPOOL_HSA_AMD,
    SPOOL_HSA_IMAGE,
    SPOOL_HSA_FINALIZER,
    SPOOL_RCCL,
    SPOOL_KERNEL,
    SPOOL_COPY,
    SPOOL_ALLOCATION,
    SPOOL_SCRATCH,
    SPOOL_OPENCL,
    SPOOL_CUDA,
    SPOOL_CUDA_WORK, /* on with any kind of device work */
    SPOOL_MPI,
    SPOOL_DOMAIN_COUNT
};

#define SPOOL_DOMAIN_BIT(domain) (1ULL << (domain))

/* Ranges nest within their stack, but those of different stacks need not: a push may outlive the call it is in. */
enum spool_stack { SPOOL_STACK_MARKER, SPOOL_STACK_OPENMP, SPOOL_STACK_CALL, SPOOL_STACK_COUNT };

static inline enum spool_stack spool_stack_of(enum spool_domain domain)
{
    return domain == SPOOL_MARKER ? SPOOL_STACK_MARKER : domain == SPOOL_OPENMP ? SPOOL_STACK_OPENMP : SPOOL_STACK_CALL;
}

/* A domain that stands for the stack, in records that need say no more. */
static inline enum spool_domain spool_domain_on(enum spool_stack stack)
{
    return stack == SPOOL_STACK_MARKER ? SPOOL_MARKER : stack == SPOOL_STACK_OPENMP ? SPOOL_OPENMP : SPOOL_MARKER_CALL;
}

enum spool_process_note {
    SPOOL_NOTICE,       /* text for the user */
    SPOOL_THREAD_END,   /* what is still open on this thread stays unfinished */
    SPOOL_MODULE,       /* a loaded object that code addresses point into */
    SPOOL_RAISE,        /* a word N: the pushed range that has N recorded ones above it goes to the top of its stack */
    SPOOL_THREAD_BEGIN, /* a word: the tid of the thread that goes on in this stream, whose last one has ended */
};
