"""Storing posts, queueing them for matching, and expiring them."""
