weft_module(weft_csv USES weft_importer)
