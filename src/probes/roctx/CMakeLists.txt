weft_injected(weft_probe_roctx USES weft_probe_common)
target_include_directories(weft_probe_roctx PRIVATE "${PROJECT_SOURCE_DIR}/include")
