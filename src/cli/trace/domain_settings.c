#include "cli/trace/domain_settings.h"

const struct domain_setting domain_settings[SPOOL_DOMAIN_COUNT] = {
    [SPOOL_MARKER] = {"marker_api", DOMAIN_MARKER, true},
    [SPOOL_OPENMP] = {"ompt", DOMAIN_OMPT, true},
    [SPOOL_HIP_RUNTIME] = {"hip_runtime_api", DOMAIN_HIP, false},
    [SPOOL_HIP_COMPILER] = {"hip_compiler_api", DOMAIN_HIP, false},
    [SPOOL_HIP_GRAPH] = {"hip_graph", DOMAIN_GRAPH, false},
    [SPOOL_HSA_CORE] = {"hsa_core_api", DOMAIN_HSA, false},
    [SPOOL_HSA_AMD] = {"hsa_amd_ext_api", DOMAIN_HSA, false},
    [SPOOL_HSA_IMAGE] = {"hsa_image_ext_api", DOMAIN_HSA, false},
    [SPOOL_HSA_FINALIZER] = {"hsa_finalizer_ext_api", DOMAIN_HSA, false},
    [SPOOL_RCCL] = {"rccl_api", DOMAIN_RCCL, true},
    [SPOOL_KERNEL] = {"kernel", DOMAIN_KERNEL, true},
    [SPOOL_COPY] = {"memory_copy", DOMAIN_COPY, true},
    [SPOOL_ALLOCATION] = {"memory_allocation", DOMAIN_ALLOCATION, true},
    [SPOOL_SCRATCH] = {"scratch_memory", DOMAIN_SCRATCH, true},
    [SPOOL_OPENCL] = {"opencl_api", DOMAIN_OPENCL, true},
    [SPOOL_CUDA] = {"cuda_api", DOMAIN_CUDA, true},
    [SPOOL_MPI] = {"mpi_api", DOMAIN_MPI, true},
};
