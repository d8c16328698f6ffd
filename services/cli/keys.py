"""`broadsheet key`."""

from services.common.errors import NotFoundError


def key() -> None:
    """Print the admin key of the running server."""
    from services.cli.client import Client

    client = Client()
    if client.key is None:
        raise NotFoundError(f"You are running no Broadsheet at {client.url}: start one, or set BROADSHEET_URL.")
    print(client.key)
