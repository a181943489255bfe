#include "formats/rocpd/schema.h"

/*
 * Every join matches the guid as well as the id. CROSS JOIN holds SQLite to the order written, records outermost and
 * each definition found by its key: the file has no statistics from which it could choose well. An optional single
 * value is a subquery, which costs nothing unless it is asked for. Only a record and its event may change places: a
 * join of two views on stack_id must find the event first, through an index that SQLite makes for the query.
 */

/* clang-format off */
#define MATCH(alias, owner, key)         #alias ".id = " #owner "." #key " AND " #alias ".guid = " #owner ".guid"
#define NEEDS(table, alias, owner, key)  "\nCROSS JOIN rocpd_" #table " " #alias " ON " MATCH(alias, owner, key)
#define MAY_HAVE(table, alias, owner, key) "\nLEFT JOIN rocpd_" #table " " #alias " ON " MATCH(alias, owner, key)
#define VALUE(table, column, owner, key) "(SELECT X." #column " FROM rocpd_" #table " X WHERE " MATCH(X, owner, key) ")"
#define STRING(owner, key)               VALUE(string, string, owner, key)
#define MEMBER(path)                     "json_extract(R.extdata, '$." path "')"

/* No table has an index on event_id. The LIMIT makes SQLite set the rows aside, and index them for the query. */
#define BY_EVENT(table, columns, owner) \
    "\nCROSS JOIN (SELECT " columns " FROM rocpd_" #table " LIMIT -1) R ON R.event_id = " #owner ".event_id AND R.guid = " #owner ".guid"

/* R is the record, E its event, P its process, T its thread, A its agent, S its kernel symbol. */
#define EVENT     NEEDS(event, E, R, event_id)
#define OWN_EVENT "\nJOIN rocpd_event E ON " MATCH(E, R, event_id)
#define PROCESS   NEEDS(info_process, P, R, pid)
#define THREAD    NEEDS(info_thread, T, R, tid)
#define SYMBOL    NEEDS(info_kernel_symbol, S, R, kernel_id)
#define CATEGORY  STRING(E, category_id) " AS category"
#define DURATION  "R.end - R.start AS duration"
#define SPAN      "R.start, R.end, " DURATION
#define IDS       "E.stack_id, E.parent_stack_id, E.correlation_id AS corr_id"
#define NODE      "N.id AS nid, N.machine_id, N.system_name, N.hostname, N.release AS system_release, N.version AS system_version"
#define AGENT(alias, prefix) \
    #alias ".absolute_index AS " prefix "agent_abs_index, " #alias ".logical_index AS " prefix "agent_log_index, " \
    #alias ".type_index AS " prefix "agent_type_index, " #alias ".type AS " prefix "agent_type"

#define COUNTER_HEAD \
    "V.guid, R.dispatch_id, R.kernel_id, R.event_id, E.correlation_id, E.stack_id, E.parent_stack_id, P.pid, T.tid," \
    " R.agent_id, " AGENT(A, "") ", R.queue_id, R.grid_size_x, R.grid_size_y, R.grid_size_z," \
    " R.grid_size_x * R.grid_size_y * R.grid_size_z AS grid_size, " SCHEMA_KERNEL_NAME " AS kernel_name, " \
    STRING(R, region_name_id) " AS kernel_region, R.workgroup_size_x, R.workgroup_size_y, R.workgroup_size_z," \
    " R.workgroup_size_x * R.workgroup_size_y * R.workgroup_size_z AS workgroup_size," \
    " R.group_segment_size AS lds_block_size, R.private_segment_size AS scratch_size, S.arch_vgpr_count AS vgpr_count," \
    " S.accum_vgpr_count, S.sgpr_count, C.name AS counter_name, C.symbol AS counter_symbol, C.component, C.description," \
    " C.block, C.expression, C.value_type, C.id AS counter_id"
#define COUNTER_TAIL   CATEGORY ", R.nid, E.extdata, S.code_object_id"
#define COUNTER_VALUES "\nFROM rocpd_pmc_event V" BY_EVENT(kernel_dispatch, "*", V) NEEDS(info_pmc, C, V, pmc_id) EVENT SYMBOL PROCESS
#define COUNTER_PLACES NEEDS(info_agent, A, R, agent_id) THREAD

#define KERNEL_TIMES "SELECT " SCHEMA_KERNEL_NAME " AS name, " DURATION " FROM rocpd_kernel_dispatch R" SYMBOL
#define NAMED_TIMES(table) "\nUNION ALL SELECT N.string, R.end - R.start FROM rocpd_" #table " R" NEEDS(string, N, R, name_id)
#define TOP(times) \
    "SELECT name, count(*) AS total_calls, sum(duration) / 1000.0 AS total_duration," \
    " sum(duration) / count(*) / 1000.0 AS average, sum(duration) * 100.0 / sum(sum(duration)) OVER () AS percentage" \
    "\nFROM (" times ")\nGROUP BY name ORDER BY total_duration DESC"

/* One side of each message. Steps 0 and 1 send, 4 and 5 deliver. */
#define OWN_RANK     "(SELECT X.rank FROM weft_process X WHERE " MATCH(X, R, pid) ") AS rank"
#define COMMUNICATOR "(SELECT coalesce(nullif(X.name, ''), X.members) FROM weft_communicator X WHERE " MATCH(X, R, communicator_id) ") AS communicator"
#define SIDE(time, steps) \
    "(SELECT R.guid, " OWN_RANK ", R.peer_rank, R.tag, R.size, " COMMUNICATOR ", " time " AS time, " STRING(R, name_id) " AS call," \
    " R.message_id FROM weft_message R WHERE R.step IN (" steps ") LIMIT -1)"

const struct view schema_views[] = {
    {"processes",
     "SELECT " NODE ", P.guid, P.ppid, P.pid, P.init, P.start, P.end, P.fini, P.command"
     "\nFROM rocpd_info_process P" NEEDS(info_node, N, P, nid)},
    {"threads",
     "SELECT " NODE ", R.guid, P.ppid, P.pid, R.tid, R.start, R.end, R.name"
     "\nFROM rocpd_info_thread R" PROCESS NEEDS(info_node, N, R, nid)},
    {"code_objects",
     "SELECT R.id, R.guid, R.nid, P.pid, A.absolute_index AS agent_abs_index, R.uri, R.load_base, R.load_size,"
     " R.load_delta, R.storage_type AS storage_type_str, " MEMBER("size") " AS code_object_size, "
     MEMBER("storage_type") " AS storage_type, " MEMBER("memory_base") " AS memory_base, "
     MEMBER("memory_size") " AS memory_size"
     "\nFROM rocpd_info_code_object R" NEEDS(info_agent, A, R, agent_id) PROCESS},
    {"kernel_symbols",
     "SELECT R.id, R.guid, R.nid, P.pid, R.code_object_id, R.kernel_name, R.display_name, R.kernel_object,"
     " R.kernarg_segment_size, R.kernarg_segment_alignment, R.group_segment_size, R.private_segment_size, R.sgpr_count,"
     " R.arch_vgpr_count, R.accum_vgpr_count, " MEMBER("size") " AS kernel_symbol_size, " MEMBER("kernel_id") " AS kernel_id, "
     MEMBER("kernel_code_entry_byte_offset") " AS kernel_code_entry_byte_offset, "
     MEMBER("formatted_kernel_name") " AS formatted_kernel_name, " MEMBER("demangled_kernel_name") " AS demangled_kernel_name, "
     MEMBER("truncated_kernel_name") " AS truncated_kernel_name, " MEMBER("kernel_address.handle") " AS kernel_address"
     "\nFROM rocpd_info_kernel_symbol R" PROCESS},
    {"regions",
     "SELECT R.id, R.guid, " CATEGORY ", N.string AS name, R.nid, P.pid, T.tid, " SPAN ", R.event_id, " IDS ","
     " E.extdata, E.call_stack, E.line_info"
     "\nFROM rocpd_region R" OWN_EVENT NEEDS(string, N, R, name_id) THREAD PROCESS},
    {"samples",
     "SELECT R.id, R.guid, " CATEGORY ", " STRING(K, name_id) " AS name, K.nid, P.pid, T.tid, R.timestamp, R.event_id, " IDS ","
     " E.extdata, E.call_stack, E.line_info"
     "\nFROM rocpd_sample R" OWN_EVENT NEEDS(track, K, R, track_id) NEEDS(info_thread, T, K, tid) NEEDS(info_process, P, K, pid)},
    {"sample_regions",
     "SELECT id, guid, category, name, nid, pid, tid, timestamp AS start, timestamp AS \"end\", 0 AS duration, event_id,"
     " stack_id, parent_stack_id, corr_id, extdata, call_stack, line_info\nFROM samples"},
    {"regions_and_samples", "SELECT * FROM regions UNION ALL SELECT * FROM sample_regions"},
    {"region_args",
     "SELECT R.id, R.guid, R.nid, P.pid, G.type, G.name, G.value"
     "\nFROM rocpd_arg G" BY_EVENT(region, "id, guid, nid, pid, event_id", G) PROCESS},
    {"events_args",
     "SELECT R.event_id, " CATEGORY ", E.stack_id, E.parent_stack_id, E.correlation_id, R.position AS arg_position,"
     " R.type AS arg_type, R.name AS arg_name, R.value AS arg_value, E.call_stack, E.line_info, R.extdata"
     "\nFROM rocpd_arg R" EVENT},
    {"stream_args",
     "SELECT R.id AS argument_id, R.event_id, R.position AS arg_position, R.type AS arg_type, R.value AS arg_value,"
     " M.id AS stream_id, M.nid, P.pid, M.name AS stream_name, M.extdata"
     "\nFROM rocpd_arg R\nCROSS JOIN rocpd_info_stream M ON M.id = " MEMBER("stream_id") " AND M.guid = R.guid"
     NEEDS(info_process, P, M, pid) "\nWHERE R.name = 'stream'"},
    {"kernels",
     "SELECT R.id, R.guid, T.tid, " CATEGORY ", N.string AS region, " SCHEMA_KERNEL_NAME " AS name, R.nid, P.pid, " AGENT(A, "") ","
     " S.code_object_id, R.kernel_id, R.dispatch_id, R.stream_id, R.queue_id, R.graph_exec_id, R.graph_node_id,"
     " Q.name AS queue, " VALUE(info_stream, name, R, stream_id) " AS stream, " SPAN ","
     " R.grid_size_x AS grid_x, R.grid_size_y AS grid_y, R.grid_size_z AS grid_z, R.workgroup_size_x AS workgroup_x,"
     " R.workgroup_size_y AS workgroup_y, R.workgroup_size_z AS workgroup_z, R.group_segment_size AS lds_size,"
     " R.private_segment_size AS scratch_size, S.arch_vgpr_count AS vgpr_count, S.accum_vgpr_count, S.sgpr_count,"
     " S.group_segment_size AS static_lds_size, S.private_segment_size AS static_scratch_size, R.event_id, " IDS
     "\nFROM rocpd_kernel_dispatch R" OWN_EVENT SYMBOL NEEDS(info_agent, A, R, agent_id) THREAD PROCESS
     NEEDS(string, N, R, region_name_id) NEEDS(info_queue, Q, R, queue_id)},
    {"memory_copies",
     "SELECT R.id, R.guid, " CATEGORY ", R.nid, P.pid, T.tid, " SPAN ", N.string AS name, "
     STRING(R, region_name_id) " AS region_name, R.stream_id, R.queue_id, R.graph_exec_id, R.graph_node_id, "
     VALUE(info_stream, name, R, stream_id) " AS stream_name, " VALUE(info_queue, name, R, queue_id) " AS queue_name,"
     " R.size, D.name AS dst_device, " AGENT(D, "dst_") ", R.dst_address, A.name AS src_device, " AGENT(A, "src_") ","
     " R.src_address, " IDS
     "\nFROM rocpd_memory_copy R" OWN_EVENT NEEDS(string, N, R, name_id) NEEDS(info_agent, D, R, dst_agent_id)
     NEEDS(info_agent, A, R, src_agent_id) THREAD PROCESS},
    {"memory_allocations",
     "SELECT R.id, R.guid, " CATEGORY ", R.nid, P.pid, T.tid, " SPAN ", R.type, R.level, A.name AS agent_name, " AGENT(A, "") ","
     " R.address, R.size, R.queue_id, " VALUE(info_queue, name, R, queue_id) " AS queue_name, R.stream_id, "
     VALUE(info_stream, name, R, stream_id) " AS stream_name, " IDS
     "\nFROM rocpd_memory_allocate R" OWN_EVENT THREAD PROCESS MAY_HAVE(info_agent, A, R, agent_id)},
    {"scratch_memory",
     "SELECT R.id, R.guid, R.nid, P.pid, R.type AS operation, A.name AS agent_name, " AGENT(A, "") ", R.queue_id, T.tid, "
     MEMBER("flags") " AS alloc_flags, " SPAN ", R.size, R.address, E.correlation_id, " IDS ", " CATEGORY ","
     " E.extdata AS event_extdata"
     "\nFROM rocpd_memory_allocate R" OWN_EVENT THREAD PROCESS MAY_HAVE(info_agent, A, R, agent_id)
     "\nWHERE R.level = 'SCRATCH' ORDER BY R.start"},
    {"graph_launches",
     "SELECT R.id, R.guid, R.nid, P.pid, T.tid, R.agent_id, " AGENT(A, "") ", R.queue_id, "
     VALUE(info_queue, name, R, queue_id) " AS queue, 'Graph Execution' AS name, " SPAN ", R.graph_exec_id,"
     " R.kernel_dispatch_count, R.event_id, " IDS
     "\nFROM rocpd_graph_launch R" OWN_EVENT THREAD PROCESS MAY_HAVE(info_agent, A, R, agent_id)},
    {"pmc_info",
     "SELECT R.id, R.guid, R.nid, P.pid, A.absolute_index AS agent_abs_index, R.is_constant, R.is_derived, R.name,"
     " R.description, R.block, R.expression"
     "\nFROM rocpd_info_pmc R" NEEDS(info_agent, A, R, agent_id) PROCESS},
    {"pmc_events",
     "SELECT V.id, V.guid, V.pmc_id, V.event_id, " CATEGORY ", " SCHEMA_KERNEL_NAME " AS name, R.nid, P.pid, R.dispatch_id, " SPAN ","
     " C.name AS counter_name, V.value AS counter_value" COUNTER_VALUES},
    {"counters_collection",
     "SELECT min(V.id) AS id, " COUNTER_HEAD ", sum(V.value) AS value, R.start, R.end, C.is_constant, C.is_derived, "
     DURATION ", " COUNTER_TAIL COUNTER_VALUES COUNTER_PLACES
     "\nWHERE V.sample_id IS NULL GROUP BY V.guid, R.dispatch_id, C.name, R.agent_id"},
    {"spm_counters",
     "SELECT V.id, " COUNTER_HEAD ", V.xcc, V.shader_engine, V.instance, V.value, M.timestamp, C.is_constant,"
     " C.is_derived, " COUNTER_TAIL COUNTER_VALUES COUNTER_PLACES NEEDS(sample, M, V, sample_id)},

    {"messages",
     "SELECT S.rank AS sender, S.peer_rank AS receiver, S.communicator, S.tag, S.size, S.time AS send_time,"
     " D.time AS receive_time, S.call AS send_call, D.call AS receive_call, S.guid AS sender_guid, D.guid AS receiver_guid"
     "\nFROM " SIDE("R.start + R.inset", "0, 1") " S\nLEFT JOIN " SIDE("R.end - R.inset", "4, 5") " D ON D.message_id = S.message_id"
     "\nUNION ALL SELECT D.peer_rank, D.rank, D.communicator, D.tag, D.size, NULL, D.time, NULL, D.call, NULL, D.guid"
     "\nFROM " SIDE("R.end - R.inset", "4, 5") " D WHERE D.message_id IS NULL"
     "\nOR D.message_id NOT IN (SELECT message_id FROM weft_message WHERE step IN (0, 1) AND message_id IS NOT NULL)"},
    {"collectives",
     "SELECT R.id, R.guid, " OWN_RANK ", R.collective_id, R.operation, " STRING(R, name_id) " AS call, " COMMUNICATOR ","
     " R.root, R.sent_size, R.received_size, " SPAN "\nFROM weft_collective R WHERE R.step < 2"},

    {"top_kernels", TOP(KERNEL_TIMES)},
    {"top", TOP(KERNEL_TIMES NAMED_TIMES(memory_copy) NAMED_TIMES(region))},
    {"busy",
     "SELECT R.agent_id, A.type, R.busy AS GpuTime, R.wall AS WallTime, R.busy * 1.0 / R.wall AS Busy"
     "\nFROM (SELECT guid, agent_id, sum(\"end\" - start) AS busy, max(max(\"end\")) OVER () - min(min(start)) OVER () AS wall"
     "\n    FROM (SELECT guid, agent_id, start, \"end\" FROM rocpd_kernel_dispatch"
     "\n        UNION ALL SELECT guid, dst_agent_id, start, \"end\" FROM rocpd_memory_copy)"
     "\n    GROUP BY guid, agent_id) R" NEEDS(info_agent, A, R, agent_id)},
    {0},
};
/* clang-format on */
