"""Subscriptions, and the polling that keeps them read."""
