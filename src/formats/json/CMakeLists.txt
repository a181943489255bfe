weft_module(weft_json USES weft_importer)
