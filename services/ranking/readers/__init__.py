"""A reader's actions, the profile that they give, and the reader's features."""
