weft_injected(weft_recorder USES weft_spool)
