"""The backup format, and saving and restoring every service's tables."""
