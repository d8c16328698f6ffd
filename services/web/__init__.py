"""The site: a client of the public API, and nothing more."""
