"""The statistics of A/B tests and of the α study."""
