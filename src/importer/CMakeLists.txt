weft_module(weft_importer USES weft_model weft_sqlite)
