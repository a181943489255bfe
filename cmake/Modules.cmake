# Each folder under src/ is one target, and sees the headers of only the targets that it names in USES.

# Adds every subfolder that has a CMakeLists.txt, so that a new probe or format is one new folder.
function(weft_add_subfolders)
  file(GLOB lists CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/*/CMakeLists.txt")
  foreach(list IN LISTS lists)
    get_filename_component(folder "${list}" DIRECTORY)
    add_subdirectory("${folder}")
  endforeach()
endfunction()

# The folder's headers are reached through a link in an include root of its own: "model/trace.h" resolves only
# for targets that use weft_model.
function(_weft_share_headers name scope)
  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}/src" "${CMAKE_CURRENT_SOURCE_DIR}")
  set(root "${PROJECT_BINARY_DIR}/headers/${name}")
  get_filename_component(parent "${root}/${folder}" DIRECTORY)
  file(MAKE_DIRECTORY "${parent}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${root}/${folder}" SYMBOLIC)
  target_include_directories(${name} ${scope} "${root}")
endfunction()

function(_weft_folder_library name type)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  add_library(${name} ${type} ${sources})
  _weft_share_headers(${name} PUBLIC)
endfunction()

# weft_headers(NAME): a folder of headers alone.
function(weft_headers name)
  add_library(${name} INTERFACE)
  _weft_share_headers(${name} INTERFACE)
endfunction()

function(weft_sanitize target)
  if(WEFT_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_link_options(${target} PUBLIC -fsanitize=address,undefined)
  endif()
endfunction()

# weft_module(NAME USES target...): a part of the weft command.
function(weft_module name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" USES)
  _weft_folder_library(${name} STATIC)
  target_link_libraries(${name} PUBLIC ${ARG_USES})
  weft_sanitize(${name})
  set_property(GLOBAL APPEND PROPERTY WEFT_MODULES ${name})
endfunction()

# weft_injected(NAME USES target... EXPORTS file): a part of the library that runs inside the traced program.
# EXPORTS is a piece of linker version script, for entry points that need a symbol version.
function(weft_injected name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" EXPORTS USES)
  _weft_folder_library(${name} OBJECT)
  target_link_libraries(${name} PUBLIC ${ARG_USES})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  target_compile_options(${name} PRIVATE -fno-plt)
  if(WEFT_SANITIZE)
    # The sanitizers' libraries cannot come along into other people's programs; trapping needs none.
    target_compile_options(${name} PRIVATE -fsanitize=undefined -fsanitize-undefined-trap-on-error)
  endif()
  set_property(GLOBAL APPEND PROPERTY WEFT_INJECTED ${name})
  set_property(GLOBAL APPEND PROPERTY WEFT_VERSION_SCRIPTS ${ARG_EXPORTS})
endfunction()

# The wheel and the tarball bring their libraries in lib/weft/bundled, which is `folder` as the target sees it. An RPATH
# comes before LD_LIBRARY_PATH, which on a cluster may hold other versions, and also serves those libraries.
function(weft_prefer_bundled target folder)
  set_target_properties(${target} PROPERTIES
    INSTALL_RPATH "$ORIGIN/${folder};${CMAKE_INSTALL_RPATH}" INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags,--as-needed)
endfunction()
