"""Replay a click log through the code that serves, and measure every strategy."""
