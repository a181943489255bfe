weft_injected(weft_probe_common USES weft_recorder EXPORTS "${CMAKE_CURRENT_SOURCE_DIR}/private.map")
