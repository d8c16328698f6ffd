"""Background work: jobs, the lease that picks the replica to run them, and child processes."""
