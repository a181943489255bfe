weft_injected(weft_probe_ompt USES weft_probe_common EXPORTS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

# The callbacks' signatures are the standard's.
target_compile_options(weft_probe_ompt PRIVATE -Wno-unused-parameter)

# Its tail call must be one in every kind of build.
set_source_files_properties(libomptarget.c PROPERTIES COMPILE_OPTIONS -O2)

# The alias that libomptarget.c describes. The stand-in only lends the linker a name, and is not installed.
set(empty "${CMAKE_CURRENT_BINARY_DIR}/empty.c")
file(CONFIGURE OUTPUT "${empty}" CONTENT "")
add_library(weft_libomp_stand_in SHARED "${empty}")
add_library(weft_libomp_alias SHARED "${empty}")
set_target_properties(weft_libomp_stand_in PROPERTIES
  OUTPUT_NAME omp SOVERSION 5 LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
set_target_properties(weft_libomp_alias PROPERTIES
  OUTPUT_NAME omp SKIP_BUILD_RPATH ON LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/openmp")
target_link_libraries(weft_libomp_alias PRIVATE weft_libomp_stand_in)
target_link_options(weft_libomp_alias PRIVATE LINKER:--no-as-needed)
install(TARGETS weft_libomp_alias LIBRARY DESTINATION lib/weft/openmp)
