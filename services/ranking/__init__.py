"""Ranking as arithmetic on arrays, with no I/O. Serving, training and evaluation all use it."""
