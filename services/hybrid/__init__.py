"""Ranks: follows the other four services into memory, and serves readers their lists."""
