"""Issuing and revoking keys and tokens. Each service checks them by itself: see `services.common.gate`."""
