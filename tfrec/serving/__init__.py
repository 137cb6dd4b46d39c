"""From scores to top-k lists, in Python and in the SavedModel."""
