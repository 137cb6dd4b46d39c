"""A shop, from its raw export to TF Serving."""
