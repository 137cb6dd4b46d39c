"""The papers alone: the settings, network, loss and training of each."""
