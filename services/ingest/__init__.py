"""Feeds and articles: intake, deduplication, withdrawal, retention and search."""
