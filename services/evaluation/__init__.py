"""Offline measurement of quality, on the code that serves."""
