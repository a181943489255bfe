# The wheel, the tarball and the Debian package are all the usual installation, with a last step of their own.

install(DIRECTORY licenses DESTINATION share/doc/weft)

if(SKBUILD)
  set(WEFT_UNLICENSED WARNING CACHE STRING "What bundling a library of unknown licence is: WARNING or FATAL_ERROR")
  install(CODE "
    include(\"${CMAKE_CURRENT_SOURCE_DIR}/Bundle.cmake\")
    weft_bundle(\"$<TARGET_FILE:weft>\" \"\${CMAKE_INSTALL_PREFIX}\" ${WEFT_UNLICENSED})")
  return()
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_FILE_NAME weft-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/dist")
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_SOURCE_DIR}/Finish.cmake")
set(CPACK_PROJECT_CONFIG_FILE "${CMAKE_CURRENT_SOURCE_DIR}/Check.cmake")
set(CPACK_WEFT_CROSSCOMPILING ${CMAKE_CROSSCOMPILING})
set(CPACK_WEFT_SANITIZE ${WEFT_SANITIZE})

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "tracer for GPU and HPC programs")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"weft records runtime calls, kernels, copies, OpenMP, MPI and a program's own
ranges on one timeline across devices and nodes, for AMD and NVIDIA GPUs and
OpenCL. It takes the options of AMD's rocprofv3 and rocpd and writes the same
files, and keeps the trace when the job is killed.")

# The libomp.so.5 that lib/weft/openmp needs is the traced program's, of any version. dpkg-shlibdeps is shown the
# build's stand-in for it, and Finish.cmake tells it to require no package.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
get_target_property(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS weft_libomp_stand_in LIBRARY_OUTPUT_DIRECTORY)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libomp5 | libomp-x.y")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, otf2-tools, python3 (>= 3.10), python3-pandas, sqlite3")

file(CONFIGURE OUTPUT shlibs CONTENT "libweft-roctx 1 weft (>= ${PROJECT_VERSION})\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
    "${CMAKE_CURRENT_BINARY_DIR}/shlibs" "${CMAKE_CURRENT_SOURCE_DIR}/debian/prerm" "${CMAKE_CURRENT_SOURCE_DIR}/debian/triggers")

include(CPack)
