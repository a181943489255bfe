# Each fuzz_NAME.c is one libFuzzer program. harness.c says why it stands in for the wrapped functions.
option(WEFT_FUZZ "Build the fuzzers; needs Clang and WEFT_SANITIZE" OFF)
file(GLOB sources CONFIGURE_DEPENDS fuzz_*.c)
if(NOT WEFT_FUZZ)
  # Any build of the tests shows that they still compile.
  add_library(fuzzers OBJECT ${sources} harness.c record_mutator.c)
  target_link_libraries(fuzzers PRIVATE weft_cli)
  return()
endif()

# An empty array is NULL, and Clang before 20 takes adding 0 to that for an overflow.
get_property(modules GLOBAL PROPERTY WEFT_MODULES)
foreach(module IN LISTS modules)
  target_compile_options(${module} PRIVATE -fsanitize=fuzzer-no-link -fno-sanitize=pointer-overflow -O1 -g1)
endforeach()
target_compile_definitions(weft_base PRIVATE WINDOW_STEP=1000U)

add_custom_target(fuzzers DEPENDS weft)
foreach(source IN LISTS sources)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}" harness.c)
  target_link_libraries(${name} PRIVATE weft_cli)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer
                      LINKER:--wrap=processors_available,--wrap=source_window_extend,--wrap=log_error)
  weft_sanitize(${name})
  add_dependencies(fuzzers ${name})
endforeach()
target_sources(fuzz_spool PRIVATE record_mutator.c)
