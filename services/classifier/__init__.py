"""Gives each article its categories, its embedding and its story."""
