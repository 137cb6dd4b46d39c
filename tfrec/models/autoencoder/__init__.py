"""What GLocal-K and AutoRec share: a stack of layers, the masked loss and full-batch training."""
