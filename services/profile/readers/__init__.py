"""A reader's profile: typed weights, ratings, follows, mutes and reading history."""
