"""Interactions and ids, readers, named data sets, splits and windows."""
