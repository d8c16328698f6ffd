"""The website. It stores nothing, and gets everything from the public API."""
