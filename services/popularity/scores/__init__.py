"""Turns matched posts into mentions, and adds those up for each article."""
