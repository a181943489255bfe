weft_module(weft_nsys USES weft_importer)
