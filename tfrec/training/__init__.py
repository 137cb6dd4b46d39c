"""What every training run shares: progress, checkpoints, workers and the memory check."""
