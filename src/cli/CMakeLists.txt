pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
weft_module(weft_cli USES PkgConfig::YAML)
file(GLOB parts CONFIGURE_DEPENDS */*.c)
target_sources(weft_cli PRIVATE ${parts})

execute_process(COMMAND git describe --always WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
                OUTPUT_VARIABLE revision OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
set_property(SOURCE version.c PROPERTY COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}"
             WEFT_REVISION="${revision}" WEFT_LIBRARY_ARCH="${CMAKE_LIBRARY_ARCHITECTURE}")

get_target_property(sources weft_cli SOURCES)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
set_target_properties(weft_cli PROPERTIES SOURCES "${sources}")

add_executable(weft main.c)
target_link_libraries(weft PRIVATE weft_cli)
weft_sanitize(weft)
weft_prefer_bundled(weft ../lib/weft/bundled)
install(TARGETS weft RUNTIME DESTINATION bin)
install(FILES completion/weft.bash DESTINATION share/bash-completion/completions RENAME weft)
install(FILES completion/weft.zsh DESTINATION share/zsh/site-functions RENAME _weft)

# Called by one of these names, weft acts as that command. Users may put the folder on their PATH.
set(compat libexec/weft/compat)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${compat}")
foreach(name rocprofv3 rocpd rocpd2csv rocpd2otf2 rocpd2pftrace rocpd2summary)
  set(alias "${PROJECT_BINARY_DIR}/${compat}/${name}")
  if(SKBUILD) # a wheel cannot hold links
    file(WRITE "${alias}" "#!/bin/bash\nexec -a ${name} \"$(dirname \"$(realpath \"$0\")\")/../../../bin/weft\" \"$@\"\n")
  else()
    file(CREATE_LINK ../../../bin/weft "${alias}" SYMBOLIC)
  endif()
  install(PROGRAMS "${alias}" DESTINATION ${compat})
endforeach()
