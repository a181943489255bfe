#include "formats/nsys/reader.h"

#include "importer/importer.h"
#include "importer/sql_dialect.h"

/* clang-format off */
/* A global id is 16 bits of machine, 24 of pid and 24 of tid. A process's key is the first two. */
#define TID "globalTid & 0xffffff"
#define OF_THREADS " WHERE globalTid >> 24 = ?1"
#define OF_PROCESS " WHERE globalPid >> 24 = ?1"
#define FROM_THREADS(table) " FROM" ROWS_OF(table, "T") OF_THREADS
#define FROM_PROCESS(table) " FROM" ROWS_OF(table, "T") OF_PROCESS
#define STRING(id) "(SELECT value FROM StringIds WHERE id = " id ")"

#define OWNERS(table, id) {ROW_OWNER, table, "SELECT " id " >> 24, rowid FROM " table " ORDER BY rowid", NULL}
#define THREAD_KEYS(table) {ROW_KEY, table, "SELECT globalTid >> 24 FROM " table, NULL}, OWNERS(table, "globalTid")
#define PROCESS_KEYS(table) {ROW_KEY, table, "SELECT globalPid >> 24 FROM " table, NULL}, OWNERS(table, "globalPid")

/* A call that completes several requests has a row for each, hence DISTINCT for MPI. */
#define CALLS(table, distinct, correlation, name_id, category)                                                      \
    THREAD_KEYS(table),                                                                                             \
    {                                                                                                               \
        ROW_HOST, table,                                                                                            \
            "SELECT " distinct " start, end, " TID ", " correlation ", " STRING(name_id) ", '" category "', NULL" \
            FROM_THREADS(table), NULL                                                                               \
    }

/* NVTX's event types: 34 is a mark, 59 and 70 pushed ranges, 60 and 71 started ones, 39 a thread's name and 75 a
 * domain's. Nsight Systems reports MPI and NCCL calls as ranges in domains of those names. */
#define NVTX_DOMAIN(name) \
    "(SELECT domainId" FROM_THREADS("NVTX_EVENTS") " AND eventType = 75 AND text = '" name "')"
#define NVTX(text)                                                                                      \
    "SELECT start, CASE eventType WHEN 34 THEN start ELSE end END, " TID ", 0, " text ","               \
    " CASE WHEN eventType = 34 THEN " ROLE_MARK " WHEN eventType IN (60, 71) THEN " ROLE_STARTED        \
    " WHEN domainId IN " NVTX_DOMAIN("MPI") " THEN 'MPI_API'"                                           \
    " WHEN domainId IN " NVTX_DOMAIN("NCCL") " THEN 'RCCL_API' ELSE " ROLE_PUSHED " END, NULL"          \
    FROM_THREADS("NVTX_EVENTS") " AND eventType IN (34, 59, 60, 70, 71)"

#define WORK "SELECT start, end, deviceId, streamId, correlationId, "

/* CUPTI's kinds of copy, where an array is device memory, and those of unified memory from 11 on. */
#define DIRECTION                                                                                              \
    "CASE WHEN copyKind IN (1, 3, 11) THEN 2 WHEN copyKind IN (2, 4, 12) THEN 3 WHEN copyKind = 9 THEN 1"      \
    " WHEN copyKind IN (5, 6, 7, 8, 10, 13) THEN 4 ELSE 0 END"
_Static_assert(COPY_HOST_TO_HOST == 1 && COPY_TO_DEVICE == 2 && COPY_TO_HOST == 3 && COPY_ON_DEVICES == 4 &&
                   COPY_FILL == 5,
               "the queries spell these as numbers");

/* Memory of kind 0 is pageable, and of kind 1 pinned. */
#define COPIES(peers)                                                                              \
    WORK DIRECTION ", bytes, " peers ", 0 IN (srcKind, dstKind), 1 IN (srcKind, dstKind)"          \
    FROM_PROCESS("CUPTI_ACTIVITY_KIND_MEMCPY")

static const struct sql_query queries[] = {
    {ROW_BASE, "TARGET_INFO_SESSION_START_TIME", "SELECT utcEpochNs FROM TARGET_INFO_SESSION_START_TIME", NULL},
    {ROW_IDENTITY, "TARGET_INFO_SESSION_START_TIME", "SELECT utcEpochNs FROM TARGET_INFO_SESSION_START_TIME", NULL},
    {ROW_IDENTITY, "CUPTI_ACTIVITY_KIND_KERNEL", "SELECT start || ' ' || end FROM CUPTI_ACTIVITY_KIND_KERNEL LIMIT 64", NULL},
    {ROW_IDENTITY, "NVTX_EVENTS", "SELECT start FROM NVTX_EVENTS LIMIT 64", NULL},
    {ROW_RANK, "NVTX_EVENTS",
     "SELECT globalTid >> 24, substr(text, 10) FROM NVTX_EVENTS WHERE eventType = 39 AND text GLOB 'MPI Rank [0-9]*'"
     " ORDER BY rowid DESC", NULL},
    {ROW_RANK, "MPI_RANKS", "SELECT globalTid >> 24, rank FROM MPI_RANKS", ""},

    {ROW_PROCESS, "StringIds", "SELECT ?1 & 0xffffff, NULL, NULL", NULL},
    {ROW_PROCESS, "PROCESSES", "SELECT NULL, name, NULL FROM PROCESSES" OF_PROCESS, ""},
    {ROW_PROCESS, "TARGET_INFO_SYSTEM_ENV", "SELECT NULL, NULL, value FROM TARGET_INFO_SYSTEM_ENV WHERE name = 'Hostname'", ""},
    {ROW_THREAD, "ThreadNames", "SELECT " TID ", " STRING("nameId") " FROM ThreadNames" OF_THREADS, ""},
    {ROW_THREAD, "NVTX_EVENTS", "SELECT " TID ", text" FROM_THREADS("NVTX_EVENTS") " AND eventType = 39", NULL},
    {ROW_GPU, "TARGET_INFO_GPU", "SELECT cuDevice, name FROM TARGET_INFO_GPU WHERE cuDevice >= 0",
     "SELECT id, name FROM TARGET_INFO_GPU"},
    /* Under CUDA_VISIBLE_DEVICES a process has ordinals of its own. */
    {ROW_GPU, "TARGET_INFO_CUDA_DEVICE",
     "SELECT D.cudaId, G.name FROM TARGET_INFO_CUDA_DEVICE D JOIN TARGET_INFO_GPU G ON G.id = D.gpuId"
     " WHERE D.pid = ?1 & 0xffffff", ""},
    {ROW_STREAM, "TARGET_INFO_NVTX_CUDA_STREAM",
     "SELECT streamId, name FROM TARGET_INFO_NVTX_CUDA_STREAM WHERE processId = ?1 & 0xffffff", ""},

    CALLS("CUPTI_ACTIVITY_KIND_RUNTIME", "", "correlationId", "nameId", "CUDA_RUNTIME_API"),
    CALLS("CUPTI_ACTIVITY_KIND_DRIVER", "", "correlationId", "nameId", "CUDA_DRIVER_API"),
    CALLS("CUBLAS_EVENTS", "", "0", "nameId", "CUBLAS_API"),
    CALLS("CUDNN_EVENTS", "", "0", "nameId", "CUDNN_API"),
    CALLS("OSRT_API", "", "0", "nameId", "OS_RUNTIME_API"),
    CALLS("MPI_P2P_EVENTS", "DISTINCT", "0", "textId", "MPI_API"),
    CALLS("MPI_COLLECTIVES_EVENTS", "DISTINCT", "0", "textId", "MPI_API"),
    CALLS("MPI_START_WAIT_EVENTS", "DISTINCT", "0", "textId", "MPI_API"),
    CALLS("MPI_OTHER_EVENTS", "DISTINCT", "0", "textId", "MPI_API"),
    THREAD_KEYS("NVTX_EVENTS"),
    {ROW_HOST, "NVTX_EVENTS", NVTX("coalesce(text, " STRING("textId") ")"), NVTX("text")},

    PROCESS_KEYS("CUPTI_ACTIVITY_KIND_KERNEL"),
    {ROW_KERNEL, "CUPTI_ACTIVITY_KIND_KERNEL",
     WORK STRING("demangledName") ", gridX * blockX, gridY * blockY, gridZ * blockZ, blockX, blockY, blockZ,"
     " staticSharedMemory + dynamicSharedMemory, localMemoryPerThread, registersPerThread"
     FROM_PROCESS("CUPTI_ACTIVITY_KIND_KERNEL"), NULL},
    /* Unless told otherwise, Nsight Systems times a graph as a whole. */
    PROCESS_KEYS("CUPTI_ACTIVITY_KIND_GRAPH_TRACE"),
    {ROW_KERNEL, "CUPTI_ACTIVITY_KIND_GRAPH_TRACE",
     WORK "'CUDA graph ' || graphId, 0, 0, 0, 0, 0, 0, 0, 0, 0" FROM_PROCESS("CUPTI_ACTIVITY_KIND_GRAPH_TRACE"), NULL},
    PROCESS_KEYS("CUPTI_ACTIVITY_KIND_MEMCPY"),
    {ROW_COPY, "CUPTI_ACTIVITY_KIND_MEMCPY", COPIES("srcDeviceId, dstDeviceId"), COPIES("NULL, NULL")},
    PROCESS_KEYS("CUPTI_ACTIVITY_KIND_MEMSET"),
    {ROW_COPY, "CUPTI_ACTIVITY_KIND_MEMSET", WORK "5, bytes, NULL, NULL, 0, 0" FROM_PROCESS("CUPTI_ACTIVITY_KIND_MEMSET"), NULL},
    OWNERS("CUDA_GPU_MEMORY_USAGE_EVENTS", "globalPid"),
    {ROW_ALLOCATION, "CUDA_GPU_MEMORY_USAGE_EVENTS",
     "SELECT start, start, CASE WHEN memKind > 1 THEN deviceId END, address, correlationId, memoryOperationType = 1, bytes"
     FROM_PROCESS("CUDA_GPU_MEMORY_USAGE_EVENTS"), NULL},
    {0},
};

/* clang-format on */

static const struct sql_dialect nsys = {"StringIds", queries};

bool nsys_recognise(const char *path, const char *head, size_t size)
{
    return sql_recognise(&nsys, path, head, size);
}

bool nsys_list(const char *path, struct process_key **keys, struct error *err)
{
    return sql_list(&nsys, path, keys, err);
}

bool nsys_read(const char *path, struct feed *feed, struct error *err)
{
    return sql_read(&nsys, path, feed, err);
}
