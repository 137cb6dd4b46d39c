"""What tfrec adds to GLocal-K and AutoRec: other inputs, searches on validation data, and blends."""
