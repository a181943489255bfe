weft_module(weft_messages USES weft_model)
