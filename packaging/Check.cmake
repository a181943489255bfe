# CPack reads this before each package.

if(CMAKE_VERSION VERSION_LESS 3.20)
  message(FATAL_ERROR "Packages need CMake 3.20 or later")
elseif(CPACK_WEFT_CROSSCOMPILING)
  message(FATAL_ERROR "A cross build cannot be packaged, as ldd and dpkg-shlibdeps know only this machine's libraries")
elseif(CPACK_WEFT_SANITIZE)
  message(FATAL_ERROR "A build with WEFT_SANITIZE is not for packaging")
endif()

# Debian's tools take the maintainer from the same two variables.
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The weft authors")
if(NOT "$ENV{DEBFULLNAME}" STREQUAL "" AND NOT "$ENV{DEBEMAIL}" STREQUAL "")
  set(CPACK_DEBIAN_PACKAGE_MAINTAINER "$ENV{DEBFULLNAME} <$ENV{DEBEMAIL}>")
endif()
