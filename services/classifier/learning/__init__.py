"""The category model: its training examples, fitting it, and predicting with it."""
