"""Metrics, and how a model is measured with them."""
