"""Accounts with passwords, for readers who have no newsroom login to vouch for them."""
