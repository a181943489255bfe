cmake_minimum_required(VERSION 3.18)
project(weft VERSION 0.1.0 LANGUAGES C DESCRIPTION "A tracer for GPU and HPC programs")

option(WEFT_WERROR "Treat warnings as errors" OFF)
option(WEFT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(WEFT_SANITIZE_THREADS "Build with ThreadSanitizer, the probes too; for make test-threads" OFF)
option(WEFT_TESTS "Build the tests" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra $<$<BOOL:${WEFT_WERROR}>:-Werror>)
if(WEFT_SANITIZE_THREADS)
  # GCC warns of fences, which the sanitizer ignores. Ours order memory between processes, which it cannot see.
  add_compile_options(-fsanitize=thread $<$<C_COMPILER_ID:GNU>:-Wno-tsan>)
  add_link_options(-fsanitize=thread)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(cmake/Modules.cmake)

add_subdirectory(src)
add_subdirectory(python)
add_subdirectory(examples)
install(DIRECTORY docs DESTINATION share/doc/weft)
install(FILES LICENSE README.md CHANGELOG.md CONTRIBUTING.md DESTINATION share/doc/weft)
add_subdirectory(packaging) # last, as it adds to all that is installed

if(WEFT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
