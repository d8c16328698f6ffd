"""Feeds and articles: intake, identity, withdrawal, retention and search."""
