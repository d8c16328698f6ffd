"""Click logs: replaying them, training on them, and accuracy metrics."""
