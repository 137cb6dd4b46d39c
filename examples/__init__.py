"""Short programs that build on tfrec."""
