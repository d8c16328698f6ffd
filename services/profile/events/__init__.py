"""Events as they are reported, and the summaries and counts that are derived from them."""
