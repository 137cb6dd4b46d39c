"""The one graph from scores to lists, which `recommend`, evaluation and the SavedModel all run."""
