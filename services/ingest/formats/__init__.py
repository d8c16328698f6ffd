"""Parsers for the documents that news arrives in. They do no I/O."""
