"""AutoRec as users get it: the paper's model, with tfrec's recipes around it."""
