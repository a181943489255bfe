weft_module(weft_analysis USES weft_messages)
