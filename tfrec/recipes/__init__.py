"""What is tfrec's own, composed around the papers' models: inputs, searches, losses and blends."""
