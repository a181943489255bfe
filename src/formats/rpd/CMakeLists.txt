weft_module(weft_rpd USES weft_importer)
