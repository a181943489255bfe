# A toolchain file for AArch64 Linux. WEFT_SYSROOT in the environment names the folder that holds the target's libraries.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc CACHE FILEPATH "The cross compiler")

set(WEFT_SYSROOT "$ENV{WEFT_SYSROOT}" CACHE PATH "The folder that holds the target's libraries")
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES WEFT_SYSROOT)
if(NOT IS_DIRECTORY "${WEFT_SYSROOT}/usr/include")
  message(FATAL_ERROR "Set WEFT_SYSROOT to a folder with the target's libraries; `make aarch64` makes one")
endif()

set(CMAKE_SYSROOT "${WEFT_SYSROOT}")
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(ENV{PKG_CONFIG_SYSROOT_DIR} "${WEFT_SYSROOT}")
set(ENV{PKG_CONFIG_PATH} "")
set(ENV{PKG_CONFIG_LIBDIR} "${WEFT_SYSROOT}/usr/share/pkgconfig")
foreach(folder lib lib64 lib/aarch64-linux-gnu)
  set(ENV{PKG_CONFIG_LIBDIR} "${WEFT_SYSROOT}/usr/${folder}/pkgconfig:$ENV{PKG_CONFIG_LIBDIR}")
endforeach()

# FindPython would look for the headers of this machine's interpreter.
file(GLOB python_headers "${WEFT_SYSROOT}/usr/include/python3.*")
if(python_headers)
  list(GET python_headers -1 Python_INCLUDE_DIR)
endif()

# It runs the program that writes the man pages, and the unit tests.
find_program(WEFT_QEMU NAMES qemu-aarch64-static qemu-aarch64)
if(WEFT_QEMU)
  set(CMAKE_CROSSCOMPILING_EMULATOR "${WEFT_QEMU}" -L "${WEFT_SYSROOT}")
endif()
