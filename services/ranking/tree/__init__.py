"""TRECOM's similarity tree, and a reader's interests in it."""
