"""The archive: what is stored, how an item is recognised, and how it is found again."""
