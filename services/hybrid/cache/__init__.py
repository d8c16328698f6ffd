"""This replica's in-memory copies of articles and readers, and what keeps them current."""
