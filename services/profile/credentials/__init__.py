"""Issuing and revoking keys and tokens. Each service checks them with `services.common.auth.authenticator`."""
