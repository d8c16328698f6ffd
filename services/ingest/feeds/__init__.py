"""Feed subscriptions: managing them, polling them, and fetching their articles' full text."""
