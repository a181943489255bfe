# CPack runs this on the installation that it is about to pack.

set(prefix "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}")
string(REGEX REPLACE "/$" "" prefix "${prefix}")

function(weft_run)
  execute_process(COMMAND ${ARGV} WORKING_DIRECTORY "${prefix}" COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Debian keeps one copy of the GPL and its like for all packages, and its own packages have the libraries' licences.
function(weft_write_copyright docs)
  file(READ "${docs}/LICENSE" text)
  foreach(name libiberty stb_ds xxhash opencl-headers)
    file(READ "${docs}/licenses/${name}.txt" licence)
    string(APPEND text "\n==== ${name}\n\n${licence}")
  endforeach()
  string(REPLACE "Apache-2.0.txt" "/usr/share/common-licenses/Apache-2.0" text "${text}")
  file(WRITE "${docs}/copyright" "${text}\nThe text of the GPL, version 2, is in /usr/share/common-licenses/GPL-2.\n")
  file(REMOVE_RECURSE "${docs}/LICENSE" "${docs}/licenses")
endfunction()

function(weft_follow_debian_policy)
  set(docs "${prefix}/share/doc/weft")
  weft_write_copyright("${docs}")
  string(REGEX REPLACE "([^>])$" "\\1 <>" signer "${CPACK_DEBIAN_PACKAGE_MAINTAINER}")
  string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
  file(WRITE "${docs}/changelog" "weft (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
       "  * Built from weft's sources by `make package`.\n\n -- ${signer}  ${date}\n")
  weft_run(gzip -9n -r share/man share/doc/weft/changelog)
  file(RENAME "${prefix}/share/zsh/site-functions" "${prefix}/share/zsh/vendor-completions")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/debian/lintian-overrides" "${prefix}/share/lintian/overrides/weft" COPYONLY)
  file(WRITE "${CPACK_TEMPORARY_DIRECTORY}/debian/shlibs.local" "libomp 5\n") # CPack removes the folder
  if(EXISTS "${prefix}/lib/weft/python/weft")
    file(MAKE_DIRECTORY "${prefix}/lib/python3/dist-packages")
    file(CREATE_LINK ../../weft/python/weft "${prefix}/lib/python3/dist-packages/weft" SYMBOLIC)
  endif()
endfunction()

if(CPACK_GENERATOR STREQUAL "DEB")
  weft_follow_debian_policy()
else()
  include("${CMAKE_CURRENT_LIST_DIR}/Bundle.cmake")
  weft_bundle("${prefix}/bin/weft" "${prefix}" FATAL_ERROR)
endif()
weft_run(chmod -R u=rwX,go=rX "${CPACK_TEMPORARY_DIRECTORY}") # whatever the umask
