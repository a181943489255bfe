pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl)
weft_module(weft_csv USES weft_importer PkgConfig::YAJL)
