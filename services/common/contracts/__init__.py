"""The models and field types that cross the network, between services or in the public API."""
