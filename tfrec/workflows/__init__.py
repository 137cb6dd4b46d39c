"""What the training commands do, for Python too: train and test, compare, tune and reproduce."""
