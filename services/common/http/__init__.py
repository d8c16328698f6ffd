"""Building a service's app, its error replies and status, and calling other services."""
