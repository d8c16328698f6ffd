"""Retrains the `learned` strategy on the site's own events, and keeps every replica on the live model."""
