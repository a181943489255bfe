weft_module(weft_clocks USES weft_messages)
