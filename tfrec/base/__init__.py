"""What makes a trained network a product: the base classes, saving, and the registry of models."""
