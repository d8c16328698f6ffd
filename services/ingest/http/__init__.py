"""Polite and safe requests to publishers' sites."""
