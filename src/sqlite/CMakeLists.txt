pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET GLOBAL sqlite3>=3.31)
weft_module(weft_sqlite USES weft_base PkgConfig::SQLITE)
