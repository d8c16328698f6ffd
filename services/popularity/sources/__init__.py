"""Live sources of posts: their settings, their clients, and what keeps them running."""
