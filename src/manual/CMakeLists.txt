# The man pages are written by a program that links the command's tables, and so has to run here.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "The man pages are left out: a cross build needs CMAKE_CROSSCOMPILING_EMULATOR to write them")
  return()
endif()

add_executable(weft-manual manual.c)
target_link_libraries(weft-manual PRIVATE weft_cli)
target_compile_definitions(weft-manual PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
set_target_properties(weft-manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
weft_sanitize(weft-manual)

set(pages "${PROJECT_BINARY_DIR}/share/man/man1")
string(TIMESTAMP date %Y-%m-%d UTC)
add_custom_command(OUTPUT "${pages}/weft.1" DEPENDS weft-manual weft.roff VERBATIM
  COMMAND "${CMAKE_COMMAND}" -E rm -rf "${pages}"
  COMMAND weft-manual "${pages}" ${date} "${CMAKE_CURRENT_SOURCE_DIR}/weft.roff")
add_custom_target(man-pages ALL DEPENDS "${pages}/weft.1")
install(DIRECTORY "${pages}" DESTINATION share/man)
