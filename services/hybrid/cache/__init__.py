"""This replica's in-memory caches of articles and readers, and what keeps them current."""
