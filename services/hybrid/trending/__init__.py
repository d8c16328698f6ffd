"""Trending stories. The popularity service counts the mentions, and this one groups and ranks the articles."""
