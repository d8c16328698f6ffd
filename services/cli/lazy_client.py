"""Gives commands a client without importing httpx until they run, so that `--help` stays quick."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from services.cli.client import Client


def connect() -> "Client":
    from services.cli.client import Client

    return Client()
