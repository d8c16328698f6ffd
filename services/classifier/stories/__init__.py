"""Clusters reports of one event into a story."""
