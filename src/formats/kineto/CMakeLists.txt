weft_module(weft_kineto USES weft_importer)
