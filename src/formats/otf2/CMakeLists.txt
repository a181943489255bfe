pkg_check_modules(OTF2 REQUIRED IMPORTED_TARGET GLOBAL otf2)
weft_module(weft_otf2 USES weft_messages PkgConfig::OTF2)
