"""The taxonomy, and how an article gets its categories from it."""
