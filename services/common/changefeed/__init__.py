"""How changes reach other services: an owner numbers and publishes them, and followers apply them in order."""
