"""Text as tokens, hashes, embeddings and canonical URLs."""
