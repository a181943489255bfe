weft_module(weft_rocpd USES weft_importer weft_sqlite)
# Only for the names of the variables that hold a rank.
target_link_libraries(weft_rocpd PRIVATE weft_spool)
