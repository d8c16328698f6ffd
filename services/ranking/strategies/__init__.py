"""The ways to rank. Each is a `Strategy`, and `Ranker` is how they are called."""
