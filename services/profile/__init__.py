"""Everything that is keyed by reader: interests, ratings and events."""
