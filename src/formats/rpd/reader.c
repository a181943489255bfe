#include "formats/rpd/reader.h"

#include "importer/sql_dialect.h"

/* clang-format off */
/* A process's key is its pid. Device work belongs to that of its call, or else to the first. */
#define FIRST_PID "coalesce((SELECT pid FROM rocpd_api LIMIT 1), 0)"

/* From schema 3 on, arguments have a table of strings of their own. */
#define CALLS(strings)                                                                                        \
    "SELECT A.start, A.end, A.tid, CASE N.string WHEN 'UserMarker' THEN 0 ELSE A.id END,"                     \
    " CASE N.string WHEN 'UserMarker' THEN D.string ELSE N.string END,"                                       \
    " CASE WHEN N.string IS NOT 'UserMarker' THEN 'RPD' WHEN A.start = A.end THEN " ROLE_MARK " ELSE " ROLE_PUSHED " END," \
    " CASE WHEN N.string IS NOT 'UserMarker' THEN D.string END"                                               \
    " FROM" ROWS_OF("rocpd_api", "A") " LEFT JOIN rocpd_string N ON N.id = A.apiName_id"                      \
    " LEFT JOIN " strings " D ON D.id = A.args_id WHERE A.pid = ?1"

#define WITH_TYPE " LEFT JOIN rocpd_string T ON T.id = O.opType_id"
#define WITH_CALL " LEFT JOIN temp.launches L ON L.op_id = O.id LEFT JOIN rocpd_api A ON A.id = L.api_id"
#define OWNER "coalesce(A.pid, " FIRST_PID ")"
#define WORK(columns, details, condition)                                                                      \
    "SELECT O.start, O.end, O.gpuId, O.queueId, L.api_id, " columns " FROM" ROWS_OF("rocpd_op", "O") WITH_TYPE \
    " LEFT JOIN rocpd_string N ON N.id = O.description_id" WITH_CALL                                           \
    " LEFT JOIN " details " D ON D.api_ptr_id = L.api_id WHERE " OWNER " = ?1 AND " condition

#define IS_FILL "(T.string LIKE 'Fill%' OR T.string LIKE '%Memset%')"
#define IS_COPY "(T.string LIKE '%Copy%' OR T.string LIKE '%Memcpy%' OR " IS_FILL ")"
#define IS_KERNEL "(NOT " IS_COPY " AND (T.string LIKE '%Kernel%' OR T.string LIKE '%Task%'))"

/* The tracer has several sources, which fill the same columns differently. Each leaves records of its own overhead. */
#define SOURCE_IS(name) "EXISTS (SELECT 1 FROM temp.telling_strings WHERE string GLOB '" name "DataSource::*')"

/* rocprofiler-sdk gives the grid in work-items, as two of HIP's launch calls take it; the others take workgroups. */
#define CALLS_IN_ITEMS "'hipExtModuleLaunchKernel', 'hipHccModuleLaunchKernel'"
#define GRID(axis)                                                                                   \
    "D.grid" axis " * CASE WHEN " SOURCE_IS("Rocprof") " OR A.apiName_id IN (SELECT id FROM temp.telling_strings" \
    " WHERE string IN (" CALLS_IN_ITEMS ")) THEN 1 ELSE D.workgroup" axis " END, "

/* As enum copy_direction. A type is CopyHostToDevice or MEMORY_COPY_HOST_TO_DEVICE, or else says nothing. Then `kind`
 * is a hipMemcpyKind, but from HIP's own profiler a HipCopyKindExt. */
#define DIRECTION                                                                                          \
    "CASE WHEN " IS_FILL " OR N.string = 'Fill' THEN 5 WHEN T.string LIKE '%Host%To%Host' THEN 1"          \
    " WHEN T.string LIKE '%Host%To%Device' THEN 2 WHEN T.string LIKE '%Device%To%Host' THEN 3"             \
    " WHEN T.string LIKE '%Device%To%Device' THEN 4"                                                       \
    " WHEN " SOURCE_IS("Clr") " THEN CASE WHEN D.kind BETWEEN 1 AND 11 THEN min((D.kind + 5) / 3, 4) ELSE 0 END" \
    " WHEN D.kind IN (1, 2, 3) THEN D.kind + 1 ELSE 0 END"

/* The tracer keeps a size in an int. */
#define SIZE "CASE WHEN D.size < 0 THEN D.size & 0xffffffff ELSE D.size END"

static const struct sql_query queries[] = {
    {ROW_KEY, "rocpd_api", "SELECT pid FROM rocpd_api", NULL},
    {ROW_KEY, "rocpd_op", "SELECT " FIRST_PID " FROM rocpd_op LIMIT 1", NULL},
    {ROW_IDENTITY, "rocpd_api", "SELECT start FROM rocpd_api LIMIT 64", NULL},
    {ROW_IDENTITY, "rocpd_op", "SELECT start || ' ' || end FROM rocpd_op LIMIT 64", NULL},
    {ROW_SETUP, "rocpd_op", "CREATE TEMP TABLE launches (op_id INTEGER PRIMARY KEY, api_id)", NULL},
    {ROW_SETUP, "rocpd_op",
     "INSERT INTO launches SELECT op_id, min(api_id) FROM rocpd_api_ops WHERE typeof(op_id) = 'integer' GROUP BY 1", NULL},
    {ROW_SETUP, "rocpd_op",
     "CREATE TEMP TABLE telling_strings AS SELECT id, string FROM rocpd_string"
     " WHERE string GLOB '*DataSource::*' OR string IN (" CALLS_IN_ITEMS ")", NULL},
    {ROW_OWNER, "rocpd_api", "SELECT pid, rowid FROM rocpd_api ORDER BY rowid", NULL},
    {ROW_OWNER, "rocpd_op", "SELECT " OWNER ", O.rowid FROM rocpd_op O" WITH_CALL " ORDER BY O.rowid", NULL},
    {ROW_PROCESS, "rocpd_op", "SELECT ?1, NULL, NULL", NULL},
    {ROW_HOST, "rocpd_api", CALLS("rocpd_ustring"), CALLS("rocpd_string")},
    {ROW_KERNEL, "rocpd_op",
     WORK("N.string, " GRID("X") GRID("Y") GRID("Z")
          "D.workgroupX, D.workgroupY, D.workgroupZ, D.groupSegmentSize, D.privateSegmentSize, 0",
          "rocpd_kernelapi", IS_KERNEL), NULL},
    {ROW_COPY, "rocpd_op", WORK(DIRECTION ", " SIZE ", NULL, NULL, 0, D.pinned", "rocpd_copyapi", IS_COPY), NULL},
    {ROW_LEFT_OUT, "rocpd_op",
     "SELECT T.string, count(*) FROM rocpd_op O" WITH_TYPE " WHERE (" IS_COPY " OR " IS_KERNEL ") IS NOT TRUE GROUP BY 1", NULL},
    {ROW_LEFT_OUT, "rocpd_counter", "SELECT 'counter values', count(*) FROM rocpd_counter", NULL},
    {0},
};

/* clang-format on */

static const struct sql_dialect rpd = {"rocpd_api_ops", queries};

bool rpd_recognise(const char *path, const char *head, size_t size)
{
    return sql_recognise(&rpd, path, head, size);
}

bool rpd_list(const char *path, struct process_key **keys, struct error *err)
{
    return sql_list(&rpd, path, keys, err);
}

bool rpd_read(const char *path, struct feed *feed, struct error *err)
{
    return sql_read(&rpd, path, feed, err);
}
