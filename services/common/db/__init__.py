"""SQL connections and transactions, and queries that every service needs."""
