"""What GLocal-K and AutoRec share: the masked loss, full-batch training and blending."""
