pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw libelf)
weft_module(weft_format_spool USES weft_messages weft_spool PkgConfig::LIBDW)
weft_generate(weft_format_spool generate_prototypes.py prototypes.c)
