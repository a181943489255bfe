weft_injected(weft_probe_common USES weft_recorder EXPORTS "${CMAKE_CURRENT_SOURCE_DIR}/private.map")
if(WEFT_SANITIZE_THREADS)
  # These run before the sanitizer has started.
  set_source_files_properties(arrival.c redirect.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
  target_compile_definitions(weft_probe_common PRIVATE WEFT_SANITIZE_THREADS)
endif()
