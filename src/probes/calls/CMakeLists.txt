weft_injected(weft_probe_calls USES weft_probe_common)
weft_generate(weft_probe_calls generate_wrappers.py wrappers.c exports.map)

# A reference without a version binds to a hidden one only if that is the library's first.
get_property(scripts GLOBAL PROPERTY WEFT_VERSION_SCRIPTS)
set_property(GLOBAL PROPERTY WEFT_VERSION_SCRIPTS "${CMAKE_CURRENT_BINARY_DIR}/exports.map" ${scripts})

# A wrapper calls its function through a type that is the same only to the ABI.
target_compile_options(weft_probe_calls PRIVATE $<$<C_COMPILER_ID:Clang>:-fno-sanitize=function>)
