"""Serving lists: from a request to a page of ranked articles."""
