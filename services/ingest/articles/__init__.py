"""Articles: storing them from feeds, the API and files, deduplicating them, and listing and searching them."""
