# A library of its own, which rocprofiler-sdk loads in a run with --pmc. If the preloaded one had its entry point, ROCm
# would load the SDK in every run. It also has the filters for kernels' names, which need more than libc.
add_library(weft-counters MODULE tool.c)
target_include_directories(weft-counters PRIVATE "${PROJECT_SOURCE_DIR}/src")
pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8)
target_link_libraries(weft-counters PRIVATE PkgConfig::PCRE2 "${IBERTY_LIBRARY}")
target_link_options(weft-counters PRIVATE LINKER:--exclude-libs,ALL)
weft_prefer_bundled(weft-counters bundled)
install(TARGETS weft-counters LIBRARY DESTINATION lib/weft)
