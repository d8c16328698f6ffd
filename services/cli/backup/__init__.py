"""Backups: their format, saving and restoring, and the two commands."""
