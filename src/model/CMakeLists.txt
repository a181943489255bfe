# conda-forge has it only inside GCC.
find_library(IBERTY_LIBRARY iberty HINTS ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES} REQUIRED)
weft_module(weft_model USES weft_base "${IBERTY_LIBRARY}" rt)
