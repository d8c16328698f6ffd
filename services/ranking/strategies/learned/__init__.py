"""The default strategy: candidates from several retrievers, the click model, and a reranker for variety."""
